/* The measures of one step over many runs, all sorted in one go. */
#pragma once

#include "core/base/msec.h"

enum measure {
	MEASURE_DURATION,
	MEASURE_WAIT,
	MEASURE_START,
	MEASURE_ATTEMPTS,
	MEASURE_PAUSE,
	MEASURE_OWN,
	MEASURE_COUNT
};

/* Of one run. As doubles, which hold any msec in use and which processors compare in pairs. */
struct measures {
	double of[MEASURE_COUNT];
};

/* Sorts each measure by itself. MSEC_UNKNOWN comes first. */
void measures_sort(struct measures *runs, size_t count);
/* Of the known values among sorted measures, if there are any. */
msec measures_median(const struct measures *runs, size_t count, enum measure what);
/* Keeps their order, and counts them. `out` has room for `count`. */
size_t measures_copy_known(const struct measures *runs, size_t count, enum measure what, msec *out);
