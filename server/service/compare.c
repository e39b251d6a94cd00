#include "server/service/compare.h"

#include "core/diff/baseline.h"
#include "core/diff/verdict.h"
#include "proto/run.h"
#include "server/service/history.h"
#include "server/service/submit.h"

struct side {
	struct run_name name;
	const char *title;
	const struct run *run;
	const struct baseline *baseline; /* for SERIES@baseline */
	struct run_record *record;       /* for the others */
};

static int
load_side(struct call *call, const char *text, struct side *side, struct err *err)
{
	struct run *run;

	*side = (struct side){.title = text};
	if (!text || !run_name_parse(call->arena, text, &side->name))
		return err_set(err, ERR_INVALID,
		               "name a run as SERIES@7, SERIES@latest or SERIES@baseline");
	if (side->name.selector == SELECT_BASELINE) {
		if (service_get_baseline(call, side->name.series, RUN_DEPLOYMENT, &side->baseline,
		                         err) < 0)
			return -1;
		side->run = side->baseline->usual;
		return 0;
	}
	if (service_find_run(call, side->name, &side->record, err) < 0)
		return -1;
	side->title = run_name_text(call->arena, side->name.series, side->record->summary.number);
	if (history_load_named(call, side->name.series, side->record, &run, err) < 0)
		return -1;
	side->run = run;
	return 0;
}

int
service_show(struct call *call, const char *run, struct show_report *report, struct err *err)
{
	struct side side;

	if (load_side(call, run, &side, err) < 0)
		return -1;
	*report = (struct show_report){.profile = profile_run(call->arena, side.run),
	                               .name = side.title,
	                               .runs_in_file = 1};
	return 0;
}

/* The diff that the agent made, from the same receipt. */
static int
diff_as_judged(struct call *call, const struct side *side, struct thresholds thresholds,
               struct diff_report *report, struct err *err)
{
	struct receipt receipt = {.thresholds = thresholds};
	struct baseline *baseline = NULL;
	struct series_record series;
	struct diff *diff;

	if (history_find_series(call, ROLE_READ, side->name.series, &series, err) < 0 ||
	    service_recall(call, &series, side->record, side->run, false, &receipt, err) < 0 ||
	    (receipt.baseline.len > 0 &&
	     baseline_decode(call->arena, receipt.baseline, &baseline, err) < 0))
		return -1;
	diff = diff_run(call->arena, baseline, side->run, thresholds);
	if (receipt.warning)
		*VEC_PUSH(call->arena, &diff->warnings) = receipt.warning;
	*report = (struct diff_report){diff,
	                               receipt.judgement,
	                               .after_name = side->title,
	                               .series = side->name.series,
	                               .stored_as = side->title,
	                               .left_out = receipt.left_out};
	return 0;
}

int
service_diff(struct call *call, const char *before, const char *after, struct diff_report *report,
             struct err *err)
{
	const struct baseline *baseline;
	struct thresholds thresholds;
	struct side old, new;

	if (load_side(call, after, &new, err) < 0 ||
	    (before && load_side(call, before, &old, err) < 0))
		return -1;
	thresholds = settings_policy(call->arena, call->settings, new.name.series).thresholds;
	if (!before && !new.record)
		return err_set(err, ERR_INVALID, "name the run to compare the baseline with");
	if (!before)
		return diff_as_judged(call, &new, thresholds, report, err);
	baseline = old.baseline ? old.baseline : baseline_from_runs(call->arena, &old.run, 1);
	*report = (struct diff_report){.before_name = old.baseline ? NULL : old.title,
	                               .after_name = new.title};
	report->diff = new.baseline
	                       ? diff_baselines(call->arena, baseline, new.baseline, thresholds)
	                       : diff_run(call->arena, baseline, new.run, thresholds);
	report->judgement = verdict_of_diff(call->arena, report->diff, thresholds);
	return 0;
}
