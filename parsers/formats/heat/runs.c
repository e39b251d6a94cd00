/* Splits the life of each root stack into runs, and gives each its outcome. */
#include "parsers/formats/heat/runs.h"

#include "parsers/formats/heat/events.h"
#include "parsers/formats/heat/steps.h"
#include "parsers/formats/heat/tree.h"

static bool
is_newest_first(const struct heat_event *events, size_t count)
{
	long forward = 0;

	for (size_t i = 1; i < count; i++)
		forward += COMPARE(events[i].at, events[i - 1].at);
	if (forward != 0 || count < 2)
		return forward < 0;
	return events[0].state.status != HEAT_IN_PROGRESS &&
	       events[count - 1].state.status == HEAT_IN_PROGRESS;
}

/* Turns a newest-first list round, and numbers the events. */
static void
heat_face_forward(struct heat_events *events)
{
	struct heat_event *list = events->list.items;
	size_t count = events->list.count;

	if (is_newest_first(list, count)) {
		for (size_t i = 0; i < count / 2; i++) {
			struct heat_event swapped = list[i];

			list[i] = list[count - 1 - i];
			list[count - 1 - i] = swapped;
		}
	}
	for (size_t i = 1; i < count; i++) {
		list[i].order = (uint32_t)i;
		list[i].pass = list[i - 1].pass + (list[i].at < list[i - 1].at);
	}
}

static int
compare_events(const void *left, const void *right)
{
	const struct heat_event *a = left, *b = right;

	if (a->node->root != b->node->root)
		return COMPARE(a->node->root->number, b->node->root->number);
	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->order, b->order);
}

/* Equal events in one pass over the clock are two events: bare names recur. */
static bool
is_repeat(struct arena *scratch, struct map *first_passes, const struct heat_event *event)
{
	const int64_t identity[] = {event->at, event->node->number, event->state.action,
	                            event->state.status, event->voice};
	void **slot = map_slot(scratch, first_passes,
	                       (struct str){(const char *)identity, sizeof(identity)});

	if (!*slot)
		*slot = arena_copy(scratch, &event->pass, 1, sizeof(event->pass));
	return *(const uint32_t *)*slot != event->pass;
}

/*
 * Sorts by root stack and time, and drops what a second listing repeats. Needs the nodes. Times are
 * whole seconds, so within a second only the order of the rows tells start from end.
 */
static void
heat_sort(struct heat_events *events)
{
	bool one_pass =
		events->list.count == 0 || events->list.items[events->list.count - 1].pass == 0;
	struct map first_passes = {0};
	struct arena *scratch;
	size_t kept = 0;

	VEC_SORT(&events->list, compare_events);
	if (one_pass)
		return;
	scratch = arena_open();
	VEC_EACH(event, &events->list) {
		if (!is_repeat(scratch, &first_passes, event))
			events->list.items[kept++] = *event;
	}
	events->list.count = kept;
	arena_close(scratch);
}

/* Heat does not rest during an action: after this long with nothing at work, another has begun. */
#define IDLE_GAP (5 * MINUTE)
/* Unless the root's end is yet to come: a listing may leave out a nested stack that is at work. */
#define LONGEST_SILENCE (2 * HOUR)
/* For so long after the root's end, nested stacks may still report what they tidy up. */
#define AFTERMATH MINUTE

struct stack_run {
	struct heat_steps steps;
	const struct heat_event *first;
	const struct heat_event *last;
	const struct heat_event *start; /* the root stack's own events */
	const struct heat_event *end;
	bool follows_another;
	bool has_top_level; /* an event of one of the root's own resources */
	bool has_nested_stack;
	bool has_owned_resource; /* an event that says which stack its resource is in */
};

struct stack_history {
	struct parse *parse;
	const struct heat_events *events;
	VEC(struct stack_run *) runs;
	const struct heat_event *next_own; /* the next event of a root stack, or the list's end */
};

static bool
is_start(const struct heat_event *event)
{
	return event->state.status == HEAT_IN_PROGRESS;
}

