#include "core/analysis/judge.h"

#include "core/analysis/baseline.h"
#include "core/analysis/verdict.h"
#include "core/model/series.h"

struct trial {
	struct arena *arena;
	const struct history *history;
	const struct run *run;
	struct map steps; /* of `run` */
	int64_t number;
	struct thresholds thresholds;
	struct judgement judgement;
};

/* What the slow runs of a streak say about one step, or with no key about the whole run. */
struct suspect {
	const char *key;
	msec cost; /* summed over the runs */
	int runs;  /* in which it is a cause */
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
does_same_work(const struct trial *trial, const struct run *other)
{
	size_t shared = 0;

	VEC_EACH(step, &other->steps)
		shared += map_get(&trial->steps, str_of(step->key)) != NULL;
	return is_same_work(shared, trial->run->steps.count, other->steps.count);
}

static int
compare_numbers(const void *left, const void *right)
{
	return COMPARE(((const struct past_run *)left)->number,
	               ((const struct past_run *)right)->number);
}

static void
add_to_baseline(struct trial *trial, const past_runs *runs, size_t limit)
{
	for (size_t i = runs->count - MIN(limit, runs->count); i < runs->count; i++)
		*VEC_PUSH(trial->arena, &trial->judgement.baseline) = runs->items[i];
}

static void
choose_baseline(struct trial *trial, size_t limit)
{
	bool pinned = trial->history->pinned.count > 0;
	const past_runs *whole = pinned ? &trial->history->pinned : &trial->history->whole;
	const struct run *newest = whole->count ? whole->items[whole->count - 1].run : NULL;
	struct judgement *judgement = &trial->judgement;

	judgement->partial = newest && trial->run->steps.count < newest->steps.count &&
	                     !does_same_work(trial, newest);
	add_to_baseline(trial, whole, pinned ? whole->count : limit);
	if (!judgement->partial || pinned)
		return;
	add_to_baseline(trial, &trial->history->partial, limit);
	VEC_SORT(&judgement->baseline, compare_numbers);
}

static msec
duration_of(const struct run *run, const char *key)
{
	VEC_EACH(step, &run->steps) {
		if (strcmp(step->key, key) == 0)
			return step->duration;
	}
	return MSEC_UNKNOWN;
}

enum evidence {
	SAYS_NOTHING,
	STILL_SLOW,
	RECOVERED,
};

/* A run says nothing of a step that it had no reason to touch. */
static enum evidence
evidence_on(const struct alert *alert, const struct run *run, enum verdict verdict, bool whole)
{
	msec duration = alert->key ? duration_of(run, alert->key) : MSEC_UNKNOWN;
	msec halfway = msec_add(msec_max(alert->usual, 0), alert->now);

	if (msec_known(duration) && msec_known(halfway) && alert->now > alert->usual)
		return duration * 2 > halfway ? STILL_SLOW : RECOVERED;
	if (!whole)
		return SAYS_NOTHING;
	return is_slow(verdict) && (!alert->key || msec_known(duration)) ? STILL_SLOW : RECOVERED;
}

static bool
has_recovered(const struct trial *trial, const struct alert *alert)
{
	const past_runs *recent = &trial->history->recent;
	int streak = 1;

	for (size_t i = recent->count; i-- > 0 && streak < STREAK_RUNS;) {
		const struct past_run *past = &recent->items[i];
		enum evidence evidence =
			evidence_on(alert, past->run, past->verdict,
		                    !trial->judgement.partial && does_same_work(trial, past->run));

		if (evidence == STILL_SLOW || past->number <= alert->opened_run)
			break;
		streak += evidence == RECOVERED;
	}
	return streak == STREAK_RUNS;
}

/* Resolves the alerts that are over, and lists those that this run still suffers from. */
static alert_list
review_alerts(struct trial *trial)
{
	struct judgement *judgement = &trial->judgement;
	alert_list present = {0};

	VEC_EACH(live, &trial->history->alerts) {
		enum evidence evidence = evidence_on(live, trial->run, judgement->diff->verdict,
		                                     !judgement->partial);
		struct alert alert = *live;

		if (!alert_is_live(live))
			continue;
		if (evidence == STILL_SLOW) {
			*VEC_PUSH(trial->arena, &present) = alert;
		} else if (evidence == RECOVERED && has_recovered(trial, live)) {
			alert.state = ALERT_RESOLVED;
			alert.closed_run = trial->number;
			*VEC_PUSH(trial->arena, &judgement->changed_alerts) = alert;
		}
	}
	return present;
}

/* The earlier runs, newest first, that with this one are slower in a row at the same work. */
static bool
find_streak(const struct trial *trial, const struct past_run **streak)
{
	const past_runs *recent = &trial->history->recent;
	size_t count = 0;

	for (size_t i = recent->count; i-- > 0 && count < STREAK_RUNS - 1;) {
		if (!does_same_work(trial, recent->items[i].run))
			continue;
		if (!is_slow(recent->items[i].verdict))
			break;
		streak[count++] = &recent->items[i];
	}
	return count == STREAK_RUNS - 1;
}

static bool
has_alert(const struct trial *trial, const char *key)
{
	VEC_EACH(alert, &trial->history->alerts) {
		if (str_same(str_of(alert->key), str_of(key)))
			return true;
	}
	return false;
}

/* False if the run is not slower once the causes that have an alert are set aside. */
static bool
tally_causes(const struct trial *trial, const struct diff *diff, struct map *suspects,
             struct suspect **worst)
{
	msec known = 0;

