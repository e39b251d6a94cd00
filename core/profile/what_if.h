/* How long a run would have taken, had some of its steps taken another time. */
#pragma once

#include "core/base/error.h"
#include "core/profile/rerun.h"

struct supposition {
	const struct step *step;
	msec duration;
};

struct what_if {
	VEC(struct supposition) changes;
	struct time_range wall_time;
	const char *next_key; /* may be NULL */
};

/* Each wish is KEY=-8s, KEY=+20%, KEY=50% or KEY=30s. KEY may be a part that only one key has. */
int what_if_ask(struct arena *arena, const struct profile *profile, const text_list *wishes,
                const struct what_if **answer, struct err *err);
