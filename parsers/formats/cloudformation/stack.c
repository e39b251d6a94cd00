#include "parsers/formats/cloudformation/stack.h"

#include "parsers/secrets/redact.h"

#define USER_INITIATED "User Initiated"
/* Stands for the reasons of the IN_PROGRESS events that are never a resource's first. */
#define UNDER_WAY "under way"

struct stack *
stack_new(struct draft *draft, struct span *span, const char *prefix)
{
	struct stack *stack = ARENA_NEW(draft->parse->arena, struct stack);

	*stack = (struct stack){draft, span, prefix, stack};
	stack->start = stack->end = MSEC_UNKNOWN;
	return stack;
}

struct stack *
stack_nested(const struct nesting *nesting, const char *name)
{
	struct str stem = str_of(name), random;

	return str_take_last(&stem, "-", &random) ? map_get(&nesting->stacks, stem) : NULL;
}

const char *
stack_reason(struct arena *arena, struct str status, struct str reason)
{
	if (str_starts(reason, USER_INITIATED))
		return USER_INITIATED;
	if (str_ends(status, "_FAILED") || str_has(status, "ROLLBACK"))
		return redact_text(arena, reason, EXCERPT_MAX_BYTES);
	if (str_is(reason, "Resource creation Initiated") || str_starts(reason, "Eventual "))
		return UNDER_WAY;
	return "";
}

void
stack_events_add(struct parse *parse, stack_events *events, struct stack_event event)
{
	event.order = (uint32_t)events->count;
	*VEC_PUSH(parse->arena, events) = event;
	if (events->count > STACK_MAX_EVENTS)
		parse_fail(parse, ERR_LIMIT, "it holds more than %d stack events; split it",
		           STACK_MAX_EVENTS);
}

/* The event is about the stack itself, and not about one of its resources. */
static bool
is_about_stack(const struct stack_event *event)
{
	return event->is_stack && strcmp(event->stack, event->resource) == 0;
}

/* "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS" and "UPDATE_ROLLBACK_IN_P" are both in progress. */
static bool
in_progress(struct str status)
{
	return str_has(status, "_IN_P") || str_has(status, "_COMPLETE_");
}

bool
stack_event_begins(const struct stack_event *event, const struct stack *stack)
{
	struct str status = str_of(event->status);

	if (!is_about_stack(event) || !in_progress(status) || str_starts(status, "REVIEW"))
		return false;
	if (strcmp(event->reason, USER_INITIATED) == 0)
		return true;
	return (!stack || msec_known(stack->end)) && !str_has(status, "ROLLBACK") &&
	       !str_has(status, "_COMPLETE_");
}

static void
apply_to_stack(struct stack *stack, const struct stack_event *event)
{
	struct str status = str_of(event->status), action;
	bool undoing;

	if (!stack->action && !stack->failed && stack_event_begins(event, NULL)) {
		stack->action = event->status;
		stack->start = event->at;
	}
	/* A create can be told to delete the stack on failure. */
	action = str_of(stack->action);
	undoing = str_has(status, "ROLLBACK") ||
	          (str_starts(status, "DELETE") && str_starts(action, "CREATE"));
	stack->rolling_back |= undoing;
	stack->cleaning_up = str_has(status, "_COMPLETE_");
	if (str_has(status, "_FAIL") || (undoing && !str_has(action, "ROLLBACK"))) {
		stack->failed = true;
		if (!stack->reason || !stack->reason[0])
			stack->reason = event->reason;
	}
	stack->end = in_progress(status) ? MSEC_UNKNOWN : event->at;
}

/* Creating and updating share a key. What undoes or tidies up after them is a step of its own. */
static const char *
suffix_of(const struct stack *stack, struct str status, const struct span *work)
{
	if (str_starts(status, "DELETE"))
		return " (delete)";
	if (work && work->outcome == STEP_UNFINISHED)
		return "";
	if (stack->root->rolling_back || stack->rolling_back)
		return " (rollback)";
	return stack->root->cleaning_up ? " (cleanup)" : "";
}

static void
end_step(struct draft *draft, struct span *span, const struct stack_event *event)
{
	struct str status = str_of(event->status), reason = str_of(event->reason);

	span->end = event->at;
	if (str_ends(status, "_SKIPPED")) {
		span->outcome = STEP_SKIPPED;
	} else if (!str_has(status, "_FAIL")) {
		span->outcome = STEP_OK;
	} else if (str_starts(reason, "Resource ") && str_ends(reason, " cancelled")) {
		span->outcome = STEP_CANCELLED;
		span->lower_bound = true;
	} else {
		span_fail(draft, span, reason);
	}
}

static void
open_nested(struct stack *parent, struct nesting *nesting, struct span *span,
            const struct stack_event *event)
{
	struct arena *arena = parent->draft->parse->arena;
	const char *stem = arena_printf(arena, "%s-%s", event->stack, event->resource);
	struct stack *nested = stack_new(
		parent->draft, span,
		arena_printf(arena, "%.*s%s/", KEY_MAX_BYTES, parent->prefix, event->resource));

	nested->root = parent->root;
	*map_slot_borrowed(arena, &nesting->stacks, str_of(stem)) = nested;
}

static void
apply_to_resource(struct stack *stack, struct nesting *nesting, const struct stack_event *event)
{
	struct arena *arena = stack->draft->parse->arena;
	struct str status = str_of(event->status);
	const struct span *work = map_get(&stack->steps, str_of(event->resource));
	const char *name =
		arena_printf(arena, "%s%s", event->resource, suffix_of(stack, status, work));
	struct span *span = map_get(&stack->steps, str_of(name));
	bool starts = in_progress(status);

	/* A nested stack reports its completion again after the clean-up. */
	if (!span && !starts && work && str_is(status, "UPDATE_COMPLETE") && event->is_stack)
		return;
	if (!span) {
		span = draft_add_span(stack->draft,
		                      str_of(arena_printf(arena, "%s%s", stack->prefix, name)),
		                      event->line);
		span->parent = stack->span;
		span->start = starts ? event->at : MSEC_UNKNOWN;
		span->lower_bound = !stack->root->action && strcmp(event->reason, UNDER_WAY) == 0;
		*map_slot_borrowed(arena, &stack->steps, str_of(name)) = span;
		if (event->is_stack)
			open_nested(stack, nesting, span, event);
	} else if (starts && span->outcome != STEP_UNFINISHED) {
		span->attempts += span->outcome == STEP_FAILED;
		span->outcome = STEP_UNFINISHED;
		span->end = MSEC_UNKNOWN;
	}
	if (!starts)
		end_step(stack->draft, span, event);
}

void
stack_apply(struct stack *stack, struct nesting *nesting, const struct stack_event *event)
{
	struct draft *draft = stack->draft;

	/* A change set that waits to be executed is not work. */
	if (str_starts(str_of(event->status), "REVIEW"))
		return;
	draft->last_line = MAX(draft->last_line, event->line);
	if (is_about_stack(event))
		apply_to_stack(stack, event);
	else
		apply_to_resource(stack, nesting, event);
}

enum run_outcome
stack_outcome(const struct stack *stack)
{
	if (stack->failed)
		return RUN_FAILED;
	return stack->action && msec_known(stack->end) ? RUN_OK : RUN_INCOMPLETE;
}
