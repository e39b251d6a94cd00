/* Pairs the steps of a run with those of a baseline. */
#pragma once

#include "core/diff/diff.h"

/* The working state that the stages of a diff share. */
struct match {
	struct arena *arena;   /* for what goes into the diff */
	struct arena *scratch; /* gone when the diff is made */
	struct diff *diff;
	struct thresholds thresholds;
	const struct run *run;
	const struct run *usual;   /* with no baseline, an empty run */
	const struct run *pattern; /* the same steps, at times that a real run had */
	/* The change of each step of `run` and of `usual`; NULL for one that has none. */
	struct change **of_run;
	struct change **of_usual;
	bool named_otherwise; /* see runs_differ_in_naming */
	/* Counts of the steps that pass step_is_chosen_work. */
	size_t run_work;
	size_t usual_work;
	size_t shared_work; /* in both of the above */
	size_t known_work;  /* in the run and anywhere in the baseline */
};

/* Fills in the rest of `match`, and the diff's `changes` and `compared`. */
void match_steps(struct match *match);

/* The coarser of the two clocks. */
static inline msec
rounding_of(const struct match *match)
{
	return MAX(match->run->resolution, match->usual->resolution);
}

/* The change in a step's duration that rounding and its usual variation can explain. */
msec change_noise(const struct change *change);
/* Largest `delta` first. */
int compare_growth(const void *left, const void *right);
