/*
 * `aws cloudformation describe-stack-events`, as JSON or YAML, newest first:
 *     {"StackEvents": [{"StackName": "shop", "LogicalResourceId": "Queue",
 *                       "ResourceStatus": "CREATE_COMPLETE", "Timestamp": "...", ...}]}
 * A list covers the stack's whole life, and each operation in it is a run.
 */
#include "parsers/formats/cloudformation/stack.h"
#include "parsers/input/fields.h"

enum field {
	FIELD_ID,
	FIELD_STACK,
	FIELD_RESOURCE,
	FIELD_TYPE,
	FIELD_TIME,
	FIELD_STATUS,
	FIELD_REASON,
};

static const struct field_place places[] = {
	{FIELD_ID, {"EventId"}},
	{FIELD_STACK, {"StackName"}},
	{FIELD_RESOURCE, {"LogicalResourceId"}},
	{FIELD_TYPE, {"ResourceType"}},
	{FIELD_TIME, {"Timestamp"}},
	{FIELD_STATUS, {"ResourceStatus"}},
	{FIELD_REASON, {"ResourceStatusReason"}},
};

static const struct field_table table = {places, COUNT_OF(places), .most_bytes = TEXT_MAX_BYTES};

struct reader {
	struct fields fields;
	stack_events events;
	struct map ids;
	size_t unreadable;
	bool has_fractions; /* a time on the whole second is printed without one */
};

static bool
is_repeated(struct parse *parse, struct reader *reader)
{
	void **slot;

	if (reader->fields.of[FIELD_ID].len == 0)
		return false;
	slot = map_slot(parse->arena, &reader->ids, reader->fields.of[FIELD_ID]);
	if (*slot)
		return true;
	*slot = reader;
	return false;
}

static void
add_event(struct parse *parse, struct reader *reader)
{
	const struct str *fields = reader->fields.of;
	struct stamp stamp = stamp_parse(fields[FIELD_TIME]);
	struct arena *arena = parse->arena;

	if (stamp.kind != STAMP_DATED || !fields[FIELD_RESOURCE].len || !fields[FIELD_STACK].len ||
	    !fields[FIELD_STATUS].len) {
		reader->unreadable += fields[FIELD_RESOURCE].len > 0 || fields[FIELD_ID].len > 0;
		return;
	}
	if (is_repeated(parse, reader))
		return;
	reader->has_fractions |= stamp.resolution < SECOND;
	stack_events_add(
		parse, &reader->events,
		(struct stack_event){
			.stack = arena_str(arena, fields[FIELD_STACK]),
			.resource = arena_str(arena, fields[FIELD_RESOURCE]),
			.status = arena_str(arena, fields[FIELD_STATUS]),
			.reason = stack_reason(arena, fields[FIELD_STATUS], fields[FIELD_REASON]),
			.at = stamp.at,
			.line = reader->fields.line,
			.is_stack = str_is(fields[FIELD_TYPE], "AWS::CloudFormation::Stack"),
		});
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	struct reader *reader = state;

	if (fields_read(parse->arena, &reader->fields, &table, node))
		add_event(parse, reader);
}

static int
compare_events(const void *left, const void *right)
{
	const struct stack_event *a = left, *b = right;

	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->order, b->order);
}

/* Times tie, and then the list's own order decides. */
static void
sort_oldest_first(stack_events *events)
{
	if (events->count > 0 && events->items[0].at >= events->items[events->count - 1].at) {
		VEC_EACH(event, events)
			event->order = UINT32_MAX - event->order;
	}
	VEC_SORT(events, compare_events);
}

