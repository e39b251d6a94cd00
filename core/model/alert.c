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
