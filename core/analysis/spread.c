#include "core/analysis/spread.h"

/* Up to this size, which covers a rolling baseline, sorting by insertion beats qsort. */
enum {
	SMALL_SAMPLE = 48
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

struct spread
spread_of(msec *times, size_t count, msec *median)
{
	struct spread spread = {(uint32_t)count, MSEC_UNKNOWN, MSEC_UNKNOWN, MSEC_UNKNOWN};

	*median = median_of(times, count);
	if (count == 0)
		return spread;
	spread.fastest = times[0];
	spread.slowest = times[count - 1];
	for (size_t i = 0; i < count; i++)
		times[i] = MAX(times[i] - *median, *median - times[i]);
	spread.deviation = (msec)((double)median_of(times, count) * MAD_TO_DEVIATION);
	return spread;
}
