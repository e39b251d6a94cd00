/* The working state that the stages of a profile share, and those stages in order. */
#pragma once

#include "core/profile/profile.h"

/* A step that the clock places. */
struct slot {
	int32_t step;
	int32_t scope;
	msec start;
	msec end;
	bool failed;
};

struct schedule {
	struct arena *arena;   /* for what goes into the profile */
	struct arena *scratch; /* gone when the profile is made */
	struct profile *profile;
	const struct run *run;
	struct path_hints hints;
	/* Whether each step is timed work. A group is not: its children take its place. */
	bool *timed;
	int32_t *scopes;        /* each step's nearest timed ancestor, or NO_STEP */
	VEC(struct slot) slots; /* by scope, then by end */
};

/* Whether `step` may have waited for `earlier` to end, as far as their times tell. */
bool schedule_can_follow(const struct schedule *schedule, int32_t step, int32_t earlier);

/* Sets `timed`, `scopes` and `slots`, and each timing's `own` and `leaf`. */
void schedule_place_steps(struct schedule *schedule);
/* Gives steps the predecessors that edges name. */
void schedule_follow_edges(struct schedule *schedule);
/* Gives steps the predecessors that locks name, and lists the waits. */
void schedule_explain_waits(struct schedule *schedule);
/* Infers the other predecessors, and walks back along them from the end of the run. */
void schedule_find_path(struct schedule *schedule);
void schedule_find_slack(struct schedule *schedule);
void schedule_find_blanks(struct schedule *schedule);
void schedule_find_root_causes(struct schedule *schedule);
