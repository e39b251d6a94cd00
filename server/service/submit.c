/* Stores a run with its verdict and the alerts that it opens or resolves. */
#include <inttypes.h>

#include "core/analysis/threshold_flags.h"
#include "core/base/text.h"
#include "proto/run.h"
#include "server/service/access.h"
#include "server/service/alerts.h"
#include "server/service/history.h"
#include "store/baseline.h"

struct intake {
	struct call *call;
	const struct submission *submission;
	struct series_record series;
	struct policy policy;
	struct receipt *receipt;
};

static int
check_submission(const struct submission *submission, struct err *err)
{
	struct str id = str_of(submission->id);

	if (series_check_name(submission->series, err) < 0)
		return -1;
	if (id.len == 0 || id.len > RUN_ID_MAX_BYTES || !text_is_clean(id))
		return err_set(err, ERR_INVALID, "a run's id must be 1 to %d bytes of plain text",
		               RUN_ID_MAX_BYTES);
	return 0;
}

static int
choose_policy(struct intake *intake, struct err *err)
{
	const struct submission *submission = intake->submission;
	struct thresholds *thresholds = &intake->policy.thresholds;

	intake->policy =
		settings_policy(intake->call->arena, intake->call->settings, submission->series);
	if (submission->min_percent)
		thresholds->percent = *submission->min_percent;
	if (submission->min_time)
		thresholds->time = *submission->min_time;
	if (!(thresholds->percent >= 0 && thresholds->percent <= THRESHOLD_MAX_PERCENT) ||
	    thresholds->time < 0 || thresholds->time > MSEC_LONGEST)
		return err_set(err, ERR_INVALID, "a threshold is out of range");
	return 0;
}

/* Labels may differ: a resend can come from a later job. */
static bool
has_same_times(const struct run *a, const struct run *b)
{
	if (a->outcome != b->outcome || a->duration != b->duration ||
	    a->steps.count != b->steps.count)
		return false;
	for (size_t i = 0; i < a->steps.count; i++) {
		if (a->steps.items[i].duration != b->steps.items[i].duration)
			return false;
	}
	return true;
}

static int
repeat_answer(struct intake *intake, const struct run_record *record, struct err *err)
{
	struct call *call = intake->call;
	const struct run *stored;
	const struct diff *diff;

	if (run_cache_get(call->cache, call->store, record, &stored, err) < 0)
		return -1;
	if (!has_same_times(stored, intake->submission->run))
		return err_set(err, ERR_CONFLICT,
		               "the id '%s' belongs to %s@%" PRId64
		               ", which is a different run; pass another --id",
		               record->uid, intake->series.name, record->summary.number);
	if (history_diff_as_judged(call, &intake->series, record, intake->policy.thresholds, &diff,
	                           err) < 0)
		return -1;
	*intake->receipt = (struct receipt){record->summary.number, true, diff,
	                                    intake->policy.thresholds, record->left_out};
	return 0;
}

/* Why the run is only tried against the baseline; NULL when it is part of the series' history. */
static const char *
why_trial_only(const struct intake *intake)
{
	const label_list *labels = &intake->submission->run->labels;
	const text_list *branches = &intake->policy.baseline_branches;
	const char *branch = label_get(labels, LABEL_BRANCH);

	if (str_of(label_get(labels, LABEL_PULL_REQUEST)).len > 0)
		return LEFT_OUT_AS_PULL_REQUEST;
	if (branches->count == 0 || (branch && any_pattern_matches(branches, branch)))
		return NULL;
	if (!branch)
		return "it has no branch label, and the series names its baseline branches";
	return arena_printf(intake->call->arena, "'%s' is not one of the series' baseline branches",
	                    branch);
}

static const char *
why_left_out(const struct intake *intake, const struct history *history,
             const struct judgement *judgement)
{
	const struct run *run = intake->submission->run;

	if (history->trial_only)
		return why_trial_only(intake);
	if (run->outcome != RUN_OK)
		return "it did not succeed";
	if (run->steps.count == 0)
		return "it changed nothing";
	if (history->pinned.count > 0)
		return "the baseline is pinned";
	return judgement->joins_baseline ? NULL : "a slow run must not become the new normal";
}

