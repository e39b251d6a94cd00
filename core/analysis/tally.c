#include "core/analysis/tally.h"

#include <stdlib.h>

enum {
	MOST_NAMED_CAUSES = 20,
	/* A cause is named if it is this fraction of the largest, */
	LARGEST_DIVISOR = 25,
	/* and a second or, in a short run, this fraction of the whole. */
	WHOLE_DIVISOR = 50,
};

static enum cause_kind
kind_of(const struct change *change, msec delta)
{
	if (!change->before || change->before->outcome == STEP_SKIPPED)
		return msec_known(change->delta) && delta == change->delta
		               ? (delta > 0 ? CAUSE_SLOWER : CAUSE_FASTER)
		               : CAUSE_ADDED;
	if (change->kind == CHANGE_REMOVED)
		return CAUSE_REMOVED;
	if (delta > 0 && change->after->attempts > MAX(change->before->attempts, 1))
		return CAUSE_RETRIED;
	return delta > 0 ? CAUSE_SLOWER : CAUSE_FASTER;
}

struct cause *
tally_book(struct tally *tally, enum cause_kind kind, enum cause_scope scope, msec delta)
{
	struct cause *entry = VEC_PUSH(tally->match->scratch, &tally->entries);

	*entry = (struct cause){.kind = kind, .scope = scope, .delta = delta};
	tally->total += delta;
	return entry;
}

struct cause *
tally_book_step(struct tally *tally, const struct change *change, msec delta)
{
	struct cause *entry = tally_book(tally, kind_of(change, delta), SCOPE_STEP, delta);

	entry->key = change->key;
	entry->change = change;
	entry->count = 1;
	return entry;
}

void
account_for_steps(struct tally *tally)
{
	VEC_EACH(change, &tally->match->diff->changes) {
		if (change->innermost && change->delta != 0)
			tally_book_step(tally, change, change->delta);
	}
}

static int
compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	if (llabs(a->delta) != llabs(b->delta))
		return COMPARE(llabs(b->delta), llabs(a->delta));
	if (a->scope != b->scope)
		return COMPARE(a->scope, b->scope);
	return a->key && b->key ? strcmp(a->key, b->key) : COMPARE(a->kind, b->kind);
}

/* A change that rounding alone could give is not worth a name. */
static bool
is_rounding(const struct cause *entry)
{
	const struct change *change = entry->change;

	return change && change->before && change->after &&
	       llabs(entry->delta) <= MAX(change->before->resolution, change->after->resolution);
}

static void
keep(struct match *match, struct cause cause)
{
	if (cause.delta != 0)
		*VEC_PUSH(match->arena, &match->diff->causes) = cause;
}

void
tally_close(struct tally *tally)
{
	struct match *match = tally->match;
	struct diff *diff = match->diff;
	struct cause small = {.scope = SCOPE_SMALL};
	struct cause rest = {.kind = CAUSE_UNEXPLAINED,
	                     .scope = SCOPE_REMAINDER,
	                     .delta = diff->delta - tally->total};
	msec least = MIN(SECOND, MAX(diff->before, diff->after) / WHOLE_DIVISOR);

	VEC_SORT(&tally->entries, compare_causes);
	if (tally->entries.count > 0)
		least = MAX(least, llabs(tally->entries.items[0].delta) / LARGEST_DIVISOR);
	VEC_EACH(entry, &tally->entries) {
		if (llabs(entry->delta) >= least && !is_rounding(entry) &&
		    (diff->causes.count < MOST_NAMED_CAUSES || entry->scope != SCOPE_STEP)) {
			keep(match, *entry);
		} else if (entry->scope == SCOPE_STEP) {
			small.delta += entry->delta;
			small.count += entry->delta != 0;
		} else {
			rest.delta += entry->delta;
		}
	}
	if (small.count > 0 && llabs(rest.delta) < least) {
		small.delta += rest.delta;
		rest.delta = 0;
	}
	small.kind = llabs(small.delta) < least ? CAUSE_UNEXPLAINED
	             : small.delta > 0          ? CAUSE_SLOWER
	                                        : CAUSE_FASTER;
	keep(match, small);
	keep(match, rest);
	VEC_SORT(&diff->causes, compare_causes);
}
