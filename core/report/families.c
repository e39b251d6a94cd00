#include "core/report/families.h"

#include <stdlib.h>

#include "core/diff/family.h"

enum {
	FEWEST_MEMBERS = 3,
	/* A family is worth a row if it costs this fraction of the largest cause. */
	LARGEST_DIVISOR = 4,
};

static void
join(struct family *family, const struct change *change, bool named)
{
	family->count++;
	family->added += !change->before;
	family->cost += change->cost;
	family->before += change->before ? msec_max(change->before->duration, 0) : 0;
	family->after += change->after ? msec_max(change->after->duration, 0) : 0;
	family->small_count += !named;
	family->small_cost += named ? 0 : change->cost;
	if (!family->largest || llabs(change->cost) > llabs(family->largest->cost))
		family->largest = change;
}

/* A step with a story of its own keeps its row, and a parent's duration is not its own. */
static bool
can_join(const struct diff *diff, const struct change *change, const struct cause *cause)
{
	const struct step *after = change->after;

	if (change->cost == 0 ||
	    (cause && (cause->notes.count > 0 || cause->kind == CAUSE_RETRIED)))
		return false;
	return !after || (after->outcome == STEP_OK && profile_timing(diff->profile, after)->leaf);
}

/* One member that has most of the cost is the finding, and its family would hide it. */
static bool
is_worth_a_row(const struct diff *diff, const struct family *family)
{
	msec size = llabs(family->cost);

	return family->count >= FEWEST_MEMBERS && llabs(family->largest->cost) * 3 < size * 2 &&
	       size >= MAX(SECOND, llabs(diff->causes.items[0].delta) / LARGEST_DIVISOR);
}

struct families
families_find(struct arena *arena, const struct diff *diff)
{
	size_t count = diff->changes.count;
	struct families families = {.of_change = ARENA_ARRAY(arena, struct family *, count)};
	const struct cause **causes = ARENA_ARRAY(arena, const struct cause *, count);
	struct map by_name = {0};

	VEC_EACH(cause, &diff->causes) {
		if (cause->scope == SCOPE_STEP)
			causes[cause->change - diff->changes.items] = cause;
	}
	for (size_t i = 0; i < count && diff->causes.count > 0; i++) {
		const struct change *change = &diff->changes.items[i];
		const char *name;
		void **slot;

		if (!can_join(diff, change, causes[i]))
			continue;
		name = family_pattern(arena, change->key);
		slot = map_slot_borrowed(arena, &by_name, str_of(name));
		if (!*slot)
			*slot = arena_copy(arena, &(struct family){name}, 1, sizeof(struct family));
		families.of_change[i] = *slot;
		join(*slot, change, causes[i] != NULL);
	}
	for (size_t i = 0; i < count; i++) {
		struct family *family = families.of_change[i];

		if (family && !is_worth_a_row(diff, family))
			families.of_change[i] = NULL;
		else if (family && family->largest == &diff->changes.items[i])
			*VEC_PUSH(arena, &families.list) = family;
	}
	return families;
}
