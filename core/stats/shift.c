/* Finds the likeliest start of a shift cheaply, and has only a promising one weighed in full. */
#include "core/stats/shift.h"

#include <math.h>

#include "core/base/vec.h"
#include "core/stats/odds.h"
#include "core/stats/sample.h"

enum {
	/* One run is never enough: it may be an outlier. */
	FEWEST_SLOW_RUNS = 2,
	/* Either side of a shift must have so many runs. */
	SOLID_RUNS = 5,
	/* The series' typical spread counts as so many runs of the step itself. */
	BORROWED_RUNS = 3,
};

/* In the first look a time counts for at most so many deviations, and a shift needs so many. */
#define CLIP 3.0
#define PROMISING 2.6
/* Even an exact time stands for an interval, as densities are taken over one. */
#define NARROWEST 0.001

/* A poller notices that work is done at a multiple of its interval, and a little after. */
static bool
is_polled_every(const struct track *track, msec interval)
{
	for (size_t i = 0; i < track->count; i++) {
		if (track->times[i] < interval || track->times[i] % interval > 2 * SECOND)
			return false;
	}
	return true;
}

static msec
polling_interval(const struct track *track)
{
	static const msec intervals[] = {MINUTE, 30 * SECOND, 15 * SECOND, 10 * SECOND};

	for (size_t i = 0; i < COUNT_OF(intervals); i++) {
		if (intervals[i] > track->resolution && is_polled_every(track, intervals[i]))
			return intervals[i];
	}
	return 0;
}

/* A source may round without saying so. */
static msec
resolution_of(const struct track *track)
{
	for (size_t i = 0; i < track->count; i++) {
		if (track->times[i] % SECOND != 0)
			return MAX(track->resolution, 1);
	}
	return MAX(track->resolution, SECOND);
}

static void
take_readings(const struct track *track, const struct noise *noise, struct readings *readings)
{
	msec interval = polling_interval(track);
	double width = (double)(interval ? interval : resolution_of(track)), jitter, rounding;
	double runs = (double)track->count;

	readings->count = track->count;
	for (size_t i = 0; i < track->count; i++) {
		msec time = track->times[i];
		double middle = (double)(interval ? time - time % interval - interval / 2 : time);

		middle = MAX(middle, width / 2);
		readings->levels[i] = log(middle) - track->factors[i];
		readings->widths[i] = MAX(width / middle, NARROWEST);
	}
	jitter = sample_jitter(readings->levels, track->count);
	rounding = readings->widths[0] / 4;
	jitter = MAX(jitter, rounding);
	readings->spread =
		sqrt((runs * jitter * jitter + BORROWED_RUNS * noise->spread * noise->spread) /
	             (runs + BORROWED_RUNS));
}

static bool
may_split(const struct track *track, size_t runs)
{
	return runs >= FEWEST_SLOW_RUNS && MAX(runs - 1, track->count - runs) >= SOLID_RUNS;
}

/* How many of the newest readings stand out most from the rest; 0 if none do. */
static size_t
first_look(const struct track *track, const struct readings *readings)
{
	size_t count = track->count, best = 0;
	size_t early = MAX(count - track->testable, count / 2);
	double centre = sample_median(readings->levels, early), scores[TRACK_POINTS];
	double all = 0, late = 0, highest = PROMISING;

	for (size_t i = 0; i < count; i++) {
		double score = (readings->levels[i] - centre) / readings->spread;

		scores[i] = MAX(MIN(score, CLIP), -CLIP);
		all += scores[i];
	}
	for (size_t runs = 1; runs <= track->testable; runs++) {
		double after = (double)runs, before = (double)(count - runs), contrast;

		late += scores[count - runs];
		contrast = (late / after - (all - late) / before) / sqrt(1 / after + 1 / before);
		if (contrast > highest && may_split(track, runs)) {
			highest = contrast;
			best = runs;
		}
	}
	return best;
}

/* The split that puts the most readings on the side of the level that they are nearer to. */
static size_t
sharpen(const struct track *track, const struct readings *readings, double usual, double now)
{
	double half = (now - usual) / 2, reach = MAX(half, readings->spread), sum = 0, highest = 0;
	size_t best = 0;

	for (size_t runs = 1; runs <= track->testable; runs++) {
		sum += MAX(MIN(readings->levels[track->count - runs] - usual - half, reach),
		           -reach);
		if (sum > highest) {
			highest = sum;
			best = runs;
		}
	}
	return best;
}

struct shift
shift_find(const struct track *track, const struct noise *noise, double least)
{
	struct readings readings = {0};
	double usual, now;
	size_t runs;

	if (track->testable < FEWEST_SLOW_RUNS || track->count <= track->testable)
		return (struct shift){0};
	take_readings(track, noise, &readings);
	runs = first_look(track, &readings);
	if (runs == 0)
		return (struct shift){0};
	usual = sample_median(readings.levels, track->count - runs);
	now = sample_median(readings.levels + track->count - runs, runs);
	runs = now - usual < least ? 0 : sharpen(track, &readings, usual, now);
	if (!may_split(track, runs))
		return (struct shift){0};
	return (struct shift){runs, odds_of_shift(&readings, track->count - runs, noise)};
}
