#include "core/base/vec.h"

#include <stdlib.h>

void *
vec_make_room(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
	if (count >= *capacity) {
		void *old = items;

		*capacity = MAX(count * 2, 4);
		items = arena_alloc(arena, *capacity, size);
		if (count)
			memcpy(items, old, count * size);
	}
	memset((char *)items + count * size, 0, size);
	return items;
}

void
sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

int
compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}
