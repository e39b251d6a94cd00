/*
 * Terraform 0.15.3 and later, and OpenTofu:
 *     {"@level":"info","@message":"...","@module":"terraform.ui","@timestamp":"...",
 *      "hook":{"resource":{"addr":"aws_lb.public"},"action":"create"},"type":"apply_start"}
 */
#include "parsers/terraform/record.h"

#include "core/model/run.h"
#include "parsers/input/document.h"

static const struct place {
	size_t depth;
	const char *path[3];
	enum field field;
} places[] = {
	{1, {"@message"}, FIELD_MESSAGE},
	{1, {"@timestamp"}, FIELD_TIME},
	{1, {"@level"}, FIELD_LEVEL},
	{1, {"type"}, FIELD_TYPE},
	{1, {"time"}, FIELD_TIME},
	{1, {"level"}, FIELD_LEVEL},
	{1, {"msg"}, FIELD_WRAPPED_MESSAGE},
	{1, {"working-dir"}, FIELD_UNIT},
	{1, {"prefix"}, FIELD_UNIT},
	{2, {"hook", "action"}, FIELD_ACTION},
	{2, {"hook", "elapsed_seconds"}, FIELD_ELAPSED},
	{2, {"change", "action"}, FIELD_ACTION},
	{2, {"changes", "operation"}, FIELD_OPERATION},
	{2, {"changes", "add"}, FIELD_ADDED},
	{2, {"changes", "change"}, FIELD_CHANGED},
	{2, {"changes", "remove"}, FIELD_REMOVED},
	{2, {"diagnostic", "severity"}, FIELD_SEVERITY},
	{2, {"diagnostic", "summary"}, FIELD_SUMMARY},
	{2, {"diagnostic", "detail"}, FIELD_DETAIL},
	{2, {"diagnostic", "address"}, FIELD_ADDRESS},
	{3, {"hook", "resource", "addr"}, FIELD_ADDRESS},
	{3, {"hook", "action", "addr"}, FIELD_ADDRESS},
	{3, {"change", "resource", "addr"}, FIELD_ADDRESS},
};

static const struct {
	const char *name;
	enum event_kind kind;
	enum action action; /* unless the line names one */
} types[] = {
	{"version", EVENT_BANNER, ACTION_APPLY},
	{"planned_change", EVENT_PLANNED, ACTION_APPLY},
	{"apply_start", EVENT_START, ACTION_APPLY},
	{"apply_progress", EVENT_PROGRESS, ACTION_APPLY},
	{"apply_complete", EVENT_COMPLETE, ACTION_APPLY},
	{"apply_errored", EVENT_ERRORED, ACTION_APPLY},
	{"refresh_start", EVENT_START, ACTION_REFRESH},
	{"refresh_complete", EVENT_COMPLETE, ACTION_REFRESH},
	{"ephemeral_op_start", EVENT_START, ACTION_OPEN},
	{"ephemeral_op_progress", EVENT_PROGRESS, ACTION_OPEN},
	{"ephemeral_op_complete", EVENT_COMPLETE, ACTION_OPEN},
	{"ephemeral_op_errored", EVENT_ERRORED, ACTION_OPEN},
	{"action_start", EVENT_START, ACTION_INVOKE},
	{"action_complete", EVENT_COMPLETE, ACTION_INVOKE},
	{"action_errored", EVENT_ERRORED, ACTION_INVOKE},
};

/* Others, such as "move" and "import", take no work. */
static const struct {
	const char *name;
	enum action action;
} actions[] = {
	{"create", ACTION_APPLY}, {"update", ACTION_APPLY},    {"delete", ACTION_DESTROY},
	{"read", ACTION_READ},    {"replace", ACTION_REPLACE}, {"open", ACTION_OPEN},
	{"renew", ACTION_RENEW},  {"close", ACTION_CLOSE},
};

