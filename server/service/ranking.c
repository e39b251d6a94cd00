/* The steps of a series that take the longest, have moved the most and vary the most. */
#include <stdlib.h>

#include "core/diff/baseline.h"
#include "server/service/browse.h"
#include "server/service/history.h"

typedef VEC(struct step_history) histories;

static int
load_sample(struct call *call, const char *name, const struct run_window *window, past_runs *runs,
            struct err *err)
{
	record_list records = {0};
	int64_t steps = 0;

	for (size_t i = window->points.count;
	     i-- > 0 && records.count < RANKING_RUNS && steps < WINDOW_MAX_STEPS;) {
		const struct window_point *point = &window->points.items[i];
		struct run_record *record;

		/* The steps of a partial run take as long as ever. */
		if (!point->finished || (point->aside && !point->partial))
			continue;
		if (service_find_run(call,
		                     (struct run_name){name, SELECT_NUMBER, point->run.number},
		                     &record, err) < 0)
			return -1;
		*VEC_PUSH(call->arena, &records) = *record;
		steps += point->run.step_count;
	}
	return history_load_records(call, &records, runs, err);
}

static bool
is_timed(const struct step *step)
{
	return step_is_work(step) && step_is_timed_in_full(step);
}

/* The newest run that is not a small part of an earlier one says which steps there are. `runs` are
 * newest first. */
static histories
choose_steps(struct arena *arena, const past_runs *runs)
{
	const struct run *run = runs->items[0].run;
	const struct profile *profile;
	histories steps = {0};

	VEC_EACH(past, runs) {
		if (past->run->steps.count > 2 * run->steps.count)
			run = past->run;
	}
	profile = profile_run(arena, run);
	VEC_EACH(step, &run->steps) {
		const struct timing *timing = profile_timing(profile, step);

		if (timing->leaf && is_timed(step))
			*VEC_PUSH(arena, &steps) =
				(struct step_history){step->key, .critical = timing->critical};
	}
	return steps;
}

static void
collect_times(struct arena *arena, const past_runs *runs, histories *steps)
{
	struct map by_key = {0};

	VEC_EACH(history, steps)
		*map_slot_borrowed(arena, &by_key, str_of(history->key)) = history;
	for (size_t i = runs->count; i-- > 0;) {
		VEC_EACH(step, &runs->items[i].run->steps) {
			struct step_history *history = map_get(&by_key, str_of(step->key));

			if (!history || !is_timed(step))
				continue;
			*VEC_PUSH(arena, &history->times) = step->duration;
			*VEC_PUSH(arena, &history->runs) = runs->items[i].number;
		}
	}
}

static msec
score_length(const struct level *latest, size_t levels)
{
	return latest->median;
}

static msec
score_move(const struct level *latest, size_t levels)
{
	return levels > 1 ? llabs(latest->median - latest[-1].median) : 0;
}

static msec
score_variation(const struct level *latest, size_t levels)
{
	return latest->spread.count >= STREAK_RUNS ? latest->spread.deviation : 0;
}

struct scored {
	msec score;
	const struct step_history *history;
};

static int
compare_scores(const void *left, const void *right)
{
	const struct scored *a = left, *b = right;

	return a->score != b->score ? COMPARE(b->score, a->score)
	                            : strcmp(a->history->key, b->history->key);
}

static history_list
best_by(struct arena *arena, const histories *steps, msec (*score)(const struct level *, size_t))
{
	VEC(struct scored) all = {0};
	history_list best = {0};

	VEC_EACH(history, steps) {
		const level_list *levels = &history->levels;

		*VEC_PUSH(arena, &all) = (struct scored){
			score(&levels->items[levels->count - 1], levels->count), history};
	}
	VEC_SORT(&all, compare_scores);
	VEC_EACH(each, &all) {
		if (each->score > 0 && best.count < RANKING_STEPS)
			*VEC_PUSH(arena, &best) = each->history;
	}
	return best;
}

int
service_rank_steps(struct call *call, const char *series, const struct run_window *window,
                   struct ranking *out, struct err *err)
{
	struct thresholds thresholds =
		settings_policy(call->arena, call->settings, series).thresholds;
	past_runs runs;
	histories steps;

	*out = (struct ranking){0};
	if (load_sample(call, series, window, &runs, err) < 0)
		return -1;
	if (runs.count == 0)
		return 0;
	steps = choose_steps(call->arena, &runs);
	collect_times(call->arena, &runs, &steps);
	VEC_EACH(history, &steps)
		history->levels = levels_find(call->arena, history->times.items,
		                              history->times.count, thresholds);
	*out = (struct ranking){runs.count, best_by(call->arena, &steps, score_length),
	                        best_by(call->arena, &steps, score_move),
	                        best_by(call->arena, &steps, score_variation)};
	return 0;
}
