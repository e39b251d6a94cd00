/* Time with no name: the stretches of a run in which no step works or waits. */
#include "core/profile/schedule.h"

enum {
	TELLING_DIVISOR = 10
};

static int
compare_starts(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->step, b->step);
}

static int
compare_blanks(const void *left, const void *right)
{
	const struct blank *a = left, *b = right;

	return a->to - a->from != b->to - b->from ? COMPARE(b->to - b->from, a->to - a->from)
	                                          : COMPARE(a->from, b->from);
}

static void
add_blank(struct schedule *schedule, struct blank blank)
{
	blank.to = MIN(blank.to, schedule->run->duration);
	if (blank.to <= blank.from)
		return;
	schedule->profile->unnamed += blank.to - blank.from;
	*VEC_PUSH(schedule->arena, &schedule->profile->blanks) = blank;
}

void
schedule_find_blanks(struct schedule *schedule)
{
	const struct run *run = schedule->run;
	size_t count = schedule->slots.count;
	struct slot *slots =
		arena_copy(schedule->scratch, schedule->slots.items, count, sizeof(*slots));
	struct blank open = {0, run->duration, NO_STEP, NO_STEP};

	if (!msec_known(run->duration) || (count == 0 && run->steps.count > 0))
		return;
	schedule->profile->unnamed = 0;
	for (size_t i = 0; i < count; i++)
		slots[i].start -= msec_max(run->steps.items[slots[i].step].wait, 0);
	sort_items(slots, count, sizeof(*slots), compare_starts);
	for (const struct slot *slot = slots; slot < slots + count; slot++) {
		add_blank(schedule, (struct blank){open.from, slot->start, open.after, slot->step});
		if (slot->end >= open.from) {
			open.from = slot->end;
			open.after = slot->step;
		}
	}
	add_blank(schedule, open);
	VEC_SORT(&schedule->profile->blanks, compare_blanks);
}

bool
profile_lacks_names(const struct profile *profile)
{
	const struct run *run = profile->run;

	return profile->blanks.count > 0 && run->steps.count > 0 &&
	       profile->unnamed > run->duration / TELLING_DIVISOR &&
	       profile->unnamed > MAX(run->resolution, REACTION_MS);
}

uint32_t
blank_line(const struct run *run, const struct blank *blank)
{
	const struct step *last = blank->after == NO_STEP ? NULL : &run->steps.items[blank->after];

	if (!last)
		return run->sources.count == 0 ? run->first_line : 0;
	return last->end_line ? last->end_line : last->line;
}
