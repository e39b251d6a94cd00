#include "parsers/formats/cloudformation/command.h"

/* Time zones differ by multiples of this. */
#define ZONE_STEP (15 * MINUTE)
/* cdk polls for events. A wrapper whose lag varies by more stamped a log that was held back. */
#define POLLING_SPREAD MINUTE
#define PRINTED_RESOLUTION ((msec)10)

struct cdk_target *
cdk_add_target(struct cdk_command *command, struct str name, uint32_t line)
{
	struct arena *arena = command->draft->parse->arena;
	struct cdk_target *target = ARENA_NEW(arena, struct cdk_target);

	target->name = arena_str(arena, str_first(name, KEY_MAX_BYTES));
	target->start = target->end = target->printed = MSEC_UNKNOWN;
	target->line = line;
	target->outcome = STEP_UNFINISHED;
	*VEC_PUSH(arena, &command->targets) = target;
	*map_slot(arena, &command->named, name) = target;
	return target;
}

/* What moves an event's time to the wrapper's date and zone; unknown if the two do not agree. */
static msec
distance_to_wrapper(const struct cdk_command *command)
{
	msec lag = command->least_lag, zone;

	if (command->events.count == 0)
		return command->wrapper.kind == STAMP_NONE ? MSEC_UNKNOWN : 0;
	if (!msec_known(lag) || command->most_lag - lag > POLLING_SPREAD)
		return MSEC_UNKNOWN;
	zone = (lag + (lag < 0 ? -1 : 1) * ZONE_STEP / 2) / ZONE_STEP * ZONE_STEP;
	return MAX(lag - zone, zone - lag) <= POLLING_SPREAD ? zone : MSEC_UNKNOWN;
}

static struct stack *
stack_of_target(struct draft *draft, struct cdk_target *target)
{
	if (!target->stack)
		target->stack = stack_new(
			draft, draft_add_span(draft, str_of(target->name), target->line), "");
	return target->stack;
}

/* cdk announces a stack by its path in the app, which need not be the name in its events. */
static struct cdk_target *
target_of_event(struct cdk_command *command, const struct stack_event *event, size_t *announced)
{
	struct cdk_target *target = map_get(&command->named, str_of(event->stack));

	while (*announced < command->targets.count &&
	       command->targets.items[*announced]->announced &&
	       command->targets.items[*announced]->line < event->line)
		++*announced;
	if (target)
		return target;
	target = *announced > 0 ? command->targets.items[*announced - 1] : NULL;
	if (!target || target->stack)
		return cdk_add_target(command, str_of(event->stack), event->line);
	*map_slot_borrowed(command->draft->parse->arena, &command->named, str_of(event->stack)) =
		target;
	return target;
}

static void
apply_events(struct cdk_command *command, msec distance)
{
	struct draft *draft = command->draft;
	struct nesting nesting = {0};
	size_t announced = 0;

	VEC_EACH(event, &command->events) {
		struct stack *stack = stack_nested(&nesting, event->stack);

		if (draft->parse->error.kind != ERR_NONE)
			return;
		if (!stack)
			stack = stack_of_target(draft, target_of_event(command, event, &announced));
		event->at += distance;
		stack_apply(stack, &nesting, event);
		draft->end = msec_max(draft->end, event->at);
	}
}

static enum step_outcome
outcome_of(const struct cdk_target *target)
{
	enum run_outcome own = stack_outcome(target->stack);

	if (target->outcome != STEP_UNFINISHED || own == RUN_INCOMPLETE)
		return target->outcome;
	if (own == RUN_FAILED)
		return STEP_FAILED;
	return target->announced ? STEP_UNFINISHED : STEP_OK;
}

