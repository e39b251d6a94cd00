/* Chooses the runs to judge against, and runs the stages of a judgement in order. */
#include "core/series/judge.h"

#include <inttypes.h>

#include "core/diff/step_finder.h"
#include "core/series/trial.h"

static const struct past_run *
newest_of(const past_runs *runs)
{
	return runs->count ? &runs->items[runs->count - 1] : NULL;
}

static bool
has_other_keys(const struct trial *trial, const struct past_run *past)
{
	return past && past->run->key_version != trial->run->key_version &&
	       strcmp(past->run->format, trial->run->format) == 0;
}

static size_t
count_shared(struct step_finder *finder, const struct run *other)
{
	size_t shared = 0;

	VEC_EACH(step, &other->steps)
		shared += step_finder_find(finder, step->key) != NO_STEP;
	return shared;
}

static bool
repeats_whole_runs(struct step_finder *finder, const past_runs *whole)
{
	size_t steps = finder->run->steps.count;
	int repeats = 0;

	VEC_EACH(past, whole) {
		size_t others = past->run->steps.count;

		repeats += is_same_work(MIN(steps, others), steps, others) &&
		           is_same_work(count_shared(finder, past->run), steps, others);
	}
	return repeats >= 2;
}

/*
 * The newest whole run may be a stray, such as a log that was sent to the wrong series. If all
 * later runs counted as its parts, it would stay the newest for ever.
 */
static bool
is_small_part_of(const struct trial *trial, const struct run *other)
{
	const struct run *run = trial->run;
	struct step_finder finder;
	size_t shared;

	if (run->steps.count >= other->steps.count)
		return false;
	finder = step_finder_open(trial->scratch, run);
	shared = count_shared(&finder, other);
	if (shared > 0)
		return !is_same_work(shared, run->steps.count, other->steps.count);
	return strcmp(run->format, other->format) == 0 &&
	       !repeats_whole_runs(&finder, &trial->history->whole);
}

static int
compare_numbers(const void *left, const void *right)
{
	return COMPARE(((const struct past_run *)left)->number,
	               ((const struct past_run *)right)->number);
}

static void
add_newest(struct arena *arena, past_runs *list, const past_runs *runs, size_t limit)
{
	VEC_EACH(past, runs) {
		if ((size_t)(past - runs->items) + limit >= runs->count)
			*VEC_PUSH(arena, list) = *past;
	}
}

/* The baseline, with up to `more` older runs if it is a rolling one. */
static past_runs
take_baseline(const struct trial *trial, size_t more)
{
	const struct history *history = trial->history;
	size_t limit = (size_t)trial->policy->baseline_runs + more;
	past_runs runs = {0};

	if (trial->pinned) {
		add_newest(trial->arena, &runs, &history->pinned, history->pinned.count);
	} else {
		add_newest(trial->arena, &runs, &history->whole, limit);
		add_newest(trial->arena, &runs, &history->partial,
		           trial->judgement.partial ? limit : 0);
	}
	VEC_SORT(&runs, compare_numbers);
	return runs;
}

/* Pinned runs whose steps have other names give way, once there are runs with the new names. */
static void
choose_baseline(struct trial *trial)
{
	const struct history *history = trial->history;
	const struct past_run *pin = newest_of(&history->pinned),
			      *whole = newest_of(&history->whole);
	const struct past_run *newest;

	trial->pinned =
		pin && !(has_other_keys(trial, pin) && whole && !has_other_keys(trial, whole));
	newest = trial->pinned ? pin : whole;
	trial->judgement.partial =
		newest && !has_other_keys(trial, newest) && is_small_part_of(trial, newest->run);
	trial->judgement.baseline = take_baseline(trial, 0);
}

static struct column *
add_column(struct trial *trial, const struct past_run *past)
{
	struct column *column = VEC_PUSH(trial->scratch, &trial->window.columns);

	column->past = *past;
	return column;
}

