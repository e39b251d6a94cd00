/* The plain events that every form of Heat's output is read into. */
#pragma once

#include "parsers/draft.h"
#include "parsers/unreadable.h"

enum {
	HEAT_NAME_MAX_BYTES = KEY_MAX_BYTES,
	HEAT_MAX_EVENTS = 10 * RUN_MAX_STEPS,
};

enum heat_action {
	HEAT_CREATE,
	HEAT_UPDATE,
	HEAT_ADOPT,
	HEAT_ROLLBACK,
	HEAT_DELETE,
	HEAT_SUSPEND,
	HEAT_RESUME,
	HEAT_SNAPSHOT,
	HEAT_RESTORE,
	HEAT_CHECK,
	HEAT_INIT,
	HEAT_SIGNAL,
	HEAT_ACTION_COUNT
};

enum heat_status {
	HEAT_IN_PROGRESS,
	HEAT_COMPLETE,
	HEAT_FAILED,
};

struct heat_state {
	enum heat_action action;
	enum heat_status status;
};

/* A nested stack reports twice: as its parent's resource, and as a stack. */
enum heat_voice {
	VOICE_UNKNOWN,
	VOICE_RESOURCE,
	VOICE_STACK,
};

/* A name as it was printed, kept once, with what its events say about it. */
struct heat_name {
	struct str text;
	uint32_t order;
	bool owns_events; /* it was given as an event's stack */
	bool unowned;     /* an event had it without a stack: it may be a dotted path */
	bool spoke_as_stack;
	bool spoke_as_resource;
	bool is_busy_resource;   /* by its latest event */
	bool is_nested;          /* it began as a stack while it was at work as a resource */
	struct heat_node *stack; /* the stack of this name, once names are resolved */
};

struct heat_event {
	struct heat_name *name;
	struct heat_name *stack; /* NULL when the form does not give it */
	struct heat_node *node;  /* what it is about, once names are resolved */
	const char *error;       /* with HEAT_FAILED */
	msec at;
	uint32_t line;
	uint32_t order; /* in the input, oldest first */
	uint32_t pass;  /* how often the clock had gone back before it */
	struct heat_state state;
	enum heat_voice voice;
	bool aborted; /* it failed only because something else did */
	bool bare;    /* nothing says which stack it is in */
	bool summary; /* the client's closing line; `at` is that of the event before it */
};

/* Zero it to start. */
struct heat_events {
	VEC(struct heat_event) list;
	struct map names; /* text -> struct heat_name */
	VEC(struct heat_name *) name_list;
	struct unreadable unreadable;
	bool closed;  /* the form has an end mark, and it was seen */
	bool cut_off; /* the form has an end mark, and it was not */
};

/* One event as a form found it. The slices are borrowed. */
struct heat_report {
	struct str name;
	struct str stack;
	struct str reason;
	struct heat_state state;
	msec at;
	uint32_t line;
	bool summary;
};

/* Takes "CREATE_IN_PROGRESS" and the like. */
bool heat_take_state(struct str *s, struct heat_state *state);
/* The same for a whole field, where 2013's "IN_PROGRESS" counts as a create. */
bool heat_parse_state(struct str text, struct heat_state *state);
/* Unknown unless the text is a date and a time. */
msec heat_parse_time(struct str text);
/* In lower case. */
const char *heat_action_name(enum heat_action action);

struct heat_name *heat_intern(struct arena *arena, struct heat_events *events, struct str text);
/* Leaves out the events that neither begin nor end anything, such as signals. */
void heat_add(struct parse *parse, struct heat_events *events, const struct heat_report *report);
