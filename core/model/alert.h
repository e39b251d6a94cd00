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

/* What happens to an alert. The first five lead to the state with the same value. */
enum alert_action {
	ACTION_OPENED,
	ACTION_ACKNOWLEDGED,
	ACTION_RESOLVED,
	ACTION_ACCEPTED,
	ACTION_DISMISSED,
	ACTION_WORSENED,
	ALERT_ACTION_COUNT
};

enum {
	/* Under pins, a dismissed level opens no alert for so many runs. */
	DISMISSAL_RUNS = 500
};

struct alert_entry {
	msec at;
	enum alert_action action;
	const char *by;   /* a person's token or name; or NULL */
	const char *note; /* may be NULL */
};

struct alert {
	int64_t id;
	const char *series;
	const char *key;        /* NULL when it is about the whole run */
	enum run_kind run_kind; /* of the runs that it is about; known to the server only */
	enum alert_state state;
	int64_t first_run;     /* the first slow one */
	int64_t opened_run;    /* the one that confirmed it */
	int64_t closed_run;    /* the latest when it ended; 0 until then */
	int64_t last_slow_run; /* once it is resolved; known to the server only */
	msec opened_at;
	msec changed_at;
	msec onset_at;    /* the date of `first_run`; 0 until it is stored */
	int64_t incident; /* the id of the first alert with this cause; the same */
	msec usual; /* of the step, or of the run; these three are as they were when it opened */
	msec now;
	msec cost;                       /* in wall time */
	msec current;                    /* the median of its latest readings */
	int64_t current_run;             /* that gave the last of them */
	const char *reason;              /* in plain words */
	const char *good_commit;         /* of the last run before `first_run`; may be NULL */
	const char *slow_commit;         /* of `first_run`; may be NULL */
	const char *note;                /* from the person who last changed it; may be NULL */
	VEC(struct alert_entry) entries; /* oldest first */
};

typedef VEC(struct alert) alert_list;

/* Stands for a run's idle time, as no step's key is empty. */
#define IDLE_KEY ""

/* Where the level of a step, of the idle time or (with a NULL key) of the run's total changed. */
struct change_point {
	const char *key;
	int64_t alert_id; /* 0 if the new level simply became the usual one */
	int64_t first_run;
	int64_t found_run;
	msec before; /* unknown for a new step */
	msec after;
	msec cost; /* about what it adds to a run; 0 if it is off the critical path */
};

typedef VEC(struct change_point) change_point_list;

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
/* The state's own, for an alert that has no entries. */
enum alert_action alert_last_action(const struct alert *alert);
/* With its text and entries. */
struct alert alert_copy(struct arena *arena, const struct alert *alert);
/* NULL if there is none. */
struct alert *alerts_find(const alert_list *alerts, int64_t id);
/* One that has none is about a budget alone. */
bool alert_has_changes(const struct alert *alert, const change_point_list *changes);
/* Its cost at its current time; unknown if it has none. */
msec alert_current_cost(const struct alert *alert);
const char *alert_action_name(enum alert_action action);
const char *alert_state_name(enum alert_state state);
/* The state that "ack", "accept", "dismiss" or "reopen" leads to. */
bool alert_verb_parse(const char *verb, enum alert_state *state);
