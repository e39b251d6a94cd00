/* One confirmed regression, and the changes in its life. */
#pragma once

#include "core/model/run.h"

/* These values are stored and sent: add at the end only. */
enum alert_state {
	ALERT_OPEN,
	ALERT_ACKNOWLEDGED,
	ALERT_RESOLVED,
	ALERT_ACCEPTED,
	ALERT_DISMISSED,
	ALERT_STATE_COUNT
};

struct alert {
	int64_t id;
	const char *series;
	const char *key;        /* NULL when it is about the whole run */
	enum run_kind run_kind; /* of the runs that it is about; known to the server only */
	enum alert_state state;
	int64_t first_run;  /* the first slow one */
	int64_t opened_run; /* the one that confirmed it */
	int64_t closed_run; /* the latest when it ended; 0 until then */
	msec opened_at;
	msec changed_at;
	msec usual; /* of the step, or of the run */
	msec now;
	msec cost;               /* in wall time */
	const char *reason;      /* in plain words */
	const char *good_commit; /* of the last run before `first_run`; may be NULL */
	const char *slow_commit; /* of `first_run`; may be NULL */
	const char *note;        /* from the person who last changed it; may be NULL */
};

typedef VEC(struct alert) alert_list;

struct alert_page {
	alert_list alerts;
	int64_t next; /* 0 on the last page */
};

/* An alert as it was when its state changed. */
struct alert_event {
	int64_t cursor; /* grows with each event */
	struct alert alert;
};

struct event_page {
	VEC(struct alert_event) events;
	int64_t cursor; /* where to go on from */
};

/* Open or acknowledged: the regression is still there, and still unwanted. */
bool alert_is_live(const struct alert *alert);
/* With their text. */
alert_list alerts_copy(struct arena *arena, const alert_list *alerts);
const char *alert_state_name(enum alert_state state);
/* The state that "ack", "accept" or "dismiss" leads to. */
bool alert_verb_parse(const char *verb, enum alert_state *state);
