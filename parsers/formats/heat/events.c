/* Collects events, and reads what their states and reasons say. */
#include "parsers/formats/heat/events.h"

static const struct {
	const char *printed;
	const char *name;
} actions[HEAT_ACTION_COUNT] = {
	[HEAT_CREATE] = {"CREATE", "create"},    [HEAT_UPDATE] = {"UPDATE", "update"},
	[HEAT_ADOPT] = {"ADOPT", "adopt"},       [HEAT_ROLLBACK] = {"ROLLBACK", "rollback"},
	[HEAT_DELETE] = {"DELETE", "delete"},    [HEAT_SUSPEND] = {"SUSPEND", "suspend"},
	[HEAT_RESUME] = {"RESUME", "resume"},    [HEAT_SNAPSHOT] = {"SNAPSHOT", "snapshot"},
	[HEAT_RESTORE] = {"RESTORE", "restore"}, [HEAT_CHECK] = {"CHECK", "check"},
	[HEAT_INIT] = {"INIT", "init"},          [HEAT_SIGNAL] = {"SIGNAL", "signal"},
};

const char *
heat_action_name(enum heat_action action)
{
	return actions[action].name;
}

static bool
take_action(struct str *s, enum heat_action *action)
{
	for (int i = 0; i < HEAT_ACTION_COUNT; i++) {
		if (str_take(s, actions[i].printed)) {
			*action = (enum heat_action)i;
			return true;
		}
	}
	/* Early servers wrote this one in lower case. */
	*action = HEAT_SIGNAL;
	return str_take(s, "signal");
}

static bool
take_status(struct str *s, enum heat_status *status)
{
	if (str_take(s, "IN_PROGRESS"))
		*status = HEAT_IN_PROGRESS;
	else if (str_take(s, "COMPLETE"))
		*status = HEAT_COMPLETE;
	else if (str_take(s, "FAILED"))
		*status = HEAT_FAILED;
	else
		return false;
	return true;
}

bool
heat_take_state(struct str *s, struct heat_state *state)
{
	struct str rest = *s;

	if (!take_action(&rest, &state->action) || !str_take(&rest, "_") ||
	    !take_status(&rest, &state->status))
		return false;
	*s = rest;
	return true;
}

bool
heat_parse_state(struct str text, struct heat_state *state)
{
	if (heat_take_state(&text, state))
		return text.len == 0;
	state->action = HEAT_CREATE;
	return take_status(&text, &state->status) && text.len == 0;
}

msec
heat_parse_time(struct str text)
{
	struct stamp stamp = stamp_parse(text);

	return stamp.kind == STAMP_DATED ? stamp.at : MSEC_UNKNOWN;
}

/* "CREATE aborted", and whatever repeats a cancellation. A time-out is a failure of its own. */
static bool
is_abort(struct str reason)
{
	enum heat_action action;

	if (str_has(reason, "Timed out"))
		return false;
	return str_has(reason, "Operation cancelled") ||
	       (take_action(&reason, &action) && str_starts(reason, " aborted")) ||
	       (str_has(reason, "Stack ") && str_ends(reason, " cancelled"));
}

static enum heat_voice
voice_of(struct str reason)
{
	enum heat_action action;

	if (str_is(reason, "state changed"))
		return VOICE_RESOURCE;
	if (take_action(&reason, &action))
		return str_starts(reason, " aborted") ? VOICE_RESOURCE : VOICE_UNKNOWN;
	if (str_take(&reason, "Resource "))
		return take_action(&reason, &action) ? VOICE_STACK : VOICE_UNKNOWN;
	if (!str_take(&reason, "Stack "))
		return VOICE_UNKNOWN;
	for (int i = 0; i < HEAT_ACTION_COUNT; i++) {
		if (str_is_nocase(str_first(reason, strlen(actions[i].name)), actions[i].name))
			return VOICE_STACK;
	}
	return VOICE_UNKNOWN;
}

/* Signals and hooks are reported under the state that the resource already has. */
static bool
changes_nothing(const struct heat_report *report)
{
	return report->state.action == HEAT_SIGNAL || report->state.action == HEAT_INIT ||
	       str_starts(report->reason, "Signal: ") || str_starts(report->reason, "Hook ") ||
	       str_has(report->reason, " paused until Hook ");
}

struct heat_name *
heat_intern(struct arena *arena, struct heat_events *events, struct str text)
{
	struct heat_name *name = map_get(&events->names, text);

	if (name)
		return name;
	name = ARENA_NEW(arena, struct heat_name);
	name->text = (struct str){arena_str(arena, text), text.len};
	name->order = (uint32_t)events->name_list.count;
	*map_slot_borrowed(arena, &events->names, name->text) = name;
	*VEC_PUSH(arena, &events->name_list) = name;
	return name;
}

static void
name_event(struct arena *arena, struct heat_events *events, struct heat_event *event,
           const struct heat_report *report)
{
	event->name = heat_intern(arena, events, report->name);
	if (report->stack.len > 0) {
		event->stack = heat_intern(arena, events, report->stack);
		event->stack->owns_events = true;
		if (event->stack != event->name)
			event->voice = VOICE_RESOURCE;
	} else {
		event->name->unowned = true;
	}
	event->name->spoke_as_stack |= event->voice == VOICE_STACK;
	event->name->spoke_as_resource |= event->voice == VOICE_RESOURCE;
}

void
heat_add(struct parse *parse, struct heat_events *events, const struct heat_report *report)
{
	struct heat_event *event;

	if (report->name.len == 0 || !msec_known(report->at) ||
	    MAX(report->name.len, report->stack.len) > HEAT_NAME_MAX_BYTES) {
		unreadable_add(&events->unreadable, report->line);
		return;
	}
	if (changes_nothing(report))
		return;
	if (events->list.count >= HEAT_MAX_EVENTS) {
		parse_fail(parse, ERR_LIMIT, "it holds more than %d Heat events; split it",
		           HEAT_MAX_EVENTS);
		return;
	}
	event = VEC_PUSH(parse->arena, &events->list);
	event->at = report->at;
	event->line = report->line;
	event->state = report->state;
	event->summary = report->summary;
	event->voice = report->summary ? VOICE_STACK : voice_of(report->reason);
	name_event(parse->arena, events, event, report);
	if (report->state.status == HEAT_FAILED) {
		event->error = arena_str(parse->arena, str_first(report->reason, TEXT_MAX_BYTES));
		event->aborted = is_abort(report->reason);
	}
}