/* Merges the baseline with the recent runs that came after its start, or after its pins. */
static void
open_window(struct trial *trial)
{
	past_runs baseline = take_baseline(trial, RECENT_RUNS);
	const struct diff *diff = trial->judgement.diff;
	int64_t start = 0;
	size_t next = 0;

	if (baseline.count > 0)
		start = trial->pinned ? newest_of(&baseline)->number + 1 : baseline.items[0].number;
	VEC_EACH(past, &trial->history->recent) {
		struct column *column;

		if (past->number < start || has_other_keys(trial, past))
			continue;
		for (; next < baseline.count && baseline.items[next].number < past->number; next++)
			add_column(trial, &baseline.items[next])->in_baseline = true;
		column = add_column(trial, past);
		column->recent = true;
		column->in_baseline =
			next < baseline.count && baseline.items[next].number == past->number;
		next += column->in_baseline;
	}
	for (; next < baseline.count; next++)
		add_column(trial, &baseline.items[next])->in_baseline = true;
	add_column(trial, &(struct past_run){trial->number, trial->run, diff->verdict})->recent =
		true;
	trial->window.diff = diff;
	window_fill(trial->scratch, &trial->window);
}

/* A level that a person has dismissed or accepted may become the usual one. */
static bool
is_slow_but_for_dismissed(const struct trial *trial)
{
	struct diff diff = *trial->judgement.diff;
	alert_list dismissed = {0};

	VEC_EACH(alert, &trial->history->alerts) {
		if (!alert_is_live(alert))
			*VEC_PUSH(trial->scratch, &dismissed) = *alert;
	}
	if (is_slow(diff.verdict) && dismissed.count > 0)
		alerts_excuse(trial, &diff, &dismissed);
	return is_slow(diff.verdict) && is_slow(trial->judgement.diff->verdict);
}

/* The first of STREAK_RUNS faster runs in a row, or 0. */
static int64_t
find_better_level(const struct trial *trial)
{
	int streak = 0;

	if (trial->pinned || trial->judgement.partial)
		return 0;
	for (size_t i = trial->window.columns.count; i-- > 0;) {
		const struct column *column = &trial->window.columns.items[i];

		if (!column->same_work)
			continue;
		if (!column->recent || column->past.verdict != VERDICT_FASTER)
			break;
		if (++streak == STREAK_RUNS)
			return column->past.number;
	}
	return 0;
}

static void
call_regressed(struct trial *trial)
{
	const struct alert *alert = &trial->shown.items[trial->shown.count - 1];
	const char *what = alert->key ? alert->key : "the whole run";
	struct diff *diff = trial->judgement.diff;

	diff->verdict = VERDICT_REGRESSED;
	if (alert->opened_run == trial->number)
		diff->reason = arena_printf(trial->arena, "%s: %s", what, alert->reason);
	else
		diff->reason = arena_printf(trial->arena, "%s has been slow since run %" PRId64,
		                            what, alert->first_run);
}

static void
judge_against_history(struct trial *trial)
{
	struct judgement *judgement = &trial->judgement;
	bool counts = !trial->history->trial_only, slow = is_slow_but_for_dismissed(trial);

	open_window(trial);
	budgets_judge(trial);
	alerts_review(trial);
	if (counts)
		confirm_regressions(trial);
	if (trial->shown.count > 0)
		call_regressed(trial);
	/* A slow run stays out, so that a regression does not become the new normal. */
	judgement->joins_baseline = counts && !slow && trial->shown.count == 0;
	if (judgement->joins_baseline)
		judgement->level_from = find_better_level(trial);
}

static void
judge_good_run(struct trial *trial)
{
	struct judgement *judgement = &trial->judgement;

	if (trial->policy->ignored_steps.count > 0)
		alerts_excuse(trial, judgement->diff, &(alert_list){0});
	if (trial->history->pinned.count > 0 && !trial->pinned)
		*VEC_PUSH(trial->arena, &judgement->diff->warnings) =
			"the pinned runs name their steps differently, so the latest runs are the "
			"baseline; pin newer ones";
	if (!has_other_keys(trial, newest_of(&judgement->baseline))) {
		judge_against_history(trial);
		return;
	}
	budgets_judge(trial);
	judgement->joins_baseline = !trial->history->trial_only;
	judgement->level_from = judgement->joins_baseline ? trial->number : 0;
}

struct judgement
judge_run(struct arena *arena, const struct history *history, int64_t number, const struct run *run,
          const struct policy *policy)
{
	struct trial trial = {arena, arena_open(), history, policy, run, number};
	struct judgement *judgement = &trial.judgement;

	choose_baseline(&trial);
	judgement->diff = diff_run(arena, baseline_from_past(arena, &judgement->baseline), run,
	                           policy->thresholds);
	if (run->outcome == RUN_OK && run->steps.count > 0)
		judge_good_run(&trial);
	arena_close(trial.scratch);
	return *judgement;
}
