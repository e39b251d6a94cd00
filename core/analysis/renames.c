/*
 * A step that went and one that came are likely the same if they took about as long and their keys
 * begin or end alike. Sorting brings such keys together, so only neighbours are compared.
 */
#include <stdlib.h>

#include "core/analysis/evidence.h"

typedef VEC(struct change *) candidate_list;

static size_t
shared_prefix(struct str a, struct str b)
{
	size_t len = 0;

	while (len < a.len && len < b.len && a.data[len] == b.data[len])
		len++;
	return len;
}

static size_t
shared_suffix(struct str a, struct str b)
{
	size_t len = 0;

	while (len < a.len && len < b.len && a.data[a.len - 1 - len] == b.data[b.len - 1 - len])
		len++;
	return len;
}

static int
compare_forwards(const void *left, const void *right)
{
	return strcmp((*(struct change *const *)left)->key, (*(struct change *const *)right)->key);
}

static int
compare_backwards(const void *left, const void *right)
{
	struct str a = str_of((*(struct change *const *)left)->key);
	struct str b = str_of((*(struct change *const *)right)->key);
	size_t shared = shared_suffix(a, b);

	if (shared == a.len || shared == b.len)
		return COMPARE(a.len, b.len);
	return COMPARE(a.data[a.len - 1 - shared], b.data[b.len - 1 - shared]);
}

static bool
look_alike(const struct step *gone, const struct step *come)
{
	struct str a = str_of(gone->key), b = str_of(come->key);
	size_t shared = shared_prefix(a, b) + shared_suffix(a, b);

	return shared * 3 >= MIN(a.len, b.len) * 2 &&
	       llabs(gone->duration - come->duration) <=
	               MAX(gone->duration / 4, MAX(gone->resolution, come->resolution));
}

static void
pair_neighbours(candidate_list *candidates)
{
	for (size_t i = 1; i < candidates->count; i++) {
		struct change *a = candidates->items[i - 1], *b = candidates->items[i];

		if (a->renamed || b->renamed || a->kind == b->kind)
			continue;
		if (a->before ? look_alike(a->before, b->after) : look_alike(b->before, a->after)) {
			a->renamed = b;
			b->renamed = a;
		}
	}
}

void
evidence_find_renames(struct match *match)
{
	struct diff *diff = match->diff;
	candidate_list candidates = {0};

	/* After a failure, steps are missing for another reason. */
	if (match->run->outcome != RUN_OK || match->usual->outcome != RUN_OK)
		return;
	VEC_EACH(change, &diff->changes) {
		const struct step *step = change->after ? change->after : change->before;

		if ((change->kind == CHANGE_ADDED || !change->after) && step->duration > 0 &&
		    !step->group)
			*VEC_PUSH(match->scratch, &candidates) = change;
	}
	VEC_SORT(&candidates, compare_backwards);
	pair_neighbours(&candidates);
	VEC_SORT(&candidates, compare_forwards);
	pair_neighbours(&candidates);
	VEC_EACH(change, &candidates) {
		if ((*change)->renamed && (*change)->after)
			*VEC_PUSH(match->arena, &diff->renames) = *change;
	}
}
