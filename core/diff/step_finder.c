#include "core/diff/step_finder.h"

enum {
	ENTRIES_PER_STEP = 4,
	/* A larger table would not stay in the processor's cache, and so would save nothing. */
	MOST_ADDRESSES = 8192,
};

struct step_finder
step_finder_open(struct arena *arena, const struct run *run)
{
	size_t count = run->steps.count <= MOST_ADDRESSES ? run->steps.count : 0, size = 1;
	struct step_finder finder = {.arena = arena, .run = run};

	while (size < count * ENTRIES_PER_STEP)
		size *= 2;
	finder.by_address = ARENA_ARRAY(arena, struct key_address, size);
	finder.address_mask = size - 1;
	for (size_t i = 0; i < count; i++) {
		const char *key = run->steps.items[i].key;

		*step_finder_probe(&finder, key) = (struct key_address){key, (int32_t)i};
	}
	return finder;
}

int32_t
step_finder_find_text(struct step_finder *finder, const char *key)
{
	const struct step *steps = finder->run->steps.items;
	size_t count = finder->run->steps.count;
	const size_t *place;

	if (finder->next < count && strcmp(steps[finder->next].key, key) == 0)
		return (int32_t)finder->next++;
	map_reserve(finder->arena, &finder->by_text, count);
	for (size_t i = finder->by_text.count; i < count; i++)
		*map_slot_borrowed(finder->arena, &finder->by_text, str_of(steps[i].key)) =
			arena_copy(finder->arena, &i, 1, sizeof(i));
	place = map_get(&finder->by_text, str_of(key));
	if (!place)
		return NO_STEP;
	finder->next = *place + 1;
	return (int32_t)*place;
}
