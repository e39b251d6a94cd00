/* Judges a submitted run against its series, or recalls how it was. Nothing here writes. */
#include "server/service/submit.h"

#include <inttypes.h>
#include <xxhash.h>

#include "core/base/text.h"
#include "core/diff/baseline.h"
#include "core/diff/threshold_flags.h"
#include "proto/run.h"
#include "server/service/access.h"
#include "server/service/history.h"
#include "server/service/rename.h"
#include "server/service/resend.h"
#include "server/service/state.h"

/* Agents' clocks measure how long runs waited, so two from spools are ordered only beyond this. */
#define SPOOL_DOUBT (5 * SECOND)

enum {
	CAUSES_IN_RECEIPT = 10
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
	if (str_of(submission->identity).len > RUN_ID_MAX_BYTES ||
	    str_of(submission->former_identity).len > RUN_ID_MAX_BYTES)
		return err_set(err, ERR_INVALID, "a run's identity has at most %d bytes",
		               RUN_ID_MAX_BYTES);
	return 0;
}

static int
choose_thresholds(struct call *call, const struct submission *submission,
                  struct thresholds *thresholds, struct err *err)
{
	*thresholds = settings_policy(call->arena, call->settings, submission->series).thresholds;
	if (submission->min_percent)
		thresholds->percent = *submission->min_percent;
	if (submission->min_time)
		thresholds->time = *submission->min_time;
	if (!(thresholds->percent >= 0 && thresholds->percent <= THRESHOLD_MAX_PERCENT) ||
	    thresholds->time < 0 || thresholds->time > MSEC_LONGEST)
		return err_set(err, ERR_INVALID, "a threshold is out of range");
	return 0;
}

static int64_t
hash_baseline(const struct baseline *baseline)
{
	uint64_t hash = 0;

	if (!baseline)
		return 1;
	VEC_EACH(step, &baseline->usual->steps)
		hash += XXH3_64bits(&step->duration, sizeof(step->duration));
	return (int64_t)(XXH3_64bits_withSeed(&baseline->usual->duration, sizeof(msec), hash) >> 1 |
	                 1);
}

static int
explain(struct call *call, const struct baseline *baseline, const struct run *run,
        bool wants_causes, struct receipt *receipt, struct err *err)
{
	if (baseline && wants_causes) {
		struct arena *scratch = arena_open();
		const struct diff *diff = diff_run(scratch, baseline, run, receipt->thresholds);

		VEC_EACH(cause, &diff->causes) {
			if (receipt->causes.count < CAUSES_IN_RECEIPT)
				*VEC_PUSH(call->arena, &receipt->causes) = (struct cause){
					cause->kind, arena_strdup(call->arena, cause->key),
					cause->delta};
		}
		arena_close(scratch);
	}
	return baseline ? baseline_encode(call->arena, baseline, &receipt->baseline, err) : 0;
}

static struct transition
apply(struct series_state *state, const struct run_record *record, const struct observation *seen,
      const struct thresholds *thresholds)
{
	struct series_event event = {record->trial    ? SERIES_TRIAL
	                             : record->counts ? SERIES_RUN
	                                              : SERIES_LATE,
	                             record->summary.number,
	                             {state->call->now},
	                             .seen = seen,
	                             .earlier = state->earlier,
	                             .thresholds = thresholds};

	return series_apply(state->arena, &state->series,
	                    arena_copy(state->arena, &event, 1, sizeof(event)));
}

static struct judgement
keep_judgement(struct call *call, struct judgement judgement)
{
	return (struct judgement){judgement.verdict, arena_strdup(call->arena, judgement.reason)};
}

/* A run from before schema 2 names the runs whose medians it was judged against. */
static int
recall_medians(struct call *call, struct arena *scratch, const struct series_record *series,
               const struct run_record *record, struct baseline **baseline, bool *changed,
               struct err *err)
{
	VEC(const struct run *) runs = {0};

	VEC_EACH(number, &record->judged_against) {
		struct run *run;

		if (history_load_number(call, scratch, series, *number, &run, err) < 0)
			return -1;
		if (run)
			*VEC_PUSH(scratch, &runs) = run;
	}
	*baseline = runs.count ? baseline_from_runs(scratch, runs.items, runs.count) : NULL;
	*changed = runs.count < record->judged_against.count;
	return 0;
}

static int
recall_state(struct series_state *state, const struct run_record *record, const struct run *run,
             struct receipt *receipt, struct baseline **baseline, bool *changed, struct err *err)
{
	const struct thresholds *own = &state->policy.thresholds;
	struct transition transition =
		apply(state, record, observe(state->arena, run, record->summary.number),
	              &receipt->thresholds);

