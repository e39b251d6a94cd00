/*
 * The critical path: the chain of steps that set the length of a run.
 *
 * It is found backwards from the step that ended last. A step with children is entered at the last
 * of them to end and left at the first that has no predecessor.
 */
#include <stdlib.h>

#include "core/profile/schedule.h"

enum {
	/* How many tied steps are looked at, which keeps the work linear. */
	MOST_TIES = 32,
};

static msec
tie_window(const struct schedule *schedule)
{
	return MAX(schedule->run->resolution, REACTION_MS);
}

/* How many slots come no later than `time` in `scope`, those of earlier scopes included. */
static size_t
slots_until(const struct schedule *schedule, int32_t scope, msec time)
{
	size_t low = 0, high = schedule->slots.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct slot *slot = &schedule->slots.items[middle];

		if (slot->scope < scope || (slot->scope == scope && slot->end <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The slot at `position` if there is one and it is in `scope`. */
static const struct slot *
slot_in(const struct schedule *schedule, int32_t scope, size_t position)
{
	const struct slot *slots = schedule->slots.items;

	return position < schedule->slots.count && slots[position].scope == scope ? &slots[position]
	                                                                          : NULL;
}

/* How late the thing was that came next: the successor's start, or else the end of the scope. */
static msec
lateness_to_explain(const struct schedule *schedule, int32_t scope, int32_t successor)
{
	const struct path_hints *hints = &schedule->hints;

	if (!hints->lateness)
		return MSEC_UNKNOWN;
	if (successor != NO_STEP)
		return hints->lateness[successor].start;
	return scope == NO_STEP ? hints->run_lateness : hints->lateness[scope].end;
}

/* Of the steps that ended with `last`, what came next most likely needed one that moved with it. */
static int32_t
break_tie(const struct schedule *schedule, const struct slot *last, int32_t successor)
{
	const struct lateness *lateness = schedule->hints.lateness;
	msec late = lateness_to_explain(schedule, last->scope, successor);
	size_t position = (size_t)(last - schedule->slots.items);
	int32_t best = last->step;

	for (size_t back = 1; msec_known(late) && !last->failed && back <= MOST_TIES; back++) {
		const struct slot *slot = slot_in(schedule, last->scope, position - back);

		if (!slot || last->end - slot->end > tie_window(schedule))
			break;
		if (llabs(lateness[slot->step].end - late) + tie_window(schedule) <
		            llabs(lateness[best].end - late) &&
		    (successor == NO_STEP || schedule_can_follow(schedule, successor, slot->step)))
			best = slot->step;
	}
	return best;
}

/* The sibling whose end is nearest to the start of `slot`, or NULL. */
static const struct slot *
nearest_end(const struct schedule *schedule, const struct slot *slot)
{
	size_t until = slots_until(schedule, slot->scope, slot->start);
	const struct slot *before = slot_in(schedule, slot->scope, until - 1);
	const struct slot *after = slot_in(schedule, slot->scope, until);

	/* A step that took no time is among those that ended at its start. */
	if (before && !schedule_can_follow(schedule, slot->step, before->step))
		before = slot_in(schedule, slot->scope, (size_t)(slot - schedule->slots.items) - 1);
	if (after)
		after = slot_in(schedule, slot->scope,
		                slots_until(schedule, slot->scope, after->end) - 1);
	/* Rounding can push the end of the true predecessor a little past the start. */
	if (after && schedule_can_follow(schedule, slot->step, after->step) &&
	    (!before || after->end - slot->start < slot->start - before->end))
		return after;
	return before;
}

static void
infer_predecessor(struct schedule *schedule, const struct slot *slot)
{
	struct timing *timing = &schedule->profile->timings[slot->step];
	msec window = tie_window(schedule);
	const struct slot *nearest;

	if (timing->link != LINK_NONE &&
	    slot->start - step_end(&schedule->run->steps.items[timing->predecessor]) <= window)
		return;
	nearest = nearest_end(schedule, slot);
	/* A step that starts long after its dependency, as another ends, took that one's worker. */
	if (!nearest || (timing->link != LINK_NONE && slot->start - nearest->end > window))
		return;
	timing->predecessor = break_tie(schedule, nearest, slot->step);
	timing->link = LINK_INFERRED;
}

/* In the order of the steps, which reads a large run from memory in one sweep. */
static void
infer_predecessors(struct schedule *schedule)
{
	uint32_t *positions = ARENA_ARRAY(schedule->scratch, uint32_t, schedule->run->steps.count);

	for (uint32_t i = 0; i < schedule->slots.count; i++)
		positions[schedule->slots.items[i].step] = i;
	for (size_t i = 0; i < schedule->run->steps.count; i++) {
		if (schedule->timed[i])
			infer_predecessor(schedule, &schedule->slots.items[positions[i]]);
	}
}

/* Steps that a failure cancelled end after it, but it is the failure that ended their scope. */
static const struct slot *
skip_victims(const struct schedule *schedule, const struct slot *last)
{
	const struct step *steps = schedule->run->steps.items;
	size_t position = (size_t)(last - schedule->slots.items);
	const struct slot *slot = last;

	while (slot && steps[slot->step].outcome == STEP_CANCELLED)
		slot = slot_in(schedule, last->scope, --position);
	return slot && slot->failed ? slot : last;
}

static int32_t
last_child(const struct schedule *schedule, int32_t scope)
{
	const struct slot *last =
		slot_in(schedule, scope, slots_until(schedule, scope, INT64_MAX) - 1);

	return last ? break_tie(schedule, skip_victims(schedule, last), NO_STEP) : NO_STEP;
}

struct path_walk {
	struct schedule *schedule;
	msec time; /* the path is known from here on */
	bool *entered;
};

static void
add_leg(struct path_walk *walk, int32_t step, msec from, msec to)
{
	to = MIN(to, walk->time);
	walk->time = MIN(from, to);
	*VEC_PUSH(walk->schedule->arena, &walk->schedule->profile->legs) =
		(struct leg){step, walk->time, to};
}

/* Goes in at the end of `step`, down to the start of its innermost last child; returns that. */
static int32_t
descend(struct path_walk *walk, int32_t step)
{
	const struct step *steps = walk->schedule->run->steps.items;

	for (;;) {
		int32_t child = last_child(walk->schedule, step);

		walk->entered[step] = true;
		if (child == NO_STEP || walk->entered[child]) {
			add_leg(walk, step, steps[step].start, step_end(&steps[step]));
			return step;
		}
		add_leg(walk, step, step_end(&steps[child]), step_end(&steps[step]));
		step = child;
	}
}

/* Goes out through the starts of the parents of `step` until one has a predecessor. */
static int32_t
ascend(struct path_walk *walk, int32_t step)
{
	struct schedule *schedule = walk->schedule;
	const struct step *steps = schedule->run->steps.items;

	for (;;) {
		const struct timing *timing = &schedule->profile->timings[step];
		int32_t scope = schedule->scopes[step];
		bool filled = scope != NO_STEP && steps[scope].continuous;
		msec until = filled ? walk->time - msec_max(steps[step].wait, 0) : walk->time;

		if (timing->link != LINK_NONE && !walk->entered[timing->predecessor]) {
			schedule->profile->path_inferred |= timing->link == LINK_INFERRED;
			if (filled && step_end(&steps[timing->predecessor]) < until)
				add_leg(walk, scope, step_end(&steps[timing->predecessor]), until);
			return timing->predecessor;
		}
		if (scope == NO_STEP)
			return NO_STEP;
		step = scope;
		walk->entered[step] = true;
		add_leg(walk, step, steps[step].start, MAX(until, 0));
	}
}

static void
mark_critical(struct schedule *schedule, int32_t step)
{
	struct profile *profile = schedule->profile;

	if (step == NO_STEP || profile->timings[step].critical)
		return;
	profile->timings[step].critical = true;
	mark_critical(schedule, schedule->run->steps.items[step].parent);
	if (schedule->timed[step])
		*VEC_PUSH(schedule->arena, &profile->critical_path) = step;
}

static int
compare_gaps(const void *left, const void *right)
{
	const struct leg *a = left, *b = right;

	return a->to - a->from != b->to - b->from ? COMPARE(b->to - b->from, a->to - a->from)
	                                          : COMPARE(a->from, b->from);
}

static void
list_path(struct schedule *schedule)
{
	struct profile *profile = schedule->profile;
	struct leg *legs = profile->legs.items;
	size_t count = profile->legs.count;

	for (size_t i = 0; i < count / 2; i++) {
		struct leg swapped = legs[i];

		legs[i] = legs[count - 1 - i];
		legs[count - 1 - i] = swapped;
	}
	for (size_t i = 0; i < count; i++) {
		mark_critical(schedule, legs[i].step);
		if (i > 0 && legs[i].from - legs[i - 1].to > tie_window(schedule))
			*VEC_PUSH(schedule->arena, &profile->gaps) =
				(struct leg){legs[i].step, legs[i - 1].to, legs[i].from};
	}
	VEC_SORT(&profile->gaps, compare_gaps);
}

void
schedule_find_path(struct schedule *schedule)
{
	const struct run *run = schedule->run;
	struct path_walk walk = {schedule, msec_known(run->duration) ? run->duration : INT64_MAX,
	                         ARENA_ARRAY(schedule->scratch, bool, run->steps.count)};

	infer_predecessors(schedule);
	for (int32_t step = last_child(schedule, NO_STEP); step != NO_STEP;)
		step = ascend(&walk, descend(&walk, step));
	list_path(schedule);
}
