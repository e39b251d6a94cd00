/* What each type of receiver is sent. */
#pragma once

#include "core/model/alert.h"
#include "core/model/overdue_report.h"
#include "server/notify/receiver.h"

struct post; /* see sender.h */

struct message {
	const struct receiver *receiver;
	const char *public_url; /* may be NULL */
	const char *uid;
	alert_list alerts; /* exactly one, except for Alertmanager and in a digest */
	bool test;
	msec now;
	const struct overdue_report *overdue; /* in place of `alerts`, unless NULL */
	bool digest; /* the alerts are of one incident, which the receiver knows of */
};

/* A new random id, by which a receiver can tell a repeat. */
const char *message_new_uid(struct arena *arena);
struct post message_as_post(struct arena *arena, const struct message *message);
