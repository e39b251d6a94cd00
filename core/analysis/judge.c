#include "core/analysis/judge.h"

#include "core/analysis/baseline.h"
#include "core/model/series.h"

/* What the slow runs of a streak say about one step, summed over them. */
struct suspect {
	const char *key;
	msec cost;
};

struct baseline *
baseline_from_past(struct arena *arena, const past_runs *runs)
{
	VEC(const struct run *) list = {0};

	VEC_EACH(past, runs)
		*VEC_PUSH(arena, &list) = past->run;
	return list.count ? baseline_from_runs(arena, list.items, list.count) : NULL;
}

static bool
is_slow(enum verdict verdict)
{
	return verdict == VERDICT_SLOWER || verdict == VERDICT_REGRESSED;
}

static bool
completes_streak(const struct history *history, bool slow)
{
	VEC_EACH(past, &history->recent) {
		if (is_slow(past->verdict) != slow)
			return false;
	}
	return history->recent.count == STREAK_RUNS - 1;
}

static void
tally_causes(struct arena *arena, struct map *suspects, const struct diff *diff,
             struct suspect **worst)
{
	VEC_EACH(cause, &diff->causes) {
		void **slot = map_slot_borrowed(arena, suspects, str_of(cause->key));
		struct suspect *suspect = *slot ? *slot : ARENA_NEW(arena, struct suspect);

		*slot = suspect;
		suspect->key = cause->key;
		suspect->cost += MAX(cause->delta, 0);
		if (!*worst || suspect->cost > (*worst)->cost)
			*worst = suspect;
	}
}

static void
describe_step(struct alert *alert, const struct diff *diff)
{
	VEC_EACH(change, &diff->changes) {
		if (strcmp(change->key, alert->key) == 0) {
			alert->usual = change->before ? change->before->duration : MSEC_UNKNOWN;
			alert->now = change->after ? change->after->duration : MSEC_UNKNOWN;
		}
	}
}

static struct alert
open_alert(struct arena *arena, const struct history *history, const struct diff *diff,
           struct thresholds thresholds)
{
	const struct past_run *first = &history->recent.items[0];
	struct alert alert = {
		.first_run = first->number, .usual = diff->before, .now = diff->after};
	struct suspect *worst = NULL;
	struct map suspects = {0};

	tally_causes(arena, &suspects, diff, &worst);
	VEC_EACH(past, &history->recent)
		tally_causes(arena, &suspects,
		             diff_run(arena, diff->baseline, past->run, thresholds), &worst);
	alert.key = worst ? worst->key : NULL;
	alert.cost = worst && worst->key ? worst->cost / STREAK_RUNS : diff->delta;
	if (alert.key)
		describe_step(&alert, diff);
	alert.reason =
		arena_printf(arena, "%d runs in a row were at least %g%% and %s slower than usual",
	                     STREAK_RUNS, thresholds.percent, msec_format(thresholds.time).text);
	alert.slow_commit = label_get(&first->run->labels, LABEL_COMMIT);
	VEC_EACH(good, &history->baseline) {
		if (good->number < first->number)
			alert.good_commit = label_get(&good->run->labels, LABEL_COMMIT);
	}
	return alert;
}

struct judgement
judge_run(struct arena *arena, const struct history *history, int64_t number, const struct run *run,
          struct thresholds thresholds)
{
	struct diff *diff =
		diff_run(arena, baseline_from_past(arena, &history->baseline), run, thresholds);
	bool slow = is_slow(diff->verdict),
	     has_work = run->outcome == RUN_OK && run->steps.count > 0;
	/* A slow run stays out, so that a regression does not become the new normal. */
	struct judgement judgement = {.diff = diff, .joins_baseline = has_work && !slow};

	if (!has_work || diff->verdict == VERDICT_UNKNOWN)
		return judgement;
	if (slow && history->live_alerts.count > 0) {
		diff->verdict = VERDICT_REGRESSED;
	} else if (slow && completes_streak(history, true)) {
		struct alert alert = open_alert(arena, history, diff, thresholds);

		alert.opened_run = number;
		diff->verdict = VERDICT_REGRESSED;
		diff->reason = alert.reason;
		*VEC_PUSH(arena, &judgement.changed_alerts) = alert;
	} else if (!slow && completes_streak(history, false)) {
		VEC_EACH(live, &history->live_alerts) {
			struct alert alert = *live;

			alert.state = ALERT_RESOLVED;
			alert.closed_run = number;
			*VEC_PUSH(arena, &judgement.changed_alerts) = alert;
		}
	}
	return judgement;
}