static int
store_judged(struct intake *intake, const struct history *history,
             const struct judgement *judgement, struct err *err)
{
	const struct run *run = intake->submission->run;
	struct call *call = intake->call;
	struct run_record record = {
		.uid = intake->submission->id,
		.kind = run->kind,
		.partial = judgement->partial,
		.counts = !history->trial_only && run->outcome == RUN_OK && run->steps.count > 0,
		.reason = judgement->diff->reason,
		.left_out = intake->receipt->left_out,
	};
	struct str body;

	record.summary = (struct run_summary){
		.number = intake->receipt->number,
		.outcome = run->outcome,
		.verdict = judgement->diff->verdict,
		.received_at = call->now,
		.started_at = run->started_at,
		.duration = run->duration,
		.step_count = (int64_t)run->steps.count,
		.branch = label_get(&run->labels, LABEL_BRANCH),
		.commit = label_get(&run->labels, LABEL_COMMIT),
		.job_url = label_get(&run->labels, LABEL_JOB_URL),
		.in_baseline = judgement->joins_baseline,
	};
	VEC_EACH(past, &judgement->baseline)
		*VEC_PUSH(call->arena, &record.judged_against) = past->number;
	if (run_encode(call->arena, run, &body, err) < 0)
		return -1;
	return store_add_run(call->store, call->arena, &intake->series, &record, body, err);
}

static int
store_consequences(struct intake *intake, const struct judgement *judgement, struct err *err)
{
	enum run_kind kind = intake->submission->run->kind;
	struct run_range regressed = {kind, judgement->leave_from, intake->series.last_number};
	struct run_range old_level = {kind, 1, judgement->level_from - 1};
	struct call *call = intake->call;

	if ((judgement->leave_from &&
	     store_set_in_baseline(call->store, &intake->series, regressed, false, err) < 0) ||
	    (judgement->level_from &&
	     store_set_in_baseline(call->store, &intake->series, old_level, false, err) < 0))
		return -1;
	VEC_EACH(alert, &judgement->changed_alerts) {
		if (alert_save(call, &intake->series, alert, intake->submission->backfill, err) < 0)
			return -1;
	}
	VEC_EACH(alert, &judgement->lasting_alerts) {
		if (!intake->submission->backfill && alert_announce_once(call, alert, err) < 0)
			return -1;
	}
	return 0;
}

static int
judge_and_store(struct intake *intake, struct err *err)
{
	const struct run *run = intake->submission->run;
	int64_t number = intake->series.last_number + 1;
	struct call *call = intake->call;
	struct judgement judgement;
	struct history history;

	if (history_load(call, &intake->series, run->kind, &intake->policy, &history, err) < 0)
		return -1;
	history.trial_only = why_trial_only(intake) != NULL;
	judgement = judge_run(call->arena, &history, number, run, &intake->policy);
	*intake->receipt =
		(struct receipt){number, false, judgement.diff, intake->policy.thresholds,
	                         why_left_out(intake, &history, &judgement)};
	call_log(call, "stored %s@%" PRId64 ": %s", intake->series.name, number,
	         verdict_name(judgement.diff->verdict));
	if (store_judged(intake, &history, &judgement, err) < 0)
		return -1;
	return store_consequences(intake, &judgement, err);
}

int
service_submit(struct call *call, const struct submission *submission, struct receipt *receipt,
               struct err *err)
{
	struct intake intake = {.call = call, .submission = submission, .receipt = receipt};
	struct run_record *earlier;

	if (check_submission(submission, err) < 0 ||
	    service_authorize(call, ROLE_SUBMIT, submission->series, err) < 0 ||
	    choose_policy(&intake, err) < 0 ||
	    store_find_or_add_series(call->store, call->arena, submission->series, &intake.series,
	                             err) < 0 ||
	    store_find_run_by_uid(call->store, call->arena, &intake.series, submission->id,
	                          &earlier, err) < 0)
		return -1;
	return earlier ? repeat_answer(&intake, earlier, err) : judge_and_store(&intake, err);
}
