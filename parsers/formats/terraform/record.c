/*
 * Terraform 0.15.3 and later, and OpenTofu:
 *     {"@level":"info","@message":"...","@module":"terraform.ui","@timestamp":"...",
 *      "hook":{"resource":{"addr":"aws_lb.public"},"action":"create"},"type":"apply_start"}
 */
#include "parsers/formats/terraform/record.h"

#include "parsers/formats/terraform/wording.h"

static const struct field_place places[] = {
	{FIELD_MESSAGE, {"@message"}},
	{FIELD_TIME, {"@timestamp"}},
	{FIELD_LEVEL, {"@level"}},
	{FIELD_TYPE, {"type"}},
	{FIELD_TIME, {"time"}},
	{FIELD_LEVEL, {"level"}},
	{FIELD_WRAPPED_MESSAGE, {"msg"}},
	{FIELD_UNIT, {"working-dir"}},
	{FIELD_UNIT, {"prefix"}},
	{FIELD_ACTION, {"hook", "action"}},
	{FIELD_ELAPSED, {"hook", "elapsed_seconds"}},
	{FIELD_ACTION, {"change", "action"}},
	{FIELD_OPERATION, {"changes", "operation"}},
	{FIELD_ADDED, {"changes", "add"}},
	{FIELD_CHANGED, {"changes", "change"}},
	{FIELD_REMOVED, {"changes", "remove"}},
	{FIELD_SEVERITY, {"diagnostic", "severity"}},
	{FIELD_SUMMARY, {"diagnostic", "summary"}},
	{FIELD_DETAIL, {"diagnostic", "detail"}},
	{FIELD_ADDRESS, {"diagnostic", "address"}},
	{FIELD_ADDRESS, {"hook", "resource", "addr"}},
	{FIELD_ADDRESS, {"hook", "action", "addr"}},
	{FIELD_ADDRESS, {"change", "resource", "addr"}},
};

static const struct {
	const char *name;
	enum terraform_event_kind kind;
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
	{"ephemeral_action_started", EVENT_START, ACTION_OPEN},
	{"ephemeral_action_complete", EVENT_COMPLETE, ACTION_OPEN},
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
is_whole_line(const struct node *map)
{
	return map->depth == 0;
}

bool
record_read(struct arena *arena, struct fields *record, const struct line *line)
{
	static const struct field_table table = {places, COUNT_OF(places), is_whole_line};

	return fields_read_line(arena, record, &table, line);
}

static void
read_total(const struct fields *record, struct terraform_event *event)
{
	struct str operation = record->of[FIELD_OPERATION];

	for (enum record_field field = FIELD_ADDED; field <= FIELD_REMOVED; field++) {
		struct str digits = record->of[field];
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
read_action(struct str name, struct terraform_event *event)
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
read_hook(const struct fields *record, struct terraform_event *event)
{
	struct str elapsed = record->of[FIELD_ELAPSED];

	if (!read_action(record->of[FIELD_ACTION], event))
		event->kind = EVENT_NONE;
	else if (!address_parse(record->of[FIELD_ADDRESS], &event->address))
		event->kind = EVENT_UNREADABLE;
	if (!msec_take_seconds(&elapsed, &event->elapsed))
		event->elapsed = MSEC_UNKNOWN;
	/* OpenTofu names an ephemeral resource's action only in words. */
	if (str_starts(record->of[FIELD_TYPE], "ephemeral_action_")) {
		event->action =
			MAX(wording_read_alone(record->of[FIELD_MESSAGE]).action, ACTION_OPEN);
		event->once_unnamed = true;
	}
	/* This form does not say which object it destroys, so a second destroy is no surprise. */
	event->deposed = event->action == ACTION_DESTROY;
}

struct terraform_event
record_event(const struct fields *record)
{
	struct str type = record->of[FIELD_TYPE];
	struct terraform_event event = NO_EVENT;

	if (str_is(type, "change_summary")) {
		read_total(record, &event);
	} else if (str_is(type, "diagnostic") && str_is(record->of[FIELD_SEVERITY], "error")) {
		event.kind = EVENT_ERROR_PLACED;
		event.text = record->of[FIELD_SUMMARY];
		event.detail = record->of[FIELD_DETAIL];
		address_parse(record->of[FIELD_ADDRESS], &event.address);
	} else if (str_starts(record->of[FIELD_MESSAGE], "Interrupt received")) {
		event.kind = EVENT_INTERRUPTED;
	} else if (str_is(type, "init_output") || str_is(type, "output") ||
	           str_is(type, "state_lock_acquire")) {
		event.kind = wording_read_alone(str_trim(record->of[FIELD_MESSAGE])).kind;
		if (event.kind < EVENT_INIT_BEGINS || event.kind > EVENT_LOCKING)
			event.kind = EVENT_NONE;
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
