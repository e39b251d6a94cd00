/* The time in one run that is no innermost step's work. */
#pragma once

#include "core/model/run.h"

/* As in struct placing. */
struct step_pauses {
	msec pause;
	msec own;
};

struct pauses {
	struct step_pauses *steps; /* for each of the run's */
	msec outside;              /* before the first step and after the last */
};

/* For each continuous step, the time that its children neither work nor wait; else unknown. */
const msec *pauses_uncovered(struct arena *arena, const struct run *run) NEVER_NULL;
/* It takes linear time, as it is done for every run of a baseline. */
const struct pauses *pauses_measure(struct arena *arena, const struct run *run) NEVER_NULL;
