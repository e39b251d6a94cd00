/*
 * The engine events of Pulumi 3, from `pulumi up --json` or `--event-log`:
 *     {"timestamp": 1648798256, "resourcePreEvent": {"metadata": {"op": "create", "urn": "..."}}}
 * Inputs and outputs are never looked at.
 */
#include <strings.h>

#include "parsers/formats/pulumi/update.h"
#include "parsers/input/escapes.h"
#include "parsers/input/fields.h"

enum field {
	FIELD_TIME,
	FIELD_OP,
	FIELD_URN,
	FIELD_PARENT,
	FIELD_CUSTOM,
	FIELD_PREVIEW,
	FIELD_SEVERITY,
	FIELD_MESSAGE,
	FIELD_SECONDS,
	FIELD_CORRUPT,
	FIELD_RESULT,
};

#define OPERATION_PLACES(event)                                                                    \
	{FIELD_OP, {event, "metadata", "op"}}, {FIELD_URN, {event, "metadata", "urn"}},            \
		{FIELD_PARENT, {event, "metadata", "old", "parent"}},                              \
		{FIELD_PARENT, {event, "metadata", "new", "parent"}},                              \
		{FIELD_CUSTOM, {event, "metadata", "old", "custom"}},                              \
		{FIELD_CUSTOM, {event, "metadata", "new", "custom"}},                              \
	{                                                                                          \
		FIELD_PREVIEW,                                                                     \
		{                                                                                  \
			event, "planning"                                                          \
		}                                                                                  \
	}

static const struct field_place places[] = {
	{FIELD_TIME, {"timestamp"}},
	OPERATION_PLACES("resourcePreEvent"),
	OPERATION_PLACES("resOutputsEvent"),
	OPERATION_PLACES("resOpFailedEvent"),
	{FIELD_URN, {"diagnosticEvent", "urn"}},
	{FIELD_SEVERITY, {"diagnosticEvent", "severity"}},
	{FIELD_MESSAGE, {"diagnosticEvent", "message"}},
	{FIELD_SECONDS, {"summaryEvent", "durationSeconds"}},
	{FIELD_CORRUPT, {"summaryEvent", "maybeCorrupt"}},
	{FIELD_PREVIEW, {"summaryEvent", "isPreview"}},
	{FIELD_RESULT, {"summaryEvent", "result"}},
};

enum event {
	EVENT_OTHER = -1,
	EVENT_PRELUDE,
	EVENT_BEGIN,
	EVENT_END,
	EVENT_FAILURE,
	EVENT_DIAGNOSTIC,
	EVENT_SUMMARY,
};

static const char *const event_names[] = {"preludeEvent",     "resourcePreEvent", "resOutputsEvent",
                                          "resOpFailedEvent", "diagnosticEvent",  "summaryEvent"};

/* Events stand alone, or in a list. */
static bool
is_event(const struct node *map)
{
	return map->depth <= 2 && map->key.len == 0;
}

static const struct field_table table = {places, COUNT_OF(places), is_event,
                                         .most_bytes = TEXT_MAX_BYTES};

struct event_reader {
	struct stack_update update;
	struct fields fields;
	enum event event;
	bool has_kind;
};

/*
 * "urn:pulumi:STACK::PROJECT::PARENT_TYPE$aws:s3/bucket:Bucket::site" is "aws:s3:Bucket site", as
 * in text. NULL for the stack.
 */
static const char *
key_of_urn(struct arena *arena, struct str urn)
{
	struct str stack, project, chain, type, module, file, class;

	if (!str_take_until(&urn, "::", &stack) || !str_take_until(&urn, "::", &project) ||
	    !str_take_until(&urn, "::", &type) || str_is(type, STACK_TYPE))
		return NULL;
	chain = type;
	str_take_last(&chain, "$", &type);
	module = type;
	if (str_take_last(&module, ":", &class) && str_take_last(&module, "/", &file) &&
	    file.len == class.len && strncasecmp(file.data, class.data, file.len) == 0)
		return arena_printf(arena, "%.*s:%.*s %.*s", STR_ARG(module), STR_ARG(class),
		                    STR_ARG(urn));
	return arena_printf(arena, "%.*s %.*s", STR_ARG(type), STR_ARG(urn));
}

static const struct pulumi_action *
action_of_op(struct str op)
{
	for (size_t i = 0; i < PULUMI_ACTION_COUNT; i++) {
		if (str_is(op, pulumi_actions[i].op))
			return &pulumi_actions[i];
	}
	return NULL;
}

static void
read_operation(struct event_reader *reader, msec at)
{
	const struct str *fields = reader->fields.of;
	const struct pulumi_action *action = action_of_op(fields[FIELD_OP]);
	struct stack_update *update = &reader->update;
	struct managed *resource = update_resource(update, fields[FIELD_URN]);
	struct arena *arena = update->draft->parse->arena;

	if (!resource->key) {
		resource->key = key_of_urn(arena, fields[FIELD_URN]);
		resource->parent = arena_str(arena, fields[FIELD_PARENT]);
		resource->is_component = !str_is(fields[FIELD_CUSTOM], "true");
	}
	update->failed |= reader->event == EVENT_FAILURE;
	if (update->is_preview || !resource->key || resource->is_component)
		return;
	if (!managed_is_working(resource)) {
		if (reader->event == EVENT_BEGIN && action)
			update_begin_operation(update, resource, action, at, reader->fields.line);
	} else if (reader->event == EVENT_BEGIN) {
		resource->overlaps++;
	} else if (reader->event == EVENT_END && resource->overlaps > 0) {
		resource->overlaps--;
	} else {
		update_end_operation(update, resource, reader->event == EVENT_FAILURE, at,
		                     reader->fields.line);
	}
}