static bool
is_at(const struct node *node, const struct place *place)
{
	if (node->depth != place->depth)
		return false;
	for (size_t i = place->depth; i-- > 0;) {
		if (!str_is(node->path[i], place->path[i]))
			return false;
	}
	return true;
}

static bool
keep_field(void *context, const struct node *node)
{
	struct record *record = context;

	if (node->kind != NODE_SCALAR || node->value.len == 0)
		return true;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		enum field field = places[i].field;

		if (!is_at(node, &places[i]))
			continue;
		if (node->value.len > record->capacity[field]) {
			record->capacity[field] = 2 * node->value.len;
			record->memory[field] =
				ARENA_ARRAY(record->arena, char, 2 * node->value.len);
		}
		memcpy(record->memory[field], node->value.data, node->value.len);
		record->fields[field] = (struct str){record->memory[field], node->value.len};
		break;
	}
	return true;
}

bool
record_read(struct arena *arena, struct record *record, const struct line *line)
{
	record->arena = arena;
	memset(record->fields, 0, sizeof(record->fields));
	return document_read_json_line(line, (struct node_handler){keep_field, record});
}

static void
read_total(const struct record *record, struct event *event)
{
	struct str operation = record->fields[FIELD_OPERATION];

	for (enum field field = FIELD_ADDED; field <= FIELD_REMOVED; field++) {
		struct str digits = record->fields[field];
		int64_t count;

		if (str_take_number(&digits, &count))
			event->changes += MIN(count, RUN_MAX_STEPS);
	}
	if (str_is(operation, "plan"))
		event->kind = event->changes > 0 ? EVENT_PLAN_TOTAL : EVENT_NO_CHANGES;
	else if (str_is(operation, "apply") || str_is(operation, "destroy"))
		event->kind = EVENT_APPLIED;
	if (str_is(operation, "destroy"))
		event->action = ACTION_DESTROY;
}

static bool
read_action(struct str name, struct event *event)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		if (str_is(name, actions[i].name)) {
			event->action = actions[i].action;
			if (event->action == ACTION_REPLACE && event->kind != EVENT_PLANNED)
				event->action = ACTION_APPLY;
			return true;
		}
	}
	return name.len == 0;
}

static void
read_hook(const struct record *record, struct event *event)
{
	struct str elapsed = record->fields[FIELD_ELAPSED];

	if (!read_action(record->fields[FIELD_ACTION], event))
		event->kind = EVENT_NONE;
	else if (!address_parse(record->fields[FIELD_ADDRESS], &event->address))
		event->kind = EVENT_UNREADABLE;
	if (!msec_take_seconds(&elapsed, &event->elapsed))
		event->elapsed = MSEC_UNKNOWN;
	/* This form does not say which object it destroys, so a second destroy is no surprise. */
	event->deposed = event->action == ACTION_DESTROY;
}

struct event
record_event(const struct record *record)
{
	struct str type = record->fields[FIELD_TYPE];
	struct event event = NO_EVENT;

	if (str_is(type, "change_summary")) {
		read_total(record, &event);
	} else if (str_is(type, "diagnostic") && str_is(record->fields[FIELD_SEVERITY], "error")) {
		event.kind = EVENT_ERROR_PLACED;
		event.text = record->fields[FIELD_SUMMARY];
		event.detail = record->fields[FIELD_DETAIL];
		address_parse(record->fields[FIELD_ADDRESS], &event.address);
	} else if (str_starts(record->fields[FIELD_MESSAGE], "Interrupt received")) {
		event.kind = EVENT_INTERRUPTED;
	}
	for (size_t i = 0; i < COUNT_OF(types) && event.kind == EVENT_NONE; i++) {
		if (!str_is(type, types[i].name))
			continue;
		event.kind = types[i].kind;
		event.action = types[i].action;
		if (event.kind != EVENT_BANNER)
			read_hook(record, &event);
		break;
	}
	return event;
}
