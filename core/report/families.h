/* Rolls up the causes that are instances or repeats of one step, so that a report stays short. */
#pragma once

#include "core/diff/diff.h"

struct family {
	const char *name; /* the members' key, with "*" where they differ */
	size_t count;
	size_t added;
	msec cost;   /* of all members */
	msec before; /* sums of their durations */
	msec after;
	const struct change *largest;
	/* The members that the diff counts among its small changes. */
	size_t small_count;
	msec small_cost;
};

struct families {
	VEC(struct family *) list;
	struct family **of_change; /* for each of the diff's changes; NULL if it stands alone */
};

struct families families_find(struct arena *arena, const struct diff *diff);
