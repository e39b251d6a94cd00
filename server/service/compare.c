#include "server/service/compare.h"

#include "core/diff/baseline.h"
#include "server/service/history.h"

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
	*side = (struct side){.title = text};
	if (!text || !run_name_parse(call->arena, text, &side->name))
		return err_set(err, ERR_INVALID,
		               "name a run as SERIES@7, SERIES@latest or SERIES@baseline");
	if (side->name.selector == SELECT_BASELINE) {
		if (service_get_baseline(call, side->name.series, &side->baseline, err) < 0)
			return -1;
		side->run = side->baseline->usual;
		return 0;
	}
	if (service_find_run(call, side->name, &side->record, err) < 0)
		return -1;
	side->title = run_name_text(call->arena, side->name.series, side->record->summary.number);
	return loans_borrow(call->loans, call->store, side->record->body, &side->run, err);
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

int
service_diff(struct call *call, const char *before, const char *after, struct diff_report *report,
             struct err *err)
{
	struct series_record series;
	struct thresholds thresholds;
	struct side old, new;

	if (load_side(call, after, &new, err) < 0 ||
	    (before && load_side(call, before, &old, err) < 0))
		return -1;
	thresholds = settings_policy(call->arena, call->settings, new.name.series).thresholds;
	*report = (struct diff_report){.after_name = new.title};
	if (before) {
		report->before_name = old.baseline ? NULL : old.title;
		report->diff = diff_run(call->arena,
		                        old.baseline ? old.baseline
		                                     : baseline_from_runs(call->arena, &old.run, 1),
		                        new.run, thresholds);
		return 0;
	}
	if (!new.record)
		return err_set(err, ERR_INVALID, "name the run to compare the baseline with");
	report->series = new.name.series;
	report->stored_as = new.title;
	report->left_out = new.record->left_out;
	if (history_find_series(call, ROLE_READ, new.name.series, &series, err) < 0)
		return -1;
	return history_diff_as_judged(call, &series, new.record, thresholds, &report->diff, err);
}
