/* The rule that turns a diff's figures into a verdict. */
#pragma once

#include "core/analysis/diff.h"

/* Sets `verdict` and `reason` from the rest of the diff. */
void verdict_judge(struct arena *arena, struct diff *diff, struct thresholds thresholds);

/* Whether `change` is an increase that reaches both thresholds, the percentage being of `base`. */
bool thresholds_reached(msec change, msec base, struct thresholds thresholds);
