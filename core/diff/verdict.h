/* The rule that turns a diff's figures into a verdict. */
#pragma once

#include "core/diff/diff.h"

/* Sets `verdict` and `reason` from the rest of the diff. */
void verdict_judge(struct arena *arena, struct diff *diff, struct thresholds thresholds);

/* What is not held against a run. */
struct excuses {
	const bool *steps; /* for each of the diff's changes; or NULL */
	msec time;         /* of the run as a whole */
};

void verdict_judge_excusing(struct arena *arena, struct diff *diff, struct thresholds thresholds,
                            struct excuses excuses);

/* Whether `change` is an increase that reaches both thresholds, the percentage being of `base`. */
bool thresholds_reached(msec change, msec base, struct thresholds thresholds);
