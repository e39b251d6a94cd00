/* Plays a run again with other times for its steps, in the order that its log shows. */
#pragma once

#include "core/profile/profile.h"

/* The two are equal where the log leaves no doubt of what waited for what. */
struct time_range {
	msec low;
	msec high;
};

static inline msec
range_middle(struct time_range range)
{
	return range.low + (range.high - range.low) / 2;
}

/* A run's order, ready for many questions. */
struct rerun;

/* The run must have a wall time. */
struct rerun *rerun_open(struct arena *arena, const struct profile *profile) NEVER_NULL;
/* The wall time if each step were longer by its `growth`. */
struct time_range rerun_wall_time(struct rerun *rerun, const msec *growth);
/* The step, other than those that changed, that would then hold the run up most; or NULL. */
const char *rerun_next_limit(struct rerun *rerun, const msec *growth);
