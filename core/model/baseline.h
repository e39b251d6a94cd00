/* What is usual: the summary of the runs that a new one is judged against. */
#pragma once

#include "core/model/run.h"

/* How one measurement varied over the runs that have it. The times are unknown if none has. */
struct spread {
	uint32_t count;
	msec fastest;
	msec slowest;
	msec deviation; /* a robust standard deviation; 0 for a single run */
};

/*
 * A baseline stands alone: with it, a diff needs none of the runs behind it. So the server sends
 * it to the agent, which makes and renders the same diff as it would from files.
 */
struct baseline {
	uint32_t run_count;
	/* A run that never happened: every step of those runs, with its median duration and wait.
	 */
	const struct run *usual;
	struct spread wall;
	const struct spread *steps; /* of the duration, for each step of `usual` */
};
