/* Judges a submitted run against its series. Nothing here writes. */
#include "server/service/submit.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/diff/threshold_flags.h"
#include "server/service/access.h"
#include "server/service/history.h"

struct intake {
	struct call *call;
	const struct run *run;
	struct ruling *ruling;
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
choose_policy(struct call *call, const struct submission *submission, struct policy *policy,
              struct err *err)
{
	struct thresholds *thresholds = &policy->thresholds;

	*policy = settings_policy(call->arena, call->settings, submission->series);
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
	struct ruling *ruling = intake->ruling;
	struct call *call = intake->call;
	const struct run *stored;
	const struct diff *diff;

	if (loans_borrow(call->loans, call->store, record->body, &stored, err) < 0)
		return -1;
	if (!has_same_times(stored, intake->run))
		return err_set(err, ERR_CONFLICT,
		               "the id '%s' belongs to %s@%" PRId64
		               ", which is a different run; pass another --id",
		               record->uid, ruling->series.name, record->summary.number);
	if (history_diff_as_judged(call, &ruling->series, record, ruling->policy.thresholds, &diff,
	                           err) < 0)
		return -1;
	ruling->duplicate = true;
	*intake->receipt = (struct receipt){record->summary.number, diff, record->left_out};
	return 0;
}

/* Why the run is only tried against the baseline; NULL when it is part of the series' history. */
static const char *
why_trial_only(const struct intake *intake)
{
	const label_list *labels = &intake->run->labels;
	const text_list *branches = &intake->ruling->policy.baseline_branches;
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
	const struct run *run = intake->run;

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

static void
write_record(struct intake *intake, const struct history *history,
             const struct judgement *judgement)
{
	struct run_record *record = &intake->ruling->record;
	struct arena *arena = intake->call->arena;
	const struct run *run = intake->run;

	*record = (struct run_record){
		.uid = intake->ruling->submission.id,
		.kind = run->kind,
		.partial = judgement->partial,
		.counts = !history->trial_only && run->outcome == RUN_OK && run->steps.count > 0,
		.reason = arena_strdup(arena, judgement->diff->reason),
		.left_out = intake->receipt->left_out,
	};
	record->summary = (struct run_summary){
		.number = intake->receipt->number,
		.outcome = run->outcome,
		.verdict = judgement->diff->verdict,
		.started_at = run->started_at,
		.duration = run->duration,
		.step_count = (int64_t)run->steps.count,
		.branch = arena_strdup(arena, label_get(&run->labels, LABEL_BRANCH)),
		.commit = arena_strdup(arena, label_get(&run->labels, LABEL_COMMIT)),
		.job_url = arena_strdup(arena, label_get(&run->labels, LABEL_JOB_URL)),
		.in_baseline = judgement->joins_baseline,
	};
	VEC_EACH(past, &judgement->baseline)
		*VEC_PUSH(arena, &record->judged_against) = past->number;
}

static int
judge_new_run(struct intake *intake, struct arena *scratch, struct err *err)
{
	struct ruling *ruling = intake->ruling;
	int64_t number = ruling->series.last_number + 1;
	struct call *call = intake->call;
	struct judgement judgement;
	struct history history;

	if (history_read(call, &ruling->series, intake->run->kind, &ruling->policy,
	                 &ruling->history, err) < 0 ||
	    history_load(call, &ruling->history, &history, err) < 0)
		return -1;
	history.trial_only = why_trial_only(intake) != NULL;
	judgement = judge_run(scratch, &history, number, intake->run, &ruling->policy);
	*intake->receipt = (struct receipt){number, judgement.diff,
	                                    why_left_out(intake, &history, &judgement)};
	write_record(intake, &history, &judgement);
	ruling->changed_alerts = alerts_copy(call->arena, &judgement.changed_alerts);
	ruling->lasting_alerts = alerts_copy(call->arena, &judgement.lasting_alerts);
	ruling->leave_from = judgement.leave_from;
	ruling->level_from = judgement.level_from;
	return 0;
}

int
service_judge(struct call *call, struct arena *scratch, const struct submission *submission,
              struct ruling *ruling, struct receipt *receipt, struct err *err)
{
	struct intake intake = {.call = call, .ruling = ruling, .receipt = receipt};
	struct series_record *series = &ruling->series;
	struct past_run decoded = {0};
	struct run_record *earlier;

	*ruling = (struct ruling){.submission = *submission};
	if (check_submission(submission, err) < 0 ||
	    service_authorize(call, ROLE_SUBMIT, submission->series, err) < 0 ||
	    choose_policy(call, submission, &ruling->policy, err) < 0 ||
	    store_look_for_series(call->store, call->arena, submission->series, series, err) < 0 ||
	    loans_decode(call->loans, body_ref_next(series, submission->body), submission->body,
	                 &decoded, err) < 0 ||
	    store_find_run_by_uid(call->store, call->arena, series, submission->id, &earlier, err) <
	            0)
		return -1;
	intake.run = decoded.run;
	return earlier ? repeat_answer(&intake, earlier, err)
	               : judge_new_run(&intake, scratch, err);
}
