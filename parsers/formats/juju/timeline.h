/* What every form of Juju log comes down to: who ran what, and when. */
#pragma once

#include "parsers/format.h"
#include "parsers/unreadable.h"

/* A unit or a machine. */
struct juju_agent {
	const char *application; /* "machine" for a machine; NULL when the log does not say */
	int64_t number;
	const char *container; /* the "-lxd-2" of a machine, or "" */
	bool machine;
	/* For the splitting into runs alone. */
	const struct draft *draft; /* the run for which the next fields hold */
	const char *label;         /* its part of a key */
	struct span *failed;       /* its last failure, until a retry succeeds */
	bool works;                /* it does more than periodic work */
};

/* One hook, action or piece of machine work. `start` or `end` is known. */
struct juju_activity {
	struct juju_agent *agent;
	const char *name; /* from juju_name */
	const char *lock;
	const char *error;
	msec start;
	msec end;
	msec wait;
	uint32_t line;
	uint32_t source;
	enum step_outcome outcome;
	bool periodic;
	bool upper_bound; /* the log shows only a time before its start, or one after its end */
};

/* Zero it to start. */
struct juju_timeline {
	VEC(struct juju_activity *) activities;
	struct map agents;
	struct map names;
	struct stamp clock; /* the latest, at the coarsest resolution */
	struct unreadable unreadable;
	bool cut_off;
};

/* The agent with a tag such as "unit-ceph-osd-3" or "machine-1-lxd-0"; NULL for other text. */
struct juju_agent *juju_agent_of_tag(struct parse *parse, struct juju_timeline *timeline,
                                     struct str tag);
/* The unit that the current file is named after, or else a new one with a NULL application. */
struct juju_agent *juju_agent_of_file(struct parse *parse,
                                      struct juju_timeline *timeline) NEVER_NULL;
/* A log's path without ".log" and what rotation and compression add to it. */
struct str juju_log_stem(const char *path);

/* "hook" or "hook:application". `remote` is a unit, an application, a secret or empty. */
const char *juju_name(struct parse *parse, struct juju_timeline *timeline, struct str hook,
                      struct str remote) NEVER_NULL;

/* Adds a successful activity with unknown times. */
struct juju_activity *juju_add(struct parse *parse, struct juju_timeline *timeline,
                               struct juju_agent *agent, const char *name,
                               uint32_t line) NEVER_NULL;
/* Notes that the log reaches this time, and returns it. */
msec juju_tick(struct juju_timeline *timeline, struct stamp stamp);

/* Activity after a pause of this length belongs to another run. */
#define JUJU_IDLE (2 * HOUR)

/* Writes the drafts. `bound_reason` tells the user why durations are upper bounds, if any are. */
void juju_split_runs(struct parse *parse, struct juju_timeline *timeline, const char *bound_reason);
