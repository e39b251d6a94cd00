#include "core/stats/spread.h"

#include <stdlib.h>

/* An outlier that recurs is taken to lie this many deviations from the median. */
enum {
	RECURRING_DEVIATIONS = 2
};

/* Turns a median absolute deviation into the standard deviation of a normal distribution. */
#define MAD_TO_DEVIATION 1.4826

int
compare_times(const void *left, const void *right)
{
	return COMPARE(*(const msec *)left, *(const msec *)right);
}

static msec
middle_of(const msec *sorted, size_t count)
{
	return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : MSEC_UNKNOWN;
}

/*
 * Batcher's odd-even merge sort. Each submit sorts the readings of every step, and as this has no
 * branch on a value it is several times faster than qsort.
 */
static void
sort_times(msec *times, size_t count)
{
	for (size_t run = 1; run < count; run *= 2) {
		for (size_t gap = run; gap > 0; gap /= 2) {
			for (size_t block = gap & (run - 1); block + gap < count;
			     block += 2 * gap) {
				size_t end = (block ^ (block + gap)) < 2 * run
				                     ? MIN(block + gap, count - gap)
				                     : block;

				for (size_t i = block; i < end; i++) {
					msec a = times[i], b = times[i + gap];

					times[i] = MIN(a, b);
					times[i + gap] = MAX(a, b);
				}
			}
		}
	}
}

msec
median_of(msec *times, size_t count)
{
	sort_times(times, count);
	return middle_of(times, count);
}

/* The distance from the median within which `rank` + 1 times lie. Those are always neighbours. */
static msec
distance_at_rank(const msec *sorted, size_t count, msec median, size_t rank)
{
	msec least = INT64_MAX;

	for (size_t i = 0; i + rank < count; i++)
		least = MIN(least, MAX(median - sorted[i], sorted[i + rank] - median));
	return least;
}

/* The second largest of the distances that come before the latest streak of outliers. */
static msec
recurring_distance(const msec *times, size_t count, msec median, msec deviation)
{
	msec largest = 0, second = 0;
	size_t at = 0;

	while (at < count && llabs(times[at] - median) > NOISE_DEVIATIONS * deviation)
		at++;
	for (; at < count; at++) {
		msec distance = llabs(times[at] - median);

		second = MAX(second, MIN(largest, distance));
		largest = MAX(largest, distance);
	}
	return second;
}

struct spread
spread_of(const msec *times, size_t count, msec *room, msec *median)
{
	const msec *sorted = room;
	msec distance, deviation, recurring;

	*median = median_of(memcpy(room, times, count * sizeof(*times)), count);
	if (count == 0)
		return (struct spread){0, MSEC_UNKNOWN, MSEC_UNKNOWN, MSEC_UNKNOWN};
	distance = (distance_at_rank(sorted, count, *median, (count - 1) / 2) +
	            distance_at_rank(sorted, count, *median, count / 2)) /
	           2;
	deviation = (msec)((double)distance * MAD_TO_DEVIATION);
	recurring = recurring_distance(times, count, *median, deviation) / RECURRING_DEVIATIONS;
	return (struct spread){(uint32_t)count, sorted[0], sorted[count - 1],
	                       MAX(deviation, recurring)};
}
