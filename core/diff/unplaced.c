/* Such steps may overlap, so together they never cost more than the step around them changed. */
#include "core/diff/unplaced.h"

#include <stdlib.h>

struct mover {
	const struct change *change;
	msec delta;
};

struct unplaced {
	VEC(struct mover) movers;
};

static int
compare_sizes(const void *left, const void *right)
{
	const struct mover *a = left, *b = right;

	return llabs(a->delta) != llabs(b->delta) ? COMPARE(llabs(b->delta), llabs(a->delta))
	                                          : COMPARE(a->change, b->change);
}

static msec
movement(const struct match *match, const struct change *change)
{
	if (change->kind == CHANGE_ADDED)
		return profile_timing(match->diff->profile, change->after)->leaf
		               ? change->after->duration
		               : MSEC_UNKNOWN;
	return change->innermost && change->kind != CHANGE_SAME ? change->delta : MSEC_UNKNOWN;
}

/* The result has an entry for each step of the run. */
struct unplaced *
unplaced_find(struct match *match)
{
	const struct step *steps = match->run->steps.items;
	size_t count = match->run->steps.count;
	struct unplaced *hosts = ARENA_ARRAY(match->scratch, struct unplaced, count);

	for (size_t i = 0; i < count; i++) {
		const struct change *change = match->of_run[i];
		int32_t host = steps[i].parent;
		msec delta;

		if (!change || msec_known(steps[i].start))
			continue;
		while (host != NO_STEP && !msec_known(steps[host].start))
			host = steps[host].parent;
		delta = movement(match, change);
		if (host != NO_STEP && msec_known(delta))
			*VEC_PUSH(match->scratch, &hosts[host].movers) =
				(struct mover){change, delta};
	}
	for (size_t i = 0; i < count; i++)
		VEC_SORT(&hosts[i].movers, compare_sizes);
	return hosts;
}

msec
unplaced_book(const struct unplaced *unplaced, struct tally *tally, const struct step *host,
              msec delta)
{
	msec sign = delta > 0 ? 1 : -1, left = llabs(delta);

	VEC_EACH(mover, &unplaced[host - tally->match->run->steps.items].movers) {
		msec share = MIN(sign * mover->delta, left);

		if (share <= 0)
			continue;
		tally_book_step(tally, mover->change, sign * share);
		left -= share;
	}
	return delta - sign * left;
}
