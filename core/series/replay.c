#include "core/series/replay.h"

static void
append(struct arena *arena, past_runs *runs, struct past_run past, size_t limit)
{
	*VEC_PUSH(arena, runs) = past;
	if (runs->count > limit)
		memmove(runs->items, runs->items + 1, --runs->count * sizeof(past));
}

static void
drop_leavers(past_runs *runs, const struct judgement *judgement)
{
	size_t kept = 0;

	VEC_EACH(past, runs) {
		if (past->number >= judgement->level_from &&
		    (!judgement->leave_from || past->number < judgement->leave_from))
			runs->items[kept++] = *past;
	}
	runs->count = kept;
}

static void
keep_alert(struct replay *replay, struct history *history, struct alert alert, msec now)
{
	size_t kept = 0;

	alert.changed_at = now;
	if (alert.id == 0) {
		alert.id = (int64_t)replay->alerts.count + 1;
		alert.series = replay->series;
		alert.opened_at = now;
		alert.reason = arena_strdup(replay->arena, alert.reason);
		*VEC_PUSH(replay->arena, &replay->alerts) = alert;
		*VEC_PUSH(replay->arena, &history->alerts) = alert;
		return;
	}
	replay->alerts.items[alert.id - 1] = alert;
	VEC_EACH(live, &history->alerts) {
		if (live->id != alert.id)
			history->alerts.items[kept++] = *live;
	}
	history->alerts.count = kept;
}

static enum verdict
judge_next(struct replay *replay, struct history *history, const struct run *run)
{
	struct arena *scratch = arena_open();
	struct judgement judgement = judge_run(scratch, history, replay->runs, run, replay->policy);
	struct past_run past = {replay->runs, run, judgement.diff->verdict};

	drop_leavers(&history->whole, &judgement);
	drop_leavers(&history->partial, &judgement);
	/* With twice the room, runs that leave are replaced by older ones, as they are in a store.
	 */
	if (judgement.joins_baseline)
		append(replay->arena, judgement.partial ? &history->partial : &history->whole, past,
		       (size_t)replay->policy->baseline_runs + 2 * (size_t)RECENT_RUNS);
	if (run->outcome == RUN_OK && run->steps.count > 0)
		append(replay->arena, &history->recent, past, RECENT_RUNS);
	VEC_EACH(alert, &judgement.changed_alerts)
		keep_alert(replay, history, *alert, run->started_at);
	arena_close(scratch);
	return past.verdict;
}

enum verdict
replay_add(struct replay *replay, const struct run *run)
{
	struct history *history = &replay->histories[run->kind];

	if (++replay->runs > replay->pins)
		return judge_next(replay, history, run);
	if (run->outcome != RUN_OK)
		return VERDICT_FAILED;
	if (run->steps.count > 0)
		*VEC_PUSH(replay->arena, &history->pinned) =
			(struct past_run){replay->runs, run, VERDICT_UNKNOWN};
	return VERDICT_UNKNOWN;
}
