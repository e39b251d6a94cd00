/* The median and spread of a sample of times. */
#pragma once

#include "core/base/msec.h"
#include "core/base/vec.h"

/* How one measurement varied over the runs that have it. The times are unknown if none has. */
struct spread {
	uint32_t count;
	msec fastest;
	msec slowest;
	msec deviation; /* a robust standard deviation; 0 for a single run */
};

/* A time within this many deviations of the median is noise. */
enum {
	NOISE_DEVIATIONS = 3
};

/* For sort_items. */
int compare_times(const void *left, const void *right);
/* Sorts the times. Unknown when there are none. */
msec median_of(msec *times, size_t count);
/*
 * The times are newest first; `room` holds as many. Gives the median too.
 * The deviation ignores a single outlier, but is wide enough for those that recur, as in a step
 * that is sometimes cached. The latest unbroken streak of outliers is a change, and does not widen
 * it.
 */
struct spread spread_of(const msec *times, size_t count, msec *room, msec *median);