	VEC_EACH(cause, &diff->causes) {
		void **slot = map_slot_borrowed(trial->arena, suspects, str_of(cause->key));
		struct suspect *suspect = *slot ? *slot : ARENA_NEW(trial->arena, struct suspect);

		*slot = suspect;
		if (has_alert(trial, cause->key)) {
			known += cause->delta;
			continue;
		}
		suspect->key = cause->key;
		suspect->cost += cause->delta;
		suspect->runs += cause->delta > 0;
		if (!*worst || suspect->cost > (*worst)->cost)
			*worst = suspect;
	}
	return known == 0 ||
	       thresholds_reached(diff->delta - known, diff->before, trial->thresholds);
}

static void
describe_alert(const struct trial *trial, struct alert *alert, const struct past_run *first)
{
	const struct diff *diff = trial->judgement.diff;

	alert->run_kind = trial->run->kind;
	alert->first_run = first->number;
	alert->opened_run = trial->number;
	alert->usual = alert->key ? duration_of(diff->baseline->usual, alert->key) : diff->before;
	alert->now = alert->key ? duration_of(trial->run, alert->key) : diff->after;
	alert->reason =
		arena_printf(trial->arena, "%d runs in a row were slower than usual", STREAK_RUNS);
	alert->slow_commit = label_get(&first->run->labels, LABEL_COMMIT);
	VEC_EACH(good, &trial->judgement.baseline) {
		if (good->number < first->number)
			alert->good_commit = label_get(&good->run->labels, LABEL_COMMIT);
	}
}

static bool
open_alert(struct trial *trial)
{
	const struct past_run *streak[STREAK_RUNS - 1];
	const struct diff *diff = trial->judgement.diff;
	struct alert alert = {.cost = diff->delta};
	struct suspect *worst = NULL;
	struct map suspects = {0};

	if (!find_streak(trial, streak) || !tally_causes(trial, diff, &suspects, &worst))
		return false;
	for (size_t i = 0; i < COUNT_OF(streak); i++) {
		if (!tally_causes(trial,
		                  diff_run(trial->arena, diff->baseline, streak[i]->run,
		                           trial->thresholds),
		                  &suspects, &worst))
			return false;
	}
	/* A step that was slow in only some of the runs has not regressed. */
	if (worst && worst->key && worst->runs >= STREAK_RUNS)
		alert = (struct alert){.key = worst->key, .cost = worst->cost / STREAK_RUNS};
	if (has_alert(trial, alert.key))
		return false;
	describe_alert(trial, &alert, streak[COUNT_OF(streak) - 1]);
	*VEC_PUSH(trial->arena, &trial->judgement.changed_alerts) = alert;
	trial->judgement.diff->reason = alert.reason;
	return true;
}

struct judgement
judge_run(struct arena *arena, const struct history *history, int64_t number, const struct run *run,
          const struct policy *policy)
{
	struct thresholds thresholds = policy->thresholds;
	struct trial trial = {arena, history, run, run_index(arena, run), number, thresholds};
	struct judgement *judgement = &trial.judgement;
	alert_list present;
	struct diff *diff;

	choose_baseline(&trial, (size_t)policy->baseline_runs);
	diff = diff_run(arena, baseline_from_past(arena, &judgement->baseline), run, thresholds);
	judgement->diff = diff;
	if (run->outcome != RUN_OK || run->steps.count == 0)
		return *judgement;
	/* A slow run stays out, so that a regression does not become the new normal. */
	judgement->joins_baseline = !history->trial_only && !is_slow(diff->verdict);
	if (diff->verdict == VERDICT_UNKNOWN || history->trial_only)
		return *judgement;
	present = review_alerts(&trial);
	if (is_slow(diff->verdict) && (open_alert(&trial) || present.count > 0))
		diff->verdict = VERDICT_REGRESSED;
	return *judgement;
}