	if (own->percent != receipt->thresholds.percent || own->time != receipt->thresholds.time)
		receipt->judgement = keep_judgement(state->call, transition.for_caller);
	if (state_baseline(state, &transition, baseline, err) < 0)
		return -1;
	*changed = hash_baseline(*baseline) != record->baseline_hash;
	return 0;
}

int
service_recall(struct call *call, const struct series_record *series,
               const struct run_record *record, const struct run *run, bool wants_causes,
               struct receipt *receipt, struct err *err)
{
	struct state_request request = {series,
	                                run->kind,
	                                run->key_version,
	                                record->summary.number,
	                                &record->judged_against,
	                                record->trial};
	struct series_state state = {call, arena_open()};
	struct baseline *baseline = NULL;
	bool changed = false;
	int result;

	*receipt = (struct receipt){record->summary.number,
	                            {record->summary.verdict, record->reason},
	                            receipt->thresholds,
	                            record->left_out};
	if (record->baseline_hash) {
		state_close(&state);
		result = state_open(call, request, &state, err) < 0
		                 ? -1
		                 : recall_state(&state, record, run, receipt, &baseline, &changed,
		                                err);
	} else {
		result =
			recall_medians(call, state.arena, series, record, &baseline, &changed, err);
	}
	if (changed)
		receipt->warning = "its baseline has changed since this run was judged, as runs "
				   "were deleted or excluded or settings changed: the verdict "
				   "stands as it was, and the diff is against what is left";
	if (result == 0)
		result = explain(call, baseline, run, wants_causes, receipt, err);
	state_close(&state);
	return result;
}

/* Decides what the run is to its series, before it is judged. */
static void
begin_record(struct call *call, const struct run *run, struct ruling *ruling)
{
	const struct submission *submission = &ruling->submission;
	struct policy policy = settings_policy(call->arena, call->settings, submission->series);
	const char *branch = label_get(&run->labels, LABEL_BRANCH),
		   *pull_request = label_get(&run->labels, LABEL_PULL_REQUEST);
	struct run_record *record = &ruling->record;
	struct arena *arena = call->arena;

	/* A mark from before the clock stepped back would make every spooled run late. */
	if (ruling->series.sent_at > call->now + SPOOL_DOUBT)
		ruling->series.sent_at = 0;
	*record = (struct run_record){.uid = submission->id, .kind = run->kind};
	record->summary = (struct run_summary){
		.number = ruling->series.last_number + 1,
		.outcome = run->outcome,
		.started_at = run->started_at,
		.duration = run->duration,
		.step_count = (int64_t)run->steps.count,
		.branch = arena_strdup(arena, branch),
		.commit = arena_strdup(arena, label_get(&run->labels, LABEL_COMMIT)),
		.job_url = arena_strdup(arena, label_get(&run->labels, LABEL_JOB_URL)),
	};
	/* Released agents did not know merge queues. An empty label means no pull request. */
	pull_request = pull_request ? pull_request : branch_pull_request(arena, branch);
	if (str_of(pull_request).len > 0) {
		record->left_out = LEFT_OUT_AS_PULL_REQUEST;
		record->trial = arena_printf(
			arena, "pr:%s", text_clean(arena, str_of(pull_request), RUN_ID_MAX_BYTES));
	} else if ((record->left_out = history_why_other_branch(arena, &policy, branch))) {
		record->trial =
			branch ? arena_printf(arena, "branch:%s",
		                              text_clean(arena, str_of(branch), RUN_ID_MAX_BYTES))
			       : "";
	} else if (run->outcome != RUN_OK || run->steps.count == 0) {
		record->left_out =
			run->outcome != RUN_OK ? "it did not succeed" : "it changed nothing";
	} else if (msec_known(submission->waited) && submission->sent_at < ruling->series.sent_at) {
		record->left_out = LEFT_OUT_AS_LATE;
	}
	record->counts = !record->left_out;
	if (record->counts && !submission->backfill)
		record->sent_at =
			submission->sent_at - (msec_known(submission->waited) ? SPOOL_DOUBT : 0);
}

/* Copies out of the state what is to be stored. */
static void
finish_record(struct series_state *state, const struct transition *t,
              const struct baseline *baseline, struct ruling *ruling)
{
	struct run_record *record = &ruling->record;
	struct transition *kept = &ruling->transition;
	struct arena *arena = state->call->arena;

	record->summary.verdict = t->judgement.verdict;
	record->reason = arena_strdup(arena, t->judgement.reason);
	record->partial = usual_is_small_part(&state->series, record->summary.step_count);
	record->baseline_hash = hash_baseline(baseline);
	VEC_EACH(number, &state->pins)
		*VEC_PUSH(arena, &record->judged_against) = *number;
	if (record->counts && state->pins.count > 0)
		record->left_out = "the baseline is pinned";
	else if (record->counts && t->judgement.verdict == VERDICT_REGRESSED)
		record->left_out = "what is under an alert must not become the new normal";
	VEC_EACH(alert, &t->next.alerts)
		*VEC_PUSH(arena, &kept->next.alerts) = alert_copy(arena, alert);
	VEC_EACH(update, &t->updates)
		*VEC_PUSH(arena, &kept->updates) = *update;
	for (size_t i = t->first_new_change; i < t->next.changes.count; i++) {
		struct change_point *point = VEC_PUSH(arena, &kept->next.changes);

		*point = t->next.changes.items[i];
		point->key = arena_strdup(arena, point->key);
	}
	ruling->saved_tracks = state_to_save(state);
}

