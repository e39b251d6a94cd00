/* The rule that turns a diff's figures into a verdict. */
#pragma once

#include "core/analysis/diff.h"

/* Sets `verdict` and `reason` from the rest of the diff. */
void verdict_judge(struct arena *arena, struct diff *diff, struct thresholds thresholds);
