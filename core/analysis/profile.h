/* Where the time went in one run, and why it failed if it did. */
#pragma once

#include "core/model/run.h"

typedef VEC(int32_t) step_list; /* indexes into run.steps */

struct profile {
	const struct run *run;
	step_list critical_path; /* in order of time; empty with no clock */
	step_list root_causes;
};

struct profile *profile_run(struct arena *arena, const struct run *run);