static void
close_run(const struct stack *stack)
{
	struct draft *draft = stack->draft;
	struct str action = str_of(stack->action);
	bool blamed = false;

	draft->outcome = stack_outcome(stack);
	if (str_starts(action, "DELETE"))
		draft->kind = RUN_TEARDOWN;
	else if (str_has(action, "ROLLBACK"))
		draft->kind = RUN_AUXILIARY;
	VEC_EACH(span, &draft->spans)
		blamed |= (*span)->outcome == STEP_FAILED;
	if (stack->failed && !blamed)
		draft_fail(draft, str_of(stack->reason));
	if (!stack->action)
		draft_warn(draft,
		           "the start of the operation is missing, so the run took longer than "
		           "shown and some steps have no duration; list the events without "
		           "--max-items");
}

static void
finish(struct parse *parse, void *state)
{
	struct reader *reader = state;
	struct nesting nesting = {0};
	struct map current = {0};
	VEC(struct stack *) runs = {0};

	if (reader->unreadable > 0)
		parse_warn(parse,
		           "%zu events lack a StackName, LogicalResourceId, ResourceStatus or "
		           "Timestamp, and are left out",
		           reader->unreadable);
	sort_oldest_first(&reader->events);
	VEC_EACH(event, &reader->events) {
		struct stack *stack = stack_nested(&nesting, event->stack);
		struct stamp stamp = {STAMP_DATED, event->at, reader->has_fractions ? 1 : SECOND};

		if (parse->error.kind != ERR_NONE)
			return;
		if (str_starts(str_of(event->status), "REVIEW"))
			continue;
		if (!stack) {
			void **slot =
				map_slot_borrowed(parse->arena, &current, str_of(event->stack));

			stack = *slot;
			if (!stack || stack_event_begins(event, stack)) {
				*slot = stack = stack_new(parse_begin_run(parse), NULL, "");
				stack->draft->title = event->stack;
				*VEC_PUSH(parse->arena, &runs) = stack;
			}
		}
		draft_tick(stack->draft, stamp);
		stack_apply(stack, &nesting, event);
	}
	VEC_EACH(stack, &runs)
		close_run(*stack);
}

static int
bid_json(const struct line *line)
{
	struct str text = line->text;

	if (!str_starts(text, "\"") && !str_starts(text, "{") && !str_starts(text, "["))
		return BID_NONE;
	if (str_has(text, "\"StackEvents\":"))
		return BID_SURE;
	if (!str_has(text, "\"ResourceStatus\":"))
		return str_starts(text, "\"LogicalResourceId\":") ? BID_HINT : BID_NONE;
	return str_has(text, "\"EventId\":") ? BID_SURE : BID_HINT;
}

static int
bid_yaml(const struct line *line)
{
	struct str text = line->text;

	str_take(&text, "- ");
	if (str_is(text, "StackEvents:"))
		return BID_SURE;
	return str_starts(text, "ResourceStatus: ") || str_starts(text, "LogicalResourceId: ")
	               ? BID_HINT
	               : BID_NONE;
}

const struct form cloudformation_json_form = {
	.name = "json",
	.summary = "aws cloudformation describe-stack-events",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct reader),
	.bid = bid_json,
	.node = read_node,
	.finish = finish,
};

const struct form cloudformation_yaml_form = {
	.name = "yaml",
	.summary = "the same with --output yaml",
	.syntax = SYNTAX_YAML,
	.state_size = sizeof(struct reader),
	.bid = bid_yaml,
	.node = read_node,
	.finish = finish,
};

/* Heat's tables have rows like these, and must not win them. */
static int
bid_table(const struct line *line)
{
	struct str text = line->text;

	if (str_starts(text, "STACKEVENTS\t") ||
	    (str_take(&text, "|") && str_is(str_take_word(&text), "DescribeStackEvents")))
		return BID_DECISIVE;
	return BID_NONE;
}

static void
refuse_table(struct parse *parse, void *state, const struct line *line)
{
	if (bid_table(line))
		parse_fail(
			parse, ERR_INVALID,
			"the AWS CLI's tables and text do not name their columns; list the events "
			"with `aws cloudformation describe-stack-events --output json`");
}

const struct form cloudformation_table_form = {
	.name = "table",
	.summary = "the same with --output table or text, which is refused",
	.bid = bid_table,
	.line = refuse_table,
};