/* Colours are escapes, or marks such as "<{%reset%}>". */
static void
read_error(struct stack_update *update, struct str urn, struct str message)
{
	struct buffer plain = {0}, scratch = {0};
	struct str part;

	for (; str_take_until(&message, "<{%", &part); str_take_until(&message, "%}>", &part))
		buffer_printf(&plain, "%.*s", STR_ARG(part));
	buffer_printf(&plain, "%.*s", STR_ARG(message));
	message = without_escapes(str_of(plain.data), &scratch);
	update_keep_error(update, &update_resource(update, urn)->error, message);
	update_keep_error(update, &update->error, message);
	update->failed = true;
	buffer_free(&plain);
	buffer_free(&scratch);
}

static msec
whole_seconds(struct str text)
{
	int64_t seconds;

	return str_take_number(&text, &seconds) && seconds <= MSEC_LONGEST / SECOND
	               ? seconds * SECOND
	               : MSEC_UNKNOWN;
}

/* Events do not name their command. An update registers its stack, and a destroy deletes it. */
static void
note_kind(struct event_reader *reader)
{
	struct str op = reader->fields.of[FIELD_OP];
	enum run_kind kind = str_is(op, "refresh") ? RUN_AUXILIARY
	                     : str_starts(op, "delete") || str_starts(op, "discard")
	                             ? RUN_TEARDOWN
	                             : RUN_DEPLOYMENT;
	struct draft *draft = reader->update.draft;

	draft->kind = reader->has_kind ? MIN(draft->kind, kind) : kind;
	reader->has_kind = true;
}

static void
read_event(struct parse *parse, struct event_reader *reader, uint32_t last_line)
{
	const struct str *fields = reader->fields.of;
	struct stack_update *update = &reader->update;
	msec at = whole_seconds(fields[FIELD_TIME]);

	if (reader->event == EVENT_DIAGNOSTIC && !str_is(fields[FIELD_SEVERITY], "error"))
		return;
	if (!update->draft || (reader->event == EVENT_PRELUDE && reader->has_kind)) {
		update_begin(parse, update, reader->fields.line);
		reader->has_kind = false;
	}
	at = draft_tick(update->draft, at > 0 ? (struct stamp){STAMP_DATED, at, SECOND} : NO_STAMP);
	update->draft->last_line = last_line;
	update->is_preview |= str_is(fields[FIELD_PREVIEW], "true");
	if (reader->event == EVENT_BEGIN)
		note_kind(reader);
	if (reader->event == EVENT_DIAGNOSTIC) {
		read_error(update, fields[FIELD_URN], fields[FIELD_MESSAGE]);
	} else if (reader->event == EVENT_SUMMARY) {
		if (!msec_known(at))
			draft_warn(update->draft, "the events' timestamps are not Unix seconds, so "
			                          "steps have no times");
		update->draft->printed = whole_seconds(fields[FIELD_SECONDS]);
		update->failed |= str_is(fields[FIELD_CORRUPT], "true") ||
		                  (fields[FIELD_RESULT].len > 0 &&
		                   !str_is(fields[FIELD_RESULT], "succeeded"));
		update_close(update, true);
	} else if (reader->event != EVENT_PRELUDE) {
		read_operation(reader, at);
	}
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	struct event_reader *reader = state;

	if (node->kind == NODE_BEGIN_MAP && is_event(node))
		reader->event = EVENT_OTHER;
	else if (node->kind == NODE_BEGIN_MAP && node->depth == reader->fields.depth + 1)
		reader->event = str_index(node->key, event_names, COUNT_OF(event_names));
	if (fields_read(parse->arena, &reader->fields, &table, node) &&
	    reader->event != EVENT_OTHER)
		read_event(parse, reader, node->line);
}

static void
finish_events(struct parse *parse, void *state)
{
	update_close(&((struct event_reader *)state)->update, false);
}

static int
bid_events(const struct line *line)
{
	const size_t before_the_name = 80;
	struct str text = str_first(line->text, before_the_name), name;

	if ((!str_starts(text, "{") && !str_starts(text, "\"") && !str_starts(text, "[")) ||
	    !str_take_until(&text, "Event\":", &name))
		return BID_NONE;
	return str_ends(name, "\"prelude") || str_ends(name, "\"resourcePre") ||
	                       str_ends(name, "\"resOutputs")
	               ? BID_SURE
	               : BID_NONE;
}

const struct form pulumi_events_form = {
	.name = "events",
	.summary = "pulumi up --json, or --event-log",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct event_reader),
	.bid = bid_events,
	.node = read_node,
	.finish = finish_events,
};