/* Takes over `own`, the arena of the run. */
static int
judge_new_run(struct call *call, struct arena *own, const struct run *run, struct ruling *ruling,
              struct receipt *receipt, struct err *err)
{
	struct run_record *record = &ruling->record;
	const struct observation *seen;
	struct transition transition;
	struct series_state state;
	struct baseline *baseline;
	int result;

	begin_record(call, run, ruling);
	seen = observe(own, run, record->summary.number);
	result = state_open(call,
	                    (struct state_request){&ruling->series, run->kind, run->key_version,
	                                           record->summary.number, .trial = record->trial,
	                                           .only_if_latest = true},
	                    &state, err);
	ruling->overtaken = state.overtaken;
	if (result == 0 && !state.overtaken) {
		transition = apply(&state, record, seen, &receipt->thresholds);
		result = state_baseline(&state, &transition, &baseline, err);
	}
	if (result == 0 && !state.overtaken) {
		finish_record(&state, &transition, baseline, ruling);
		*receipt = (struct receipt){record->summary.number,
		                            keep_judgement(call, transition.for_caller),
		                            receipt->thresholds, record->left_out};
		result =
			explain(call, baseline, run, ruling->submission.wants_causes, receipt, err);
	}
	if (result == 0 && !state.overtaken && record->counts)
		state_keep_judged(&state, own, seen,
		                  body_ref_next(&ruling->series, ruling->submission.body));
	else
		arena_close(own);
	state_close(&state);
	return result;
}

static int
judge_resend(struct call *call, const struct resend *resend, const struct run *run,
             struct ruling *ruling, struct receipt *receipt, struct err *err)
{
	ruling->duplicate = true;
	if (!resend->stored &&
	    body_checksum(ruling->submission.body) == resend->record->body.checksum)
		ruling->restores = resend->record->body;
	return service_recall(call, &ruling->series, resend->record,
	                      resend->stored ? resend->stored : run,
	                      ruling->submission.wants_causes, receipt, err);
}

static int
judge_body(struct call *call, struct ruling *ruling, struct receipt *receipt, struct err *err)
{
	struct arena *own = arena_open();
	struct resend resend;
	struct run *run;
	int result = run_decode(own, ruling->submission.body, &run, err);

	if (result == 0)
		result = resend_find(call, own, &ruling->series, &ruling->submission, run, &resend,
		                     err);
	if (result == 0 && !resend.record)
		return judge_new_run(call, own, run, ruling, receipt, err);
	if (result == 0)
		result = judge_resend(call, &resend, run, ruling, receipt, err);
	arena_close(own);
	return result;
}

static const char *
warn_of_series(struct call *call, const struct ruling *ruling, const char *left_for)
{
	const struct series_record *series = &ruling->series;

	if (ruling->restores.run_id)
		return "the stored run was damaged, and is now restored";
	if (series->damaged_runs > 0)
		return arena_printf(
			call->arena, "the baseline of %s leaves out %s; see `lapwingd check`",
			series->name,
			text_count(call->arena, (size_t)series->damaged_runs, "damaged run"));
	/* The new name is not told: the caller's token may not be for it. */
	if (left_for)
		return arena_printf(
			call->arena,
			"the series that was called %s has been renamed, and this run is "
			"not part of it",
			series->name);
	return NULL;
}

int
service_judge(struct call *call, const struct submission *submission, struct ruling *ruling,
              struct receipt *receipt, struct err *err)
{
	const char *left_for, *warning;

	*ruling = (struct ruling){.submission = *submission};
	*receipt = (struct receipt){0};
	if (check_submission(submission, err) < 0 ||
	    rename_choose_series(call, ruling, &left_for, err) < 0 ||
	    service_authorize(call, ROLE_SUBMIT, ruling->series.name, err) < 0 ||
	    choose_thresholds(call, &ruling->submission, &receipt->thresholds, err) < 0 ||
	    judge_body(call, ruling, receipt, err) < 0)
		return -1;
	warning = warn_of_series(call, ruling, left_for);
	if (warning)
		receipt->warning = receipt->warning ? arena_printf(call->arena, "%s; %s", warning,
		                                                   receipt->warning)
		                                    : warning;
	return 0;
}
