/* Growable arrays in an arena. A zeroed vector is empty; a push may move the items. */
#pragma once

#include "core/base/arena.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

/* Appends a zeroed item and yields its address: `*VEC_PUSH(arena, &names) = name;` */
#define VEC_PUSH(arena, vec)                                                                       \
	((vec)->items = vec_make_room(arena, (vec)->items, (vec)->count, &(vec)->capacity,         \
	                              sizeof(*(vec)->items)),                                      \
	 &(vec)->items[(vec)->count++])

/* Gives a copy of a vector items of its own. */
#define VEC_DETACH(arena, vec)                                                                     \
	((vec)->items = arena_copy(arena, (vec)->items, (vec)->capacity = (vec)->count,            \
	                           sizeof(*(vec)->items)))

/* Declares `item`, a pointer to each item in turn. */
#define VEC_EACH(item, vec)                                                                        \
	for (__typeof__((vec)->items + 0) item = (vec)->items;                                     \
	     item && item < (vec)->items + (vec)->count; item++)

#define VEC_SORT(vec, compare)                                                                     \
	sort_items((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef VEC(const char *) text_list;

void *vec_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                    size_t size) NEVER_NULL;
/* qsort that accepts an empty array. It is not stable: break ties in `compare`. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
/* For sorting a text_list by its bytes. */
int compare_texts(const void *left, const void *right);
