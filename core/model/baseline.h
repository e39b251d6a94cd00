/* What is usual: the summary of the runs that a new one is judged against. */
#pragma once

#include "core/model/run.h"
#include "core/stats/spread.h"

/* Where a step lies among the others. Any of these can be unknown. */
struct placing {
	msec start;
	msec duration;
	msec pause; /* from the end of the step before it to its start */
	msec own;   /* its time outside the steps in it, if any of those has a start */
};

/*
 * How the steps of several runs fit together, which their medians do not tell. The starts and
 * durations are those of one real run; pauses, own times and `outside` are medians over all.
 */
struct pattern {
	const struct placing *steps; /* for each step of `usual`; NULL for one run or no clock */
	msec duration;
	msec outside; /* before the first step and after the last */
};

/*
 * A baseline stands alone: with it, a diff needs none of the runs behind it. So the server sends
 * it to the agent, which makes and renders the same diff as it would from files.
 */
struct baseline {
	uint32_t run_count;
	/* A run that never happened: every step of those runs, with its median times. */
	const struct run *usual;
	struct spread wall;
	const struct spread *steps; /* of the duration, for each step of `usual` */
	struct pattern pattern;
};