static void
write_target(struct draft *draft, struct cdk_target *target, bool wrapped)
{
	struct stack *stack = stack_of_target(draft, target);
	struct span *span = stack->span;

	span->outcome = outcome_of(target);
	span->printed = target->printed;
	span->printed_resolution = PRINTED_RESOLUTION;
	span->start = wrapped && target->announced ? target->start : stack->start;
	span->end = wrapped && target->announced ? target->end : stack->end;
	if (msec_known(span->printed))
		span->start = MSEC_UNKNOWN;
	if (span->outcome == STEP_FAILED)
		span_fail(draft, span, str_of(target->error ? target->error : stack->reason));
	if (span->outcome == STEP_FAILED && !msec_known(span->end) && msec_known(span->start)) {
		span->end = draft->end;
		span->lower_bound = true;
	}
}

static void
write_outcome(struct cdk_command *command)
{
	struct draft *draft = command->draft;
	int64_t ended = 0, count = (int64_t)command->targets.count;
	bool changed = false, failed = false;

	VEC_EACH(target, &command->targets) {
		enum step_outcome outcome = (*target)->stack->span->outcome;

		ended += outcome != STEP_UNFINISHED;
		changed |= outcome != STEP_SKIPPED;
		failed |= outcome == STEP_FAILED;
	}
	if (failed || command->error)
		draft_fail(draft, str_of(failed ? NULL : command->error));
	else if (count > 0 && ended == count && ended + command->empty >= command->planned)
		draft->outcome = RUN_OK;
	if (draft->outcome != RUN_OK || changed)
		return;
	VEC_EACH(span, &draft->spans)
		(*span)->dropped = true;
}

/* With one stack the keys are those of its event list, and hold no name that can differ. */
static void
write_keys(struct cdk_command *command)
{
	struct draft *draft = command->draft;
	bool several = command->planned > 1 || command->targets.count > 1;

	if (command->targets.count > 0)
		draft->title = command->targets.items[0]->name;
	if (several)
		draft->title = draft->kind == RUN_TEARDOWN ? "cdk destroy" : "cdk deploy";
	VEC_EACH(item, &draft->spans) {
		struct span *span = *item;
		const struct span *top = span;

		if (span->once_unnamed)
			continue;
		for (int depth = 0; top->parent && depth < RUN_MAX_DEPTH; depth++)
			top = top->parent;
		if (several && top != span)
			span->key = arena_printf(draft->parse->arena, "%s/%s", top->key, span->key);
		else if (!several && top == span)
			span->key = draft->kind == RUN_TEARDOWN ? "cdk destroy" : "cdk deploy";
	}
}

static void
write_synthesis(struct cdk_command *command, bool wrapped)
{
	struct span *span;

	if (!msec_known(command->synthesis))
		return;
	span = draft_add_span(command->draft, str_of("cdk synth"), command->synthesis_line);
	span->printed = command->synthesis;
	span->printed_resolution = PRINTED_RESOLUTION;
	span->end = wrapped ? command->synthesis_end : MSEC_UNKNOWN;
	span->outcome = STEP_OK;
}

void
cdk_write(struct cdk_command *command)
{
	struct draft *draft = command->draft;
	msec distance = distance_to_wrapper(command);
	bool wrapped = msec_known(distance);

	if (wrapped)
		draft->end = draft_clock(draft, command->wrapper);
	if (command->events.count > 0)
		draft->resolution = SECOND;
	apply_events(command, wrapped ? distance : 0);
	VEC_EACH(target, &command->targets)
		write_target(draft, *target, wrapped);
	write_keys(command);
	write_synthesis(command, wrapped);
	VEC_EACH(span, &command->stretches)
		(*span)->dropped = !wrapped;
	write_outcome(command);
	if (!wrapped && command->events.count > 0 && msec_known(command->synthesis))
		draft_warn(draft, "the wall time covers the stacks' events, not the synthesis and "
		                  "assets before them; `lapwing run` times it all");
	if (command->unreadable > 0)
		draft_warn(draft,
		           "%zu events have a time that cannot be read; run cdk with LC_ALL=C",
		           command->unreadable);
}
