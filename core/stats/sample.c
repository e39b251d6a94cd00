#include "core/stats/sample.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* The median distance between two draws from a normal distribution, in deviations. */
#define MEDIAN_DISTANCE 0.954

/* Moves the values below `pivot` to the front, and with `ties` all that are not above it. It does
 * not branch, for speed. */
static size_t
partition(double *values, size_t count, double pivot, bool ties)
{
	size_t front = 0;

	for (size_t i = 0; i < count; i++) {
		double value = values[i];

		values[i] = values[front];
		values[front] = value;
		front += ties ? !(value > pivot) : value < pivot;
	}
	return front;
}

/* The value that sorting would put at `rank`. The smaller ones end up before it. */
static double
select_rank(double *values, size_t count, size_t rank)
{
	for (;;) {
		double pivot = values[count / 2];
		size_t below = partition(values, count, pivot, false);

		if (rank < below) {
			count = below;
			continue;
		}
		below += partition(values + below, count - below, pivot, true);
		if (rank < below)
			return pivot;
		values += below;
		count -= below;
		rank -= below;
	}
}

double
sample_median(const double *values, size_t count)
{
	double room[SAMPLE_LIMIT], upper, lower;

	assert(count > 0 && count <= SAMPLE_LIMIT);
	memcpy(room, values, count * sizeof(*values));
	upper = select_rank(room, count, count / 2);
	if (count % 2)
		return upper;
	lower = room[0];
	for (size_t i = 1; i < count / 2; i++)
		lower = room[i] > lower ? room[i] : lower;
	return (lower + upper) / 2;
}

double
sample_jitter(const double *values, size_t count)
{
	double distances[SAMPLE_LIMIT];

	if (count < 2)
		return 0;
	for (size_t i = 1; i < count; i++)
		distances[i - 1] = fabs(values[i] - values[i - 1]);
	return sample_median(distances, count - 1) / MEDIAN_DISTANCE;
}
