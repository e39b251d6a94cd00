/* Stores a run with its verdict and the alerts that it opens or resolves. */
#include <inttypes.h>

#include "core/analysis/threshold_flags.h"
#include "core/base/text.h"
#include "proto/run.h"
#include "server/service/history.h"

static int
check_submission(const struct submission *submission, struct err *err)
{
	struct thresholds thresholds = submission->thresholds;
	struct str id = str_of(submission->id);

	if (series_check_name(submission->series, err) < 0)
		return -1;
	if (id.len == 0 || id.len > RUN_ID_MAX_BYTES || !text_is_clean(id))
		return err_set(err, ERR_INVALID, "a run's id must be 1 to %d bytes of plain text",
		               RUN_ID_MAX_BYTES);
	if (!(thresholds.percent >= 0 && thresholds.percent <= THRESHOLD_MAX_PERCENT) ||
	    thresholds.time < 0 || thresholds.time > MSEC_LONGEST)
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
repeat_answer(struct call *call, const struct submission *submission,
              const struct series_record *series, const struct run_record *record,
              struct receipt *receipt, struct err *err)
{
	const struct run *stored;
	past_runs baseline;
	struct diff *diff;

	if (run_cache_get(call->cache, call->store, record, &stored, err) < 0)
		return -1;
	if (!has_same_times(stored, submission->run))
		return err_set(err, ERR_CONFLICT,
		               "the id '%s' belongs to %s@%" PRId64
		               ", which is a different run; pass another --id",
		               submission->id, series->name, record->summary.number);
	if (history_load_numbers(call, series, &record->judged_against, &baseline, err) < 0)
		return -1;
	diff = diff_run(call->arena, baseline_from_past(call->arena, &baseline), stored,
	                submission->thresholds);
	diff->verdict = record->summary.verdict;
	diff->reason = record->reason;
	*receipt = (struct receipt){record->summary.number, true, diff};
	return 0;
}

static int
store_judged(struct call *call, const struct submission *submission,
             const struct series_record *series, const struct judgement *judgement, struct err *err)
{
	const struct run *run = submission->run;
	struct run_record record = {.uid = submission->id,
	                            .kind = run->kind,
	                            .partial = judgement->partial,
	                            .reason = judgement->diff->reason};
	struct str body;

	record.summary = (struct run_summary){
		.number = series->last_number + 1,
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
	return store_add_run(call->store, call->arena, series, &record, body, err);
}

static int
store_alerts(struct call *call, const struct series_record *series, const alert_list *alerts,
             struct err *err)
{
	VEC_EACH(alert, alerts) {
		alert->changed_at = call->now;
		if (alert->id == 0)
			alert->opened_at = call->now;
		if (store_save_alert(call->store, call->arena, series, alert, err) < 0)
			return -1;
		call->alerts_changed = true;
		*VEC_PUSH(call->arena, &call->log) = arena_printf(
			call->arena, "alert %" PRId64 " in %s is %s: %s", alert->id, series->name,
			alert_state_name(alert->state), alert->key ? alert->key : "the whole run");
	}
	return 0;
}

int
service_submit(struct call *call, const struct submission *submission, struct receipt *receipt,
               struct err *err)
{
	struct series_record series;
	struct judgement judgement;
	struct run_record *earlier;
	struct history history;

	if (check_submission(submission, err) < 0 ||
	    store_find_or_add_series(call->store, call->arena, submission->series, &series, err) <
	            0 ||
	    store_find_run_by_uid(call->store, call->arena, &series, submission->id, &earlier,
	                          err) < 0)
		return -1;
	if (earlier)
		return repeat_answer(call, submission, &series, earlier, receipt, err);
	if (history_load(call, &series, submission->run->kind, &history, err) < 0)
		return -1;
	*receipt = (struct receipt){.number = series.last_number + 1};
	judgement = judge_run(call->arena, &history, receipt->number, submission->run,
	                      &(struct policy){submission->thresholds, DEFAULT_BASELINE_RUNS});
	receipt->diff = judgement.diff;
	*VEC_PUSH(call->arena, &call->log) =
		arena_printf(call->arena, "stored %s@%" PRId64 ": %s", series.name, receipt->number,
	                     verdict_name(judgement.diff->verdict));
	if (store_judged(call, submission, &series, &judgement, err) < 0)
		return -1;
	return store_alerts(call, &series, &judgement.changed_alerts, err);
}
