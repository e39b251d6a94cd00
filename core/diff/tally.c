#include "core/diff/tally.h"

#include <stdlib.h>

enum {
	/* Past this many, causes are named only until the rest is half of the largest. */
	PLENTY_OF_CAUSES = 20,
	MOST_CAUSES = 200,
	/* A cause is named if it is a second or, in a short run, this fraction of the whole, */
	WHOLE_DIVISOR = 50,
	/* and this fraction of the largest, */
	LARGEST_DIVISOR = 25,
	/* or this one if it is within the usual noise of its step. */
	NOISE_DIVISOR = 8,
};

static enum cause_kind
kind_of(const struct change *change, msec delta)
{
	if ((change->after ? change->after : change->before)->manual)
		return CAUSE_QUEUED;
	/* A step that few runs have adds all of its time to the wall time, and not just its change.
	 */
	if (!change->before || (change->before->outcome == STEP_SKIPPED && delta != change->delta))
		return CAUSE_ADDED;
	if (!change->after || change->kind == CHANGE_REMOVED)
		return CAUSE_REMOVED;
	if (delta > 0 && change->after->attempts > MAX(change->before->attempts, 1))
		return CAUSE_RETRIED;
	return delta > 0 ? CAUSE_SLOWER : CAUSE_FASTER;
}

struct cause *
tally_book(struct tally *tally, enum cause_kind kind, enum cause_scope scope, msec delta)
{
	struct cause *entry = VEC_PUSH(tally->match->scratch, &tally->entries);

	*entry = (struct cause){.kind = kind,
	                        .scope = scope,
	                        .delta = delta,
	                        .before = MSEC_UNKNOWN,
	                        .after = MSEC_UNKNOWN};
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
	entry->before = change->before ? change->before->duration : MSEC_UNKNOWN;
	entry->after = change->after ? change->after->duration : MSEC_UNKNOWN;
	return entry;
}

void
account_for_steps(struct tally *tally)
{
	VEC_EACH(change, &tally->match->diff->changes) {
		struct cause *entry;

		if (!change->innermost || change->own_after == change->own_before)
			continue;
		entry = tally_book_step(tally, change, change->own_after - change->own_before);
		entry->before = change->own_before;
		entry->after = change->own_after;
	}
}

void
account_for_stages(struct tally *tally)
{
	const struct match *match = tally->match;
	msec *inside = ARENA_ARRAY(match->scratch, msec, match->run->steps.count);

	for (size_t i = match->run->steps.count; i-- > 0;) {
		const struct step *step = &match->run->steps.items[i];
		const struct change *change = match->of_run[i];
		msec delta = inside[i];

		if (change && !step->group && msec_known(change->delta))
			delta = change->delta;
		if (change && delta != inside[i])
			tally_book_step(tally, change, delta - inside[i]);
		if (step->parent != NO_STEP)
			inside[step->parent] += delta;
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

static bool
deserves_name(const struct tally *tally, const struct cause *entry, msec least)
{
	const struct change *change = entry->change;
	msec size = llabs(entry->delta), rounding;

	if (size < least)
		return false;
	if (!change || !change->before || !change->after)
		return true;
	/* A parent's own time lies between four readings of the clock, and not two. */
	rounding = MAX(change->before->resolution, change->after->resolution) *
	           (change->innermost ? 1 : 2);
	return size > rounding && (change->kind != CHANGE_SAME || entry->kind == CAUSE_QUEUED ||
	                           size >= llabs(tally->entries.items[0].delta) / NOISE_DIVISOR);
}

/* Puts the entries of at least `least` first, in order. The others are only summed. */
static void
rank_entries(struct tally *tally, msec least)
{
	size_t count = 0;

	VEC_EACH(entry, &tally->entries) {
		struct cause large = *entry;

		if (llabs(large.delta) >= least) {
			*entry = tally->entries.items[count];
			tally->entries.items[count++] = large;
		}
	}
	sort_items(tally->entries.items, count, sizeof(struct cause), compare_causes);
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
	struct cause small = {.scope = SCOPE_SMALL, .before = MSEC_UNKNOWN, .after = MSEC_UNKNOWN};
	struct cause rest = small;
	msec largest = 0, unnamed = diff->delta, least;

	VEC_EACH(entry, &tally->entries)
		largest = MAX(largest, llabs(entry->delta));
	least = MAX(MIN(SECOND, MAX(diff->before, diff->after) / WHOLE_DIVISOR),
	            largest / LARGEST_DIVISOR);
	rank_entries(tally, least);
	VEC_EACH(entry, &tally->entries) {
		size_t room = llabs(unnamed) > largest / 2 ? MOST_CAUSES : PLENTY_OF_CAUSES;

		if (entry->scope == SCOPE_STEP)
			diff->changes.items[entry->change - diff->changes.items].cost =
				entry->delta;
		if (deserves_name(tally, entry, least) &&
		    (diff->causes.count < room || entry->scope != SCOPE_STEP)) {
			keep(match, *entry);
			unnamed -= entry->delta;
		} else if (entry->scope == SCOPE_STEP) {
			diff->changes.items[entry->change - diff->changes.items].absorbed =
				entry->absorbed > entry->delta;
			small.delta += entry->delta;
			small.count += entry->delta != 0;
		}
	}
	if (small.count > 0 && llabs(unnamed - small.delta) < least)
		small.delta = unnamed;
	small.kind = llabs(small.delta) < least ? CAUSE_UNEXPLAINED
	             : small.delta > 0          ? CAUSE_SLOWER
	                                        : CAUSE_FASTER;
	rest.kind = CAUSE_UNEXPLAINED;
	rest.scope = SCOPE_REMAINDER;
	rest.delta = unnamed - small.delta;
	keep(match, small);
	keep(match, rest);
	VEC_SORT(&diff->causes, compare_causes);
}
