/* A hash table from text to a pointer, in an arena. A zeroed map is empty. */
#pragma once

#include "core/base/arena.h"

struct map {
	struct map_entry *entries;
	size_t count;
	size_t capacity;
};

/* NULL when the key is absent. */
void *map_get(const struct map *map, struct str key);
/* The place of the key's value, NULL at first. It copies a new key; the place moves on growth. */
void **map_slot(struct arena *arena, struct map *map, struct str key) NEVER_NULL;
/* The same for a key that outlives the map, which is not copied. */
void **map_slot_borrowed(struct arena *arena, struct map *map, struct str key) NEVER_NULL;
/* Sizes the table for `count` keys at once. */
void map_reserve(struct arena *arena, struct map *map, size_t count);