static bool
root_event_begins_run(const struct stack_run *run, const struct heat_event *event)
{
	if (!is_start(event))
		return run->end && run->end->state.action != event->state.action && !event->summary;
	/* Within the first second, resources can be listed before their stack. */
	if (!run->start)
		return run->first->at != event->at;
	return run->end || run->start->at != event->at ||
	       run->start->state.action != event->state.action;
}

static bool
root_end_follows(struct stack_history *history, const struct heat_event *event)
{
	const struct heat_event *end = history->events->list.items + history->events->list.count;

	if (!history->next_own || history->next_own < event)
		history->next_own = event;
	while (history->next_own < end && history->next_own->node->parent)
		history->next_own++;
	return history->next_own < end && history->next_own->node == event->node->root &&
	       !is_start(history->next_own);
}

/* `stack update --wait` leaves out the root's start, and servers before 2015 had no such event. */
static bool
resource_event_begins_run(struct stack_history *history, const struct stack_run *run,
                          const struct heat_event *event)
{
	bool top_level = event->node->depth == 1 && event->voice != VOICE_STACK;
	bool updates = event->state.action == HEAT_UPDATE;

	if (!is_start(event))
		return false;
	if (run->end && run->end->state.status == HEAT_COMPLETE)
		return event->at >
		       run->end->at +
		               (top_level && event->state.action != HEAT_DELETE ? 0 : AFTERMATH);
	if (run->end)
		return event->at > run->end->at && top_level &&
		       (updates || !heat_steps_may_retry(&run->steps, event->node));
	if (run->start)
		return top_level && updates && run->start->state.action == HEAT_CREATE &&
		       (run->has_owned_resource || !run->has_nested_stack);
	return run->steps.open == 0 &&
	       event->at - run->last->at >
	               (root_end_follows(history, event) ? LONGEST_SILENCE : IDLE_GAP);
}

static struct stack_run *
run_for(struct stack_history *history, const struct heat_event *event)
{
	size_t count = history->runs.count;
	struct stack_run *run = count ? history->runs.items[count - 1] : NULL;
	bool same_stack = run && run->first->node->root == event->node->root;

	if (same_stack && !(event->node->parent ? resource_event_begins_run(history, run, event)
	                                        : root_event_begins_run(run, event)))
		return run;
	run = ARENA_NEW(history->parse->arena, struct stack_run);
	run->steps.draft = parse_begin_run(history->parse);
	run->first = event;
	run->follows_another = same_stack;
	*VEC_PUSH(history->parse->arena, &history->runs) = run;
	return run;
}

static void
add_event(struct stack_run *run, const struct heat_event *event)
{
	run->last = event;
	if (event->node->parent) {
		run->has_top_level |= event->node->depth == 1 && event->voice != VOICE_STACK;
		run->has_nested_stack |= event->voice == VOICE_STACK;
		run->has_owned_resource |= event->voice != VOICE_STACK && !event->bare;
		heat_steps_add(&run->steps, event);
	} else if (is_start(event)) {
		run->start = event;
	} else if (!run->end) {
		run->end = event;
	}
}

static enum heat_action
action_of(const struct stack_run *run)
{
	if (run->start || run->end)
		return (run->start ? run->start : run->end)->state.action;
	/* An update may begin or end with a delete, but a teardown does both. */
	if (run->first->state.action == HEAT_DELETE && run->last->state.action != HEAT_DELETE)
		return HEAT_UPDATE;
	return run->first->state.action;
}

static enum run_kind
kind_of(const struct stack_run *run)
{
	enum heat_action action = action_of(run);

	/* A group that scales by itself updates its nested stack alone. */
	if (run->follows_another && !run->start && !run->end && !run->has_top_level)
		return RUN_AUXILIARY;
	if (action == HEAT_DELETE)
		return RUN_TEARDOWN;
	return action <= HEAT_ADOPT ? RUN_DEPLOYMENT : RUN_AUXILIARY;
}

/* A success counts only if its wall time is whole. */
static enum run_outcome
outcome_of(const struct stack_history *history, const struct stack_run *run,
           struct heat_tally tally)
{
	bool whole = tally.unstarted == 0 && !history->events->cut_off;

