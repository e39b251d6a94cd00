#include "core/model/alert.h"

bool
alert_is_live(const struct alert *alert)
{
	return alert->state == ALERT_OPEN || alert->state == ALERT_ACKNOWLEDGED;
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
