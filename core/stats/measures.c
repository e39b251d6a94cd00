/*
 * Batcher's merge exchange. It compares the same places whatever the values are, so there is no
 * branch to guess wrong and the measures can go side by side.
 */
#include "core/stats/measures.h"

static void
put_in_order(struct measures *restrict low, struct measures *restrict high)
{
#pragma GCC unroll MEASURE_COUNT
	for (int i = 0; i < MEASURE_COUNT; i++) {
		double a = low->of[i], b = high->of[i];

		low->of[i] = a < b ? a : b;
		high->of[i] = a > b ? a : b;
	}
}

/* In every other block from `first` on, orders each run with the one `distance` after it. */
static void
order_blocks(struct measures *runs, size_t count, size_t first, size_t block, size_t distance)
{
	for (size_t i = first; i + distance < count; i++, i += (i & block) ^ first)
		put_in_order(&runs[i], &runs[i + distance]);
}

void
measures_sort(struct measures *runs, size_t count)
{
	size_t half = 1;

	while (half * 2 < count)
		half *= 2;
	for (size_t block = half; block > 0; block /= 2) {
		order_blocks(runs, count, 0, block, block);
		for (size_t reach = half; reach > block; reach /= 2)
			order_blocks(runs, count, block, block, reach - block);
	}
}

static size_t
first_known(const struct measures *runs, size_t count, enum measure what)
{
	size_t first = count > 0 && runs[count - 1].of[what] < 0 ? count : 0;

	while (first < count && runs[first].of[what] < 0)
		first++;
	return first;
}

msec
measures_median(const struct measures *runs, size_t count, enum measure what)
{
	size_t first = first_known(runs, count, what);

	if (first == count)
		return MSEC_UNKNOWN;
	return (msec)(runs[(first + count - 1) / 2].of[what] + runs[(first + count) / 2].of[what]) /
	       2;
}

size_t
measures_copy_known(const struct measures *runs, size_t count, enum measure what, msec *out)
{
	size_t known = 0;

	for (size_t i = 0; i < count; i++) {
		out[known] = (msec)runs[i].of[what];
		known += msec_known(out[known]);
	}
	return known;
}
