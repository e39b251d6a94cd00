/*
 * A resource's own events time its step. The events of the stack behind it only stand in for lost
 * ones: a group completes an empty stack in a second, and then spends minutes updating it.
 */
#include "parsers/formats/heat/steps.h"

/* One step in the making. */
struct heat_work {
	struct span *span;
	struct heat_place *place;
	struct heat_work *next;           /* a later step with the same key */
	const struct heat_event *start;   /* of the resource's latest attempt */
	const struct heat_event *end;     /* of that attempt */
	const struct heat_event *failure; /* of the attempt before it, until that has its note */
	msec failed_after;
	const struct heat_event *stack_start; /* the first */
	const struct heat_event *stack_end;   /* NULL while the stack is at work */
	enum heat_action kind;
};

/* A node in one run. */
struct heat_place {
	struct heat_steps *steps;
	struct heat_place *parent;
	const char *path;
	uint32_t members;
	/* For each kind of work, the step that the next end belongs to, and the latest step. */
	struct heat_work *current[HEAT_ACTION_COUNT];
	struct heat_work *latest[HEAT_ACTION_COUNT];
};

/* The actions that bring a resource to its wanted state are one kind of work, with one key. */
static enum heat_action
kind_of(const struct heat_event *event)
{
	return event->state.action <= HEAT_ROLLBACK ? HEAT_CREATE : event->state.action;
}

static struct arena *
arena_of(const struct heat_steps *steps)
{
	return steps->draft->parse->arena;
}

static struct heat_place *
place_of(struct heat_steps *steps, struct heat_node *node)
{
	struct arena *arena = arena_of(steps);
	struct heat_place *place = node->place;
	struct str name = node->name;

	if (!node->parent)
		return NULL;
	if (place && place->steps == steps)
		return place;
	place = node->place = ARENA_NEW(arena, struct heat_place);
	place->steps = steps;
	place->parent = place_of(steps, node->parent);
	if (!place->parent) {
		place->path = arena_str(arena, name);
		return place;
	}
	if (heat_is_random_member(node))
		name = str_of(arena_printf(arena, "member#%u", ++place->parent->members));
	place->path =
		arena_printf(arena, "%.*s.%.*s", KEY_MAX_BYTES, place->parent->path, STR_ARG(name));
	return place;
}

static bool
is_open(const struct heat_work *work)
{
	return work->start && !work->end;
}

static bool
has_failed(const struct heat_work *work)
{
	return work && work->end && work->end->state.status == HEAT_FAILED;
}

static struct heat_work *
add_work(struct heat_place *place, const struct heat_event *event)
{
	struct arena *arena = arena_of(place->steps);
	struct heat_work *work = ARENA_NEW(arena, struct heat_work);
	enum heat_action kind = kind_of(event);
	const char *key = place->path;

	if (kind != HEAT_CREATE)
		key = arena_printf(arena, "%s (%s)", key, heat_action_name(kind));
	work->span = draft_add_span(place->steps->draft, str_of(key), event->line);
	work->place = place;
	work->kind = kind;
	if (place->latest[kind])
		place->latest[kind]->next = work;
	place->latest[kind] = work;
	if (!place->current[kind] || !is_open(place->current[kind]))
		place->current[kind] = work;
	*VEC_PUSH(arena, &place->steps->works) = work;
	return work;
}

/* Tells of the attempt before the latest, now that the latest has ended or never will. */
static void
note_retry(struct heat_work *work)
{
	struct heat_steps *steps = work->place->steps;
	const struct heat_event *failure = work->failure;
	uint32_t attempt = work->span->attempts;
	const char *fate = "did not end", *text;

	if (!failure)
		return;
	if (work->start && work->end)
		fate = arena_printf(arena_of(steps), "%s %s",
		                    has_failed(work) ? "failed after" : "succeeded in",
		                    msec_format(work->end->at - work->start->at).text);
	text = arena_printf(arena_of(steps), "attempt %u failed%s%s (attempt %u %s): %s",
	                    attempt - 1, msec_known(work->failed_after) ? " after " : "",
	                    msec_known(work->failed_after) ? msec_format(work->failed_after).text
	                                                   : "",
	                    attempt, fate, failure->error);
	draft_add_note(
		steps->draft,
		(struct span_note){.span = work->span, .at = failure->at, .line = failure->line},
		str_of(text));
	work->failure = NULL;
}

/* Heat deletes what a failed attempt left behind; that delete is part of the retry. */
static void
begin_retry(struct heat_work *work)
{
	struct heat_work *cleanup = work->place->latest[HEAT_DELETE];

	if (cleanup && cleanup != work && cleanup->start && cleanup->start->at >= work->end->at)
		cleanup->span->dropped = true;
	work->failure = work->end;
	work->failed_after = work->start ? work->end->at - work->start->at : MSEC_UNKNOWN;
	work->span->attempts++;
	work->span->error = draft_excerpt(work->place->steps->draft, str_of(work->end->error));
}

/* A list that was sorted by status has the end of a short step before its start. */
static bool
is_late_start(const struct heat_work *work, const struct heat_event *event)
{
	return !work->start && work->end && work->end->at == event->at &&
	       work->end->state.action == event->state.action;
}

/* An update that needs a replacement goes on as a create; the same action again is other work. */
static bool
continues(const struct heat_work *work, const struct heat_event *event)
{
	const struct heat_event *last = work->end ? work->end : work->start;

	return !last || has_failed(work) || last->state.action != event->state.action ||
	       (is_open(work) && !event->bare);
}

