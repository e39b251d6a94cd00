#include "core/series/sample.h"

#include <math.h>

#include "core/stats/spread.h"

double
level_of(msec time)
{
	return log1p((double)time / SECOND);
}

void
sample_add(struct sample *sample, int64_t run, msec time)
{
	uint32_t kept = (uint32_t)MIN(time, READING_MAX_MS);

	sample->items[sample->count++] =
		(struct reading){(uint32_t)MAX(run, 0), kept & READING_MAX_MS, true, kept};
}

void
sample_drop_before(struct sample *sample, int64_t run)
{
	size_t count = sample_count_before(sample, run);

	sample->count -= count;
	sample->pinned -= MIN(sample->pinned, count);
	memmove(sample->items, sample->items + count, sample->count * sizeof(*sample->items));
}

size_t
sample_count_before(const struct sample *sample, int64_t run)
{
	size_t count = sample->count;

	while (count > 0 && sample->items[count - 1].run >= run)
		count--;
	return count;
}

msec
sample_median(const struct sample *sample, size_t from, size_t to)
{
	msec times[SAMPLE_MAX];

	for (size_t i = from; i < to; i++)
		times[i - from] = sample->items[i].time;
	return median_of(times, to - from);
}

msec
sample_latest(const struct sample *sample)
{
	return sample_median(sample, sample->count - MIN(sample->count, FEWEST_READINGS),
	                     sample->count);
}

size_t
sample_usual_range(const struct sample *sample, size_t *to, const struct policy *policy)
{
	if (sample->pinned == 0)
		return *to - MIN(*to, (size_t)policy->baseline_runs);
	*to = MIN(*to, sample->pinned);
	return 0;
}

msec
sample_usual(const struct sample *sample, size_t to, const struct policy *policy)
{
	size_t from = sample_usual_range(sample, &to, policy);

	return sample_median(sample, from, to);
}
