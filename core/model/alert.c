#include "core/model/alert.h"

bool
alert_is_live(const struct alert *alert)
{
	return alert->state == ALERT_OPEN || alert->state == ALERT_ACKNOWLEDGED;
}

enum alert_action
alert_last_action(const struct alert *alert)
{
	return alert->entries.count ? alert->entries.items[alert->entries.count - 1].action
	                            : (enum alert_action)alert->state;
}

struct alert
alert_copy(struct arena *arena, const struct alert *alert)
{
	struct alert copy = *alert;

	copy.series = arena_strdup(arena, alert->series);
	copy.key = arena_strdup(arena, alert->key);
	copy.reason = arena_strdup(arena, alert->reason);
	copy.good_commit = arena_strdup(arena, alert->good_commit);
	copy.slow_commit = arena_strdup(arena, alert->slow_commit);
	copy.note = arena_strdup(arena, alert->note);
	memset(&copy.entries, 0, sizeof(copy.entries));
	VEC_EACH(entry, &alert->entries)
		*VEC_PUSH(arena, &copy.entries) = (struct alert_entry){
			entry->at, entry->action, arena_strdup(arena, entry->by),
			arena_strdup(arena, entry->note)};
	return copy;
}

struct alert *
alerts_find(const alert_list *alerts, int64_t id)
{
	VEC_EACH(alert, alerts) {
		if (alert->id == id)
			return alert;
	}
	return NULL;
}

bool
alert_has_changes(const struct alert *alert, const change_point_list *changes)
{
	VEC_EACH(point, changes) {
		if (point->alert_id == alert->id)
			return true;
	}
	return false;
}

/* Slack was used up before the alert opened, so any later change costs or saves its whole time. */
msec
alert_current_cost(const struct alert *alert)
{
	msec cost = msec_add(alert->cost, msec_sub(alert->current, alert->now));

	return msec_known(cost) ? MAX(cost, 0) : cost;
}

const char *
alert_action_name(enum alert_action action)
{
	return action == ACTION_OPENED     ? "opened"
	       : action == ACTION_WORSENED ? "worsened"
	                                   : alert_state_name((enum alert_state)action);
}

const char *
alert_state_name(enum alert_state state)
{
	static const char *const names[] = {"open", "acknowledged", "resolved", "accepted",
	                                    "dismissed"};

	return names[state];
}

bool
alert_verb_parse(const char *verb, enum alert_state *state)
{
	static const char *const verbs[] = {"ack", "acknowledge", "accept", "dismiss", "reopen"};
	static const enum alert_state states[] = {ALERT_ACKNOWLEDGED, ALERT_ACKNOWLEDGED,
	                                          ALERT_ACCEPTED, ALERT_DISMISSED, ALERT_OPEN};
	int index = str_index(str_of(verb), verbs, COUNT_OF(verbs));

	*state = states[MAX(index, 0)];
	return index >= 0;
}
