/* Divides a history of times into the levels at which it stayed, to show where it changed. */
#pragma once

#include "core/model/baseline.h"
#include "core/model/policy.h"

struct level {
	size_t first; /* the index of its first time */
	msec median;
	struct spread spread;
};

typedef VEC(struct level) level_list;

/*
 * `times` are known, and oldest first. A level begins where STREAK_RUNS times in a row leave the
 * one before on the same side, by more than its noise and by both thresholds.
 */
level_list levels_find(struct arena *arena, const msec *times, size_t count,
                       struct thresholds thresholds);
