#include "core/base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct map_entry {
	const char *key; /* NULL in a free entry */
	uint32_t len;
	uint32_t hash;
	void *value;
};

static uint32_t
hash_of(struct str key)
{
	return (uint32_t)XXH3_64bits(key.data, key.len);
}

static inline struct map_entry *
probe(const struct map *map, struct str key, uint32_t hash)
{
	size_t mask = map->capacity - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct map_entry *entry = &map->entries[at];

		if (!entry->key)
			return entry;
		if (entry->hash == hash && str_same((struct str){entry->key, entry->len}, key))
			return entry;
	}
}

void
map_reserve(struct arena *arena, struct map *map, size_t count)
{
	struct map old = *map;
	size_t capacity = MAX(old.capacity, 8);

	while (capacity / 4 * 3 < count)
		capacity *= 2;
	if (capacity == old.capacity)
		return;
	map->capacity = capacity;
	map->entries = ARENA_ARRAY(arena, struct map_entry, capacity);
	for (size_t i = 0; i < old.capacity; i++) {
		const struct map_entry *entry = &old.entries[i];

		if (entry->key)
			*probe(map, (struct str){entry->key, entry->len}, entry->hash) = *entry;
	}
}

void *
map_get(const struct map *map, struct str key)
{
	return map->count ? probe(map, key, hash_of(key))->value : NULL;
}

static void **
find_or_add(struct arena *arena, struct map *map, struct str key, bool copy)
{
	uint32_t hash = hash_of(key);
	struct map_entry *entry;

	map_reserve(arena, map, map->count + 1);
	entry = probe(map, key, hash);
	if (!entry->key) {
		entry->key = copy || !key.data ? arena_str(arena, key) : key.data;
		entry->len = (uint32_t)key.len;
		entry->hash = hash;
		map->count++;
	}
	return &entry->value;
}

void **
map_slot(struct arena *arena, struct map *map, struct str key)
{
	return find_or_add(arena, map, key, true);
}

void **
map_slot_borrowed(struct arena *arena, struct map *map, struct str key)
{
	return find_or_add(arena, map, key, false);
}
