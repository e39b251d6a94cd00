/* Places a run's steps in time and in their nesting, and follows the edges that the log gives. */
#include "core/profile/schedule.h"

#include "core/profile/pauses.h"

/* In a run made of medians, a step may overlap its successor by this fraction of itself. */
enum {
	MEDIAN_OVERLAP_DIVISOR = 4
};

/* What a step's descendants cover. */
struct extent {
	msec start;
	msec end;
	msec sum; /* of their durations, for a log with no clock */
	bool any;
};

static bool
takes_part(const struct step *step)
{
	return !step->background && step->outcome != STEP_SKIPPED;
}

static msec
own_time(const struct step *step, const struct extent *inside)
{
	msec end = step_end(step);

	if (!inside->any || !msec_known(step->duration))
		return step->duration;
	if (step->group)
		return 0;
	if (!msec_known(inside->start) || !msec_known(end))
		return MAX(step->duration - inside->sum, 0);
	return step->duration - MAX(MIN(inside->end, end) - MAX(inside->start, step->start), 0);
}

static void
widen(struct extent *outer, const struct step *step, const struct extent *inside)
{
	bool own_times = msec_known(step_end(step));

	outer->any = true;
	outer->start = msec_min(outer->start, own_times ? step->start : inside->start);
	outer->end = msec_max(outer->end, own_times ? step_end(step) : inside->end);
	outer->sum += msec_known(step->duration) ? step->duration : inside->sum;
}

static void
measure_nesting(struct schedule *schedule)
{
	size_t count = schedule->run->steps.count;
	struct extent *extents = ARENA_ARRAY(schedule->scratch, struct extent, count);
	const msec *uncovered = pauses_uncovered(schedule->scratch, schedule->run);

	for (size_t i = 0; i < count; i++)
		extents[i].start = extents[i].end = MSEC_UNKNOWN;
	for (size_t i = count; i-- > 0;) {
		const struct step *step = &schedule->run->steps.items[i];

		schedule->profile->timings[i] = (struct timing){
			.slack = MSEC_UNKNOWN,
			.own = msec_known(uncovered[i]) ? uncovered[i]
		                                        : own_time(step, &extents[i]),
			.predecessor = NO_STEP,
			.leaf = !extents[i].any};
		schedule->timed[i] = takes_part(step) && msec_known(step_end(step)) &&
		                     !(step->group && msec_known(extents[i].start));
		if (takes_part(step) && step->parent != NO_STEP)
			widen(&extents[step->parent], step, &extents[i]);
	}
}

/* Of steps that end together, the last is the likeliest to have held things up. */
static int
compare_slots(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;

	if (a->scope != b->scope)
		return COMPARE(a->scope, b->scope);
	if (a->end != b->end)
		return COMPARE(a->end, b->end);
	if (a->failed != b->failed)
		return COMPARE(a->failed, b->failed);
	return a->start != b->start ? COMPARE(b->start, a->start) : COMPARE(a->step, b->step);
}

void
schedule_place_steps(struct schedule *schedule)
{
	size_t count = schedule->run->steps.count;

	schedule->timed = ARENA_ARRAY(schedule->scratch, bool, count);
	schedule->scopes = ARENA_ARRAY(schedule->scratch, int32_t, count);
	schedule->slots.items = ARENA_ARRAY(schedule->scratch, struct slot, count);
	schedule->slots.capacity = count;
	measure_nesting(schedule);
	for (size_t i = 0; i < count; i++) {
		const struct step *step = &schedule->run->steps.items[i];
		int32_t parent = step->parent;

		schedule->scopes[i] = parent == NO_STEP || schedule->timed[parent]
		                              ? parent
		                              : schedule->scopes[parent];
		if (schedule->timed[i])
			*VEC_PUSH(schedule->scratch, &schedule->slots) = (struct slot){
				(int32_t)i, schedule->scopes[i], step->start, step_end(step),
				step->outcome == STEP_FAILED && step->duration > 0};
	}
	VEC_SORT(&schedule->slots, compare_slots);
}

bool
schedule_can_follow(const struct schedule *schedule, int32_t step, int32_t earlier)
{
	const struct step *later = &schedule->run->steps.items[step];
	const struct step *first = &schedule->run->steps.items[earlier];
	msec overlap = MAX(first->resolution, schedule->run->resolution);

	if (!schedule->timed[step] || !schedule->timed[earlier] || first->start > later->start)
		return false;
	/* Steps that start together need a strict order, or they could follow each other. */
	if (first->start == later->start)
		return first->duration == 0 && (later->duration > 0 || earlier < step);
	if (schedule->hints.medians)
		overlap = MAX(overlap, first->duration / MEDIAN_OVERLAP_DIVISOR);
	return step_end(first) - later->start <= overlap && earlier != schedule->scopes[step];
}

void
schedule_follow_edges(struct schedule *schedule)
{
	const struct step *steps = schedule->run->steps.items;

	VEC_EACH(edge, &schedule->run->edges) {
		struct timing *timing = &schedule->profile->timings[edge->step];

		if (!schedule_can_follow(schedule, edge->step, edge->needs))
			continue;
		if (timing->link == LINK_NONE ||
		    step_end(&steps[edge->needs]) > step_end(&steps[timing->predecessor])) {
			timing->predecessor = edge->needs;
			timing->link = LINK_EDGE;
		}
	}
}