static void
start_resource(struct heat_place *place, const struct heat_event *event)
{
	struct heat_work *work = place->latest[kind_of(event)];

	if (work && is_late_start(work, event)) {
		work->start = event;
		work->span->start = event->at;
		return;
	}
	if (!work || !continues(work, event)) {
		place->steps->guessed += work && event->bare;
		work = add_work(place, event);
	}
	if (is_open(work))
		return;
	if (has_failed(work))
		begin_retry(work);
	if (!work->start) {
		work->span->start = event->at;
		work->span->lower_bound = work->end != NULL;
	}
	work->start = event;
	work->end = work->stack_end = NULL;
	place->steps->open++;
}

static void
end_resource(struct heat_work *work, const struct heat_event *event)
{
	if (is_open(work))
		work->place->steps->open--;
	else if (work->end && work->end->state.action == event->state.action)
		return;
	work->end = event;
	note_retry(work);
	if (work->next)
		work->place->current[work->kind] = work->next;
}

/* Where the reason does not tell, the inner of the two reports is the stack's. */
static bool
speaks_as_stack(const struct heat_work *work, const struct heat_event *event)
{
	if (event->voice != VOICE_UNKNOWN || !work)
		return event->voice == VOICE_STACK;
	if (event->state.status == HEAT_IN_PROGRESS)
		return is_open(work) && !event->bare;
	return work->stack_start && !work->stack_end && !event->bare;
}

/* The step of an earlier run that this event ends, if any: a failed run leaves work running. */
static struct heat_work *
straggler(const struct heat_steps *steps, const struct heat_event *event)
{
	const struct heat_place *place = event->node->place;
	struct heat_work *work;

	if (!place || place->steps == steps || event->state.status == HEAT_IN_PROGRESS)
		return NULL;
	work = place->current[kind_of(event)];
	if (!work || !is_open(work) || work->start->state.action != event->state.action)
		return NULL;
	/* A later update may well end what it is not seen to start; a later create cannot. */
	return event->state.action == HEAT_CREATE ? work : NULL;
}

void
heat_steps_add(struct heat_steps *steps, const struct heat_event *event)
{
	struct heat_work *work = straggler(steps, event);
	struct heat_place *place = work ? work->place : place_of(steps, event->node);
	bool starts = event->state.status == HEAT_IN_PROGRESS, as_stack;

	work = place->current[kind_of(event)];
	as_stack = speaks_as_stack(work, event);
	if (starts && !as_stack) {
		start_resource(place, event);
		return;
	}
	if (!work)
		work = add_work(place, event);
	if (!as_stack) {
		end_resource(work, event);
		return;
	}
	if (starts && !work->stack_start)
		work->stack_start = event;
	work->stack_end = starts ? NULL : event;
}

bool
heat_steps_may_retry(const struct heat_steps *steps, const struct heat_node *node)
{
	const struct heat_work *work;

	if (!node->place || node->place->steps != steps)
		return false;
	work = node->place->latest[HEAT_CREATE];
	return has_failed(work) && !work->end->aborted;
}

struct heat_tally
heat_steps_tally(const struct heat_steps *steps)
{
	struct heat_tally tally = {0};

	VEC_EACH(item, &steps->works) {
		const struct heat_work *work = *item;
		const struct heat_event *end = work->end ? work->end : work->stack_end;

		if (work->span->dropped)
			continue;
		tally.failed += end && end->state.status == HEAT_FAILED && !end->aborted;
		tally.unended += !end;
		tally.unstarted += !work->start && !work->stack_start;
	}
	return tally;
}

/* The nearest ancestor's step: of the same kind if there is one, as for a delete in a delete. */
static struct span *
parent_span(const struct heat_work *work)
{
	for (const struct heat_place *up = work->place->parent; up; up = up->parent) {
		if (up->latest[work->kind])
			return up->latest[work->kind]->span;
		for (int kind = 0; kind < HEAT_ACTION_COUNT; kind++) {
			if (up->latest[kind])
				return up->latest[kind]->span;
		}
	}
	return NULL;
}

static void
close_span(struct draft *draft, struct span *span, const struct heat_event *end)
{
	span->end = end->at;
	span->end_line = end->line;
	if (end->state.status == HEAT_COMPLETE)
		span->outcome = STEP_OK;
	else if (end->aborted)
		span->outcome = STEP_CANCELLED;
	else
		span_fail(draft, span, str_of(end->error));
}

/* With no end of its own, a step's fate follows from the run's. */
static void
close_unended(struct draft *draft, struct heat_work *work)
{
	struct span *span = work->span;
	const struct heat_event *stack_end = work->stack_end;

	if (stack_end && (draft->outcome != RUN_INCOMPLETE || !work->start ||
	                  stack_end->state.status == HEAT_FAILED)) {
		close_span(draft, span, stack_end);
		span->lower_bound = true;
	} else if (draft->outcome == RUN_OK) {
		span->outcome = STEP_OK;
	} else if (draft->outcome == RUN_FAILED) {
		span->outcome = STEP_CANCELLED;
		span->end = msec_max(draft->end, span->start);
		span->lower_bound = true;
	}
}

void
heat_steps_settle(struct heat_steps *steps)
{
	VEC_EACH(item, &steps->works) {
		struct heat_work *work = *item;

		work->span->parent = parent_span(work);
		if (!work->start && work->stack_start) {
			work->span->start = work->stack_start->at;
			work->span->lower_bound = true;
		}
		if (work->end)
			close_span(steps->draft, work->span, work->end);
		else
			close_unended(steps->draft, work);
		note_retry(work);
	}
}
