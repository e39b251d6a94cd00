/*
 * Slack: how much later each step could have ended without making the run longer.
 *
 * Steps are taken from the last to end to the first. Where the log has no edges for a step, any
 * sibling that began after it might have needed it, so its slack is the least that it can be.
 */
#include "core/profile/schedule.h"

/* The steps that need each step, as linked lists through the run's edges. */
struct dependants {
	int32_t *first; /* for each step: an index into the edges, plus one */
	int32_t *next;  /* for each edge: the same */
	bool *has_edges;
};

struct pass {
	struct schedule *schedule;
	struct dependants dependants;
	/* These two are indexed by scope plus one, so that the run is the first. */
	msec *last_end;
	msec *next_start;    /* the latest time by which some later step of the scope must begin */
	msec *latest_starts; /* for each step; unknown until it has had its turn */
	msec *deadlines;     /* for each step, from those that it is the predecessor of */
};

static struct dependants
list_dependants(const struct schedule *schedule)
{
	const struct run *run = schedule->run;
	struct dependants lists = {ARENA_ARRAY(schedule->scratch, int32_t, run->steps.count),
	                           ARENA_ARRAY(schedule->scratch, int32_t, run->edges.count),
	                           ARENA_ARRAY(schedule->scratch, bool, run->steps.count)};

	for (size_t i = 0; i < run->edges.count; i++) {
		const struct edge *edge = &run->edges.items[i];

		lists.next[i] = lists.first[edge->needs];
		lists.first[edge->needs] = (int32_t)i + 1;
		lists.has_edges[edge->needs] = lists.has_edges[edge->step] = true;
	}
	return lists;
}

static void
settle(struct pass *pass, const struct slot *slot)
{
	const struct run *run = pass->schedule->run;
	struct timing *timings = pass->schedule->profile->timings, *timing = &timings[slot->step];
	msec deadline = pass->last_end[slot->scope + 1];

	if (slot->scope != NO_STEP)
		deadline += msec_max(timings[slot->scope].slack, 0);
	deadline = msec_min(deadline, pass->deadlines[slot->step]);
	for (int32_t at = pass->dependants.first[slot->step]; at;
	     at = pass->dependants.next[at - 1])
		deadline = msec_min(deadline, pass->latest_starts[run->edges.items[at - 1].step]);
	timing->slack_inferred = !pass->dependants.has_edges[slot->step];
	if (timing->slack_inferred)
		deadline = msec_min(deadline, pass->next_start[slot->scope + 1]);
	timing->slack = timing->critical ? 0 : MAX(deadline - slot->end, 0);
	pass->latest_starts[slot->step] = slot->start + timing->slack;
	if (timing->link != LINK_NONE)
		pass->deadlines[timing->predecessor] = msec_min(
			pass->deadlines[timing->predecessor], pass->latest_starts[slot->step]);
}

static int
compare_last_start_first(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;

	return a->start != b->start ? COMPARE(b->start, a->start) : COMPARE(b->end, a->end);
}

/* Steps that took no time go before those that they may follow, and parents before children. */
static int
compare_last_end_first(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;
	bool a_instant = a->start == a->end, b_instant = b->start == b->end;

	if (a->end != b->end)
		return COMPARE(b->end, a->end);
	return a_instant != b_instant ? COMPARE(b_instant, a_instant) : COMPARE(a->step, b->step);
}

static msec *
unknown_times(struct arena *arena, size_t count)
{
	msec *times = ARENA_ARRAY(arena, msec, count);

	for (size_t i = 0; i < count; i++)
		times[i] = MSEC_UNKNOWN;
	return times;
}

static struct slot *
sorted_slots(const struct schedule *schedule, int (*compare)(const void *, const void *))
{
	struct slot *slots = arena_copy(schedule->scratch, schedule->slots.items,
	                                schedule->slots.count, sizeof(*slots));

	sort_items(slots, schedule->slots.count, sizeof(*slots), compare);
	return slots;
}

void
schedule_find_slack(struct schedule *schedule)
{
	size_t steps = schedule->run->steps.count, count = schedule->slots.count, started = 0;
	const struct slot *by_start = sorted_slots(schedule, compare_last_start_first);
	const struct slot *by_end = sorted_slots(schedule, compare_last_end_first);
	struct pass pass = {schedule,
	                    list_dependants(schedule),
	                    unknown_times(schedule->scratch, steps + 1),
	                    unknown_times(schedule->scratch, steps + 1),
	                    unknown_times(schedule->scratch, steps),
	                    unknown_times(schedule->scratch, steps)};

	VEC_EACH(slot, &schedule->slots)
		pass.last_end[slot->scope + 1] = slot->end;
	for (size_t i = 0; i < count; i++) {
		for (; started < count && by_start[started].start >= by_end[i].end; started++) {
			msec *next = &pass.next_start[by_start[started].scope + 1];

			*next = msec_min(*next, pass.latest_starts[by_start[started].step]);
		}
		settle(&pass, &by_end[i]);
	}
}
