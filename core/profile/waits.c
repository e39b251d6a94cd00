/* Victim or culprit: finds who held the lock while a step waited for it. */
#include "core/profile/schedule.h"

/* One step's turn with a lock. */
struct turn {
	const char *lock;
	int32_t step;
	msec start;
	msec end;
};

typedef VEC(struct turn) turn_list;

/* The turns at one lock so far. */
struct queue {
	const struct turn *turns;
	size_t count;
	/* Each was longer than all that came after it, so the first in a span is its longest. */
	turn_list records;
	int32_t last_worker; /* the latest holder that is no background step */
};

static int
compare_turns(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;
	int order = strcmp(a->lock, b->lock);

	if (order != 0)
		return order;
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->step, b->step);
}

static size_t
count_started_before(const struct turn *turns, size_t count, msec time)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (turns[middle].start < time)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static void
consider_holder(struct wait *wait, const struct turn *turn, msec from, msec to)
{
	msec held = MIN(turn->end, to) - MAX(turn->start, from);

	if (held > msec_max(wait->held, 0)) {
		wait->held = held;
		wait->blocker = turn->step;
	}
}

static void
find_holder(const struct queue *queue, const struct step *waiter, struct wait *wait)
{
	msec from = waiter->start - waiter->wait;
	size_t earlier = count_started_before(queue->turns, queue->count, from);
	size_t record = count_started_before(queue->records.items, queue->records.count, from);

	if (earlier > 0)
		consider_holder(wait, &queue->turns[earlier - 1], from, waiter->start);
	if (record < queue->records.count)
		consider_holder(wait, &queue->records.items[record], from, waiter->start);
}

static void
follow_holder(struct schedule *schedule, int32_t waiter, int32_t holder)
{
	const struct step *steps = schedule->run->steps.items;
	struct timing *timing = &schedule->profile->timings[waiter];

	if (holder == NO_STEP || !schedule_can_follow(schedule, waiter, holder) ||
	    step_end(&steps[holder]) < steps[waiter].start - steps[waiter].wait)
		return;
	if (timing->link == LINK_NONE ||
	    step_end(&steps[holder]) > step_end(&steps[timing->predecessor])) {
		timing->predecessor = holder;
		timing->link = LINK_LOCK;
	}
}

static void
take_turn(struct schedule *schedule, struct queue *queue, struct wait *waits)
{
	const struct turn *turn = &queue->turns[queue->count];
	const struct step *step = &schedule->run->steps.items[turn->step];
	turn_list *records = &queue->records;

	if (step->wait > 0) {
		find_holder(queue, step, &waits[turn->step]);
		follow_holder(schedule, turn->step, queue->last_worker);
	}
	while (records->count > 0 &&
	       records->items[records->count - 1].end - records->items[records->count - 1].start <=
	               step->duration)
		records->count--;
	*VEC_PUSH(schedule->scratch, records) = *turn;
	if (schedule->timed[turn->step])
		queue->last_worker = turn->step;
	queue->count++;
}

static void
replay_locks(struct schedule *schedule, struct wait *waits)
{
	turn_list turns = {0};
	struct queue queue = {0};

	for (size_t i = 0; i < schedule->run->steps.count; i++) {
		const struct step *step = &schedule->run->steps.items[i];

		if (step->lock && msec_known(step_end(step)))
			*VEC_PUSH(schedule->scratch, &turns) =
				(struct turn){step->lock, (int32_t)i, step->start, step_end(step)};
	}
	VEC_SORT(&turns, compare_turns);
	VEC_EACH(turn, &turns) {
		if (!queue.turns || strcmp(queue.turns->lock, turn->lock) != 0)
			queue = (struct queue){.turns = turn, .last_worker = NO_STEP};
		take_turn(schedule, &queue, waits);
	}
}

static int
compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->step, b->step);
}

void
schedule_explain_waits(struct schedule *schedule)
{
	const struct run *run = schedule->run;
	struct profile *profile = schedule->profile;
	struct wait *waits = ARENA_ARRAY(schedule->scratch, struct wait, run->steps.count);

	for (size_t i = 0; i < run->steps.count; i++)
		waits[i] = (struct wait){.step = (int32_t)i,
		                         .blocker = profile->timings[i].predecessor,
		                         .time = run->steps.items[i].wait,
		                         .held = MSEC_UNKNOWN};
	VEC_EACH(edge, &run->edges) {
		/* A step that is still waiting has no start, and so no predecessor. */
		if (waits[edge->step].blocker == NO_STEP && edge->step != edge->needs &&
		    run->steps.items[edge->needs].outcome == STEP_UNFINISHED)
			waits[edge->step].blocker = edge->needs;
	}
	replay_locks(schedule, waits);
	for (size_t i = 0; i < run->steps.count; i++) {
		if (waits[i].time > 0 && !run->steps.items[i].background)
			*VEC_PUSH(schedule->arena, &profile->waits) = waits[i];
	}
	VEC_SORT(&profile->waits, compare_waits);
}
