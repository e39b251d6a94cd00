/* Judges a run that is still going: which steps are overdue, and how long the rest should take. */
#pragma once

#include "core/model/baseline.h"

/* Unless the user says otherwise, no step is overdue until it is this much over its usual time. */
#define OVERDUE_LEAST_EXCESS (15 * SECOND)

struct overdue_step {
	const char *key;
	msec running;
	msec usual;
};

struct outlook {
	VEC(struct overdue_step) overdue; /* the innermost ones, in the run's order */
	msec left; /* unknown while a step is overdue, or if the baseline cannot tell */
};

/* Whether the log ends while the step works. One that only queues does not. */
bool step_is_running(const struct run *run, const struct step *step);
/* The time past which a step of the baseline is overdue; unknown if it never finished there. */
msec overdue_limit(const struct step *usual, const struct spread *spread, msec least_excess);
/* The durations of the running steps must reach to now. The result points into `run`. */
struct outlook outlook_of(struct arena *arena, const struct baseline *baseline,
                          const struct run *run, msec least_excess);
/* A run under way does not yet show that its tool runs twice, so it takes the baseline's keys. */
void overdue_match_keys(struct arena *arena, const struct baseline *baseline, struct run *run);
