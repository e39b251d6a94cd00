/* The verdict of a diff against a given baseline. A series has its own, which knows the history. */
#pragma once

#include "core/diff/diff.h"

#define VERDICT_NO_BASELINE "there is no baseline to compare with yet"
#define VERDICT_TOO_FEW_STEPS "too few steps in common with the baseline"

/* True, with the judgement, for a run that failed or had nothing to do. */
bool verdict_needs_no_baseline(const struct run *run, struct judgement *judgement);
/* Never VERDICT_REGRESSED. */
struct judgement verdict_of_diff(struct arena *arena, const struct diff *diff,
                                 struct thresholds thresholds);