	if (run->end && run->end->state.status == HEAT_FAILED)
		return RUN_FAILED;
	if (run->end)
		return run->start || (whole && action_of(run) != HEAT_CREATE) ? RUN_OK
		                                                              : RUN_INCOMPLETE;
	if (run->start || !history->events->closed || tally.unended > 0)
		return RUN_INCOMPLETE;
	if (tally.failed > 0)
		return RUN_FAILED;
	return whole ? RUN_OK : RUN_INCOMPLETE;
}

static void
warn_of_gaps(const struct stack_run *run, struct heat_tally tally)
{
	struct draft *draft = run->steps.draft;

	if (!run->start && !run->end)
		draft_warn(draft, "the stack's own events are missing, so the run's time and "
		                  "outcome are those of its resources");
	else if (!run->start)
		draft_warn(draft, "the stack's start event is missing, so the run is timed from "
		                  "the first event in the log");
	if (run->end && run->end->summary)
		draft_warn(draft, "the stack's end event is missing, so the run is timed to the "
		                  "last event in the log");
	if (tally.unstarted > 0)
		draft_warn(draft, "steps with no start event, and so no duration: %zu",
		           tally.unstarted);
	if (tally.unended > 0 && draft->outcome == RUN_OK)
		draft_warn(draft, "steps with no end event, and so no duration: %zu",
		           tally.unended);
	if (run->steps.guessed > 0)
		draft_warn(draft,
		           "steps that share a name and are paired by guess: %zu; list the events "
		           "with `-f json --nested-depth N`, which names their stacks",
		           run->steps.guessed);
	else if (run->has_nested_stack && run->has_top_level && !run->has_owned_resource &&
	         run->steps.works.count > 1)
		draft_warn(draft, "the events do not say which stack a resource is in, so nested "
		                  "resources are keyed by their names alone");
}

static void
settle(const struct stack_history *history, struct stack_run *run)
{
	struct draft *draft = run->steps.draft;
	struct heat_tally tally = heat_steps_tally(&run->steps);
	struct str name = run->first->node->root->name;

	draft->kind = kind_of(run);
	draft->title =
		arena_printf(history->parse->arena, "stack %s%s%.*s",
	                     heat_action_name(action_of(run)), name.len ? " " : "", STR_ARG(name));
	draft->start = draft_clock(draft, (struct stamp){STAMP_DATED, run->first->at, SECOND});
	draft->end = (run->end ? run->end : run->last)->at;
	draft->outcome = outcome_of(history, run, tally);
	if (draft->outcome == RUN_FAILED && run->end && tally.failed == 0)
		draft_fail(draft, str_of(run->end->error));
	heat_steps_settle(&run->steps);
	warn_of_gaps(run, tally);
}

static int
compare_runs(const void *left, const void *right)
{
	const struct heat_event *a = (*(struct stack_run *const *)left)->first;
	const struct heat_event *b = (*(struct stack_run *const *)right)->first;

	return COMPARE(a->order, b->order);
}

/* The runs of one stack are in order of time; those of several, as the input has them. */
static void
interleave_stacks(struct stack_history *history)
{
	size_t count = history->runs.count;
	struct stack_run **runs = history->runs.items;

	if (count == 0 || runs[0]->first->node->root == runs[count - 1]->first->node->root)
		return;
	VEC_SORT(&history->runs, compare_runs);
	for (size_t i = 0; i < count; i++)
		history->parse->drafts.items[i] = runs[i]->steps.draft;
}

void
heat_finish(struct parse *parse, struct heat_events *events)
{
	struct stack_history history = {.parse = parse, .events = events};

	if (events->unreadable.count > 0)
		parse_warn(parse, "events that could not be read: %zu, the first at line %u",
		           events->unreadable.count, events->unreadable.first_line);
	heat_face_forward(events);
	heat_resolve_names(parse, events);
	heat_sort(events);
	VEC_EACH(event, &events->list) {
		if (parse->error.kind != ERR_NONE)
			return;
		add_event(run_for(&history, event), event);
	}
	VEC_EACH(run, &history.runs)
		settle(&history, *run);
	interleave_stacks(&history);
}
