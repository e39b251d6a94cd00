#include "core/analysis/spread.h"

#include <stdlib.h>

/* Up to this size, which covers a rolling baseline, sorting by insertion beats qsort. */
enum {
	SMALL_SAMPLE = 48
};

/* An outlier that recurs is taken to lie this many deviations from the median. */
enum {
	RECURRING_DEVIATIONS = 2
};

/* Turns a median absolute deviation into the standard deviation of a normal distribution. */
#define MAD_TO_DEVIATION 1.4826

static int
compare_times(const void *left, const void *right)
{
	return COMPARE(*(const msec *)left, *(const msec *)right);
}

static void
sort_times(msec *times, size_t count)
{
	if (count > SMALL_SAMPLE) {
		sort_items(times, count, sizeof(*times), compare_times);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		msec time = times[i];
		size_t at = i;

		for (; at > 0 && times[at - 1] > time; at--)
			times[at] = times[at - 1];
		times[at] = time;
	}
}

msec
median_of(msec *times, size_t count)
{
	if (count == 0)
		return MSEC_UNKNOWN;
	sort_times(times, count);
	return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

/* The second largest of the distances that come before the latest streak of outliers. */
static msec
recurring_distance(const msec *distances, size_t count, msec deviation)
{
	msec largest = 0, second = 0;
	size_t at = 0;

	while (at < count && distances[at] > NOISE_DEVIATIONS * deviation)
		at++;
	for (; at < count; at++) {
		second = MAX(second, MIN(largest, distances[at]));
		largest = MAX(largest, distances[at]);
	}
	return second;
}

struct spread
spread_of(msec *times, size_t count, msec *room, msec *median)
{
	struct spread spread = {(uint32_t)count, MSEC_UNKNOWN, MSEC_UNKNOWN, MSEC_UNKNOWN};
	msec recurring;

	*median = median_of(memcpy(room, times, count * sizeof(*times)), count);
	if (count == 0)
		return spread;
	spread.fastest = room[0];
	spread.slowest = room[count - 1];
	for (size_t i = 0; i < count; i++)
		room[i] = times[i] = llabs(times[i] - *median);
	spread.deviation = (msec)((double)median_of(room, count) * MAD_TO_DEVIATION);
	recurring = recurring_distance(times, count, spread.deviation) / RECURRING_DEVIATIONS;
	spread.deviation = MAX(spread.deviation, recurring);
	return spread;
}
