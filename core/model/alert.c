#include "core/model/alert.h"

bool
alert_is_live(const struct alert *alert)
{
	return alert->state == ALERT_OPEN || alert->state == ALERT_ACKNOWLEDGED;
}

alert_list
alerts_copy(struct arena *arena, const alert_list *alerts)
{
	alert_list copies = {0};

	VEC_EACH(alert, alerts) {
		struct alert *copy = VEC_PUSH(arena, &copies);

		*copy = *alert;
		copy->series = arena_strdup(arena, alert->series);
		copy->key = arena_strdup(arena, alert->key);
		copy->reason = arena_strdup(arena, alert->reason);
		copy->good_commit = arena_strdup(arena, alert->good_commit);
		copy->slow_commit = arena_strdup(arena, alert->slow_commit);
		copy->note = arena_strdup(arena, alert->note);
	}
	return copies;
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
	static const char *const verbs[] = {[ALERT_ACKNOWLEDGED] = "ack",
	                                    [ALERT_ACCEPTED] = "accept",
	                                    [ALERT_DISMISSED] = "dismiss"};
	int index = str_index(str_of(verb), verbs, COUNT_OF(verbs));

	*state = (enum alert_state)MAX(index, 0);
	return index >= 0;
}
