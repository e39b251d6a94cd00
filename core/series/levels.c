#include "core/series/levels.h"

#include <stdlib.h>

#include "core/diff/verdict.h"
#include "core/series/judge.h"
#include "core/stats/spread.h"

struct search {
	const msec *times;
	struct thresholds thresholds;
	msec *copy; /* these two hold as many as `times` */
	msec *room;
	msec jitter;
};

static struct level
measure(const struct search *search, size_t first, size_t end)
{
	struct level level = {first};

	for (size_t i = first; i < end; i++)
		search->copy[end - 1 - i] = search->times[i];
	level.spread = spread_of(search->copy, end - first, search->room, &level.median);
	return level;
}

/* The usual distance between neighbours. It stands in for the noise of a level that is young. */
static msec
jitter_of(const struct search *search, size_t count)
{
	for (size_t i = 1; i < count; i++)
		search->copy[i - 1] = llabs(search->times[i] - search->times[i - 1]);
	return msec_max(median_of(search->copy, count - 1), 0);
}

static bool
is_apart(const struct search *search, const struct level *level, msec time)
{
	msec distance = llabs(time - level->median);

	return distance > NOISE_DEVIATIONS * MAX(level->spread.deviation, search->jitter) &&
	       thresholds_reached(distance, level->median, search->thresholds);
}

static bool
begins_level(const struct search *search, size_t first, size_t at)
{
	struct level level = measure(search, at - MIN(at - first, RECENT_RUNS), at);
	const msec *times = search->times;

	for (size_t i = at; i < at + STREAK_RUNS; i++) {
		if (!is_apart(search, &level, times[i]) ||
		    (times[i] > level.median) != (times[at] > level.median))
			return false;
	}
	return true;
}

level_list
levels_find(struct arena *arena, const msec *times, size_t count, struct thresholds thresholds)
{
	struct search search = {times, thresholds, ARENA_ARRAY(arena, msec, count),
	                        ARENA_ARRAY(arena, msec, count)};
	level_list levels = {0};
	size_t first = 0;

	if (count == 0)
		return levels;
	search.jitter = jitter_of(&search, count);
	for (size_t at = 0; at + STREAK_RUNS <= count; at++) {
		if (at - first >= STREAK_RUNS && begins_level(&search, first, at)) {
			*VEC_PUSH(arena, &levels) = measure(&search, first, at);
			first = at;
		}
	}
	*VEC_PUSH(arena, &levels) = measure(&search, first, count);
	return levels;
}
