/* The stories of a series' steps, and which are the longest, most moved and most varied. */
#include <stdlib.h>

#include "server/service/browse.h"
#include "server/service/history.h"
#include "server/service/state.h"

static msec
score_length(const struct story *story)
{
	return story->present;
}

static msec
score_move(const struct story *story)
{
	return story->standing.first_run
	               ? llabs(story->standing.after - msec_max(story->standing.before, 0))
	               : 0;
}

static msec
score_variation(const struct story *story)
{
	return story->spread.count >= FEWEST_READINGS ? story->spread.deviation : 0;
}

/* The best are kept in order. */
static void
consider(struct arena *arena, story_list *best, const struct story *story,
         msec (*score)(const struct story *))
{
	size_t place = best->count;

	while (place > 0 && (score(story) != score(&best->items[place - 1])
	                             ? score(story) > score(&best->items[place - 1])
	                             : strcmp(story->key, best->items[place - 1].key) < 0))
		place--;
	if (score(story) <= 0 || place == RANKING_STEPS)
		return;
	if (best->count < RANKING_STEPS)
		VEC_PUSH(arena, best);
	memmove(best->items + place + 1, best->items + place,
	        (best->count - 1 - place) * sizeof(*story));
	best->items[place] = *story;
}

static void
rank(struct series_state *state, const struct comparison *comparison, struct ranking *out)
{
	const struct tracks *tracks = state->series.recent;
	size_t shown = MIN(tracks->column_count, TRACK_READINGS);
	story_list *const lists[] = {&out->longest, &out->moved, &out->varied};
	struct arena *arena = state->call->arena;

	VEC_EACH(track, &tracks->list) {
		struct story story = story_of(state->arena, comparison, (*track)->key);

		if (story.last_run < tracks->columns[tracks->column_count - shown].run)
			continue;
		consider(arena, &out->longest, &story, score_length);
		consider(arena, &out->moved, &story, score_move);
		consider(arena, &out->varied, &story, score_variation);
	}
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		VEC_EACH(story, lists[i])
			*story = story_of(arena, comparison, story->key);
	}
}

/* With a key, that step's story; without, the ranking. */
static int
tell(struct call *call, const char *name, enum run_kind kind, const char *key, struct story *story,
     struct ranking *ranking, struct err *err)
{
	const struct comparison *comparison = NULL;
	struct series_record series;
	struct series_state state;
	int result;

	if (history_find_series(call, ROLE_READ, name, &series, err) < 0)
		return -1;
	result = state_open_latest(call, &series, kind, &state, err) < 0
	                 ? -1
	                 : state_compare_model(&state, &comparison, err);
	if (comparison && story)
		*story = story_of(call->arena, comparison, key);
	else if (comparison && ranking)
		rank(&state, comparison, ranking);
	state_close(&state);
	return result;
}

int
service_rank_steps(struct call *call, const char *series, enum run_kind kind, struct ranking *out,
                   struct err *err)
{
	*out = (struct ranking){0};
	return tell(call, series, kind, NULL, NULL, out, err);
}

int
service_get_story(struct call *call, const char *series, enum run_kind kind, const char *key,
                  struct story *out, struct err *err)
{
	*out = (struct story){key};
	return tell(call, series, kind, key, out, NULL, err);
}
