/* Where the time went in one run, and why it failed if it did. */
#pragma once

#include "core/model/run.h"

enum {
	/* Ends this close together are a tie, however fine the clock: tools take time to react. */
	REACTION_MS = 250,
};

typedef VEC(int32_t) step_list; /* indexes into run.steps */

/* How a step's predecessor is known. */
enum link {
	LINK_NONE,
	LINK_EDGE,     /* the log names it as a dependency */
	LINK_LOCK,     /* it held the lock that the step waited for */
	LINK_INFERRED, /* it ended last before the step began */
};

/* The place of one step in the run's schedule. */
struct timing {
	msec slack; /* how much later it could have ended at no cost; unknown with no clock */
	msec own;   /* its duration outside the extent of its children */
	int32_t predecessor;
	enum link link;
	bool slack_inferred; /* from timing alone, and then the least that it can be */
	bool critical;
	bool leaf; /* no work is nested in it */
};

/* A stretch of the critical path that one step spent on work of its own. */
struct leg {
	int32_t step;
	msec from;
	msec to;
};

struct wait {
	int32_t step;
	int32_t blocker; /* held the lock longest, or else is what it waited for; or NO_STEP */
	msec time;
	msec held; /* how much of the wait `blocker` held the lock; unknown if it held none */
};

/* A stretch of the run in which no step works or waits. */
struct blank {
	msec from;
	msec to;
	int32_t after;  /* the step that ended last before it, or NO_STEP */
	int32_t before; /* the step that came next, or NO_STEP */
};

struct profile {
	const struct run *run;
	step_list critical_path; /* in order of time, parents first; empty with no clock */
	bool path_inferred;      /* some of its links are LINK_INFERRED */
	VEC(struct leg) legs;    /* in order of time; the gaps between them are waiting */
	VEC(struct leg) gaps;    /* between legs, with the step that came next; longest first */
	struct timing *timings;  /* for each step */
	step_list root_causes;
	step_list longest; /* steps by their own time, longest first; no background or groups */
	VEC(struct wait) waits;   /* longest first; no background steps */
	msec unnamed;             /* the sum of the blanks; unknown if no step has a start */
	VEC(struct blank) blanks; /* longest first */
};

struct profile *profile_run(struct arena *arena, const struct run *run);

/* How much later than in another run a step began and ended. Only `start` may be unknown. */
struct lateness {
	msec start;
	msec end;
};

/* What a diff knows that helps to find the critical path where timing leaves it open. */
struct path_hints {
	const struct lateness *lateness; /* for each step; or NULL */
	msec run_lateness;
	bool medians;   /* the times are medians, so a step may overlap the next */
	bool path_only; /* leave out slack, root causes, blanks and the longest steps */
};

struct profile *profile_with_hints(struct arena *arena, const struct run *run,
                                   struct path_hints hints);

static inline const struct timing *
profile_timing(const struct profile *profile, const struct step *step)
{
	return &profile->timings[step - profile->run->steps.items];
}

/* True when over a tenth of the run, and more than its clock's rounding, has no name. */
bool profile_lacks_names(const struct profile *profile);

/* Where it begins in the log; 0 when unknown. */
uint32_t blank_line(const struct run *run, const struct blank *blank);
/* NULL for LINK_NONE. */
const char *link_name(enum link link);
