#include "core/series/window.h"

#include <math.h>

#include "core/diff/baseline.h"
#include "core/diff/step_finder.h"
#include "core/stats/sample.h"

enum {
	/* A step shows the noise of its series if it is so many times its resolution, */
	GAUGE_RESOLUTIONS = 5,
	/* and at least so long. */
	SHORTEST_GAUGE = 100,
	/* With fewer such steps, a slow run cannot be told from a slow step. */
	FEWEST_GAUGES = 8,
	/* What is assumed of a series counts as so many steps, or so many times of steps. */
	ASSUMED_STEPS = 2,
	ASSUMED_TIMES = 60,
};

#define ASSUMED_SPREAD 0.08
#define ASSUMED_OUTLIERS 0.03
/* A time is a stray if it is over its usual by so many deviations, and by this logarithm. */
#define STRAY_DEVIATIONS 4
#define STRAY_DISTANCE 0.4
/* Not every outlier is far enough out to be counted as a stray. */
#define OUTLIERS_PER_STRAY 1.3
/* Where times stray more, more steps have a second mode. */
#define MODES_PER_OUTLIER 9

/* The steps from which the noise is learned, with the logarithm of each time over the usual. */
struct gauges {
	size_t count;
	double *rows[SAMPLE_LIMIT]; /* NAN for no time */
};

static msec *
times_of(const struct window *window, const struct column *column)
{
	size_t steps = window->diff->profile->run->steps.count;

	return window->times + (size_t)(column - window->columns.items) * steps;
}

msec
window_time(const struct window *window, const struct step *step, const struct column *column)
{
	return step ? times_of(window, column)[step - window->diff->profile->run->steps.items]
	            : column->total;
}

static void
fill_column(struct window *window, struct step_finder *finder, struct column *column)
{
	const struct run *run = window->diff->profile->run;
	msec *times = times_of(window, column);
	size_t shared = 0;

	for (size_t i = 0; i < run->steps.count; i++)
		times[i] = MSEC_UNKNOWN;
	VEC_EACH(step, &column->past.run->steps) {
		int32_t row = step_finder_find(finder, step->key);

		if (row == NO_STEP)
			continue;
		shared++;
		if (step_is_timed_in_full(step))
			times[row] = step->duration;
	}
	column->same_work = is_same_work(shared, run->steps.count, column->past.run->steps.count);
	/* A series may outgrow its baseline, and still be compared with it. */
	if (window->diff->basis == BASIS_WALL && msec_known(window->diff->delta))
		column->same_work |=
			is_same_work(shared, window->diff->baseline->usual->steps.count,
		                     column->past.run->steps.count);
}

static bool
is_gauge(const struct change *change)
{
	return change->innermost &&
	       change->before->duration >=
	               MAX(GAUGE_RESOLUTIONS * change->before->resolution, SHORTEST_GAUGE);
}

/* Takes them evenly from the whole run if there are too many. */
static void
pick_gauges(struct arena *arena, const struct window *window, struct gauges *gauges)
{
	size_t all = 0, seen = 0;

	VEC_EACH(change, &window->diff->changes)
		all += is_gauge(change);
	VEC_EACH(change, &window->diff->changes) {
		double *row;

		if (!is_gauge(change) || seen++ * SAMPLE_LIMIT < gauges->count * all)
			continue;
		row = ARENA_ARRAY(arena, double, window->columns.count);
		gauges->rows[gauges->count++] = row;
		VEC_EACH(column, &window->columns) {
			msec time = window_time(window, change->after, column);

			*row++ = msec_known(time) ? logf((float)MAX(time, 1) /
			                                 (float)change->before->duration)
			                          : NAN;
		}
	}
}

static void
find_factors(struct window *window, const struct gauges *gauges)
{
	window->has_factors = gauges->count >= FEWEST_GAUGES;
	for (size_t i = 0; i < window->columns.count; i++) {
		double values[SAMPLE_LIMIT];
		size_t count = 0;

		for (size_t row = 0; row < gauges->count; row++) {
			values[count] = gauges->rows[row][i];
			if (!isnan(values[count]))
				count++;
		}
		if (count >= FEWEST_GAUGES)
			window->columns.items[i].factor = sample_median(values, count);
	}
}

/* The newest times of a gauge but for the new run's, without the factors of their runs. */
static size_t
take_residuals(const struct window *window, const double *row, double *residuals)
{
	size_t count = 0;

	for (size_t i = window->columns.count - 1; i-- > 0 && count < SAMPLE_LIMIT;) {
		const struct column *column = &window->columns.items[i];

		if (!isnan(row[i]) && column->past.verdict != VERDICT_REGRESSED)
			residuals[count++] = row[i] - column->factor;
	}
	return count;
}

static void
learn_noise(struct window *window, const struct gauges *gauges)
{
	double strays = ASSUMED_TIMES * ASSUMED_OUTLIERS, times = ASSUMED_TIMES;
	double spreads = ASSUMED_STEPS * log(ASSUMED_SPREAD), steps = ASSUMED_STEPS;
	struct noise *noise = &window->noise;

	for (size_t row = 0; row < gauges->count; row++) {
		double residuals[SAMPLE_LIMIT], spread;
		size_t count = take_residuals(window, gauges->rows[row], residuals);

		if (count < 3)
			continue;
		spread = sample_jitter(residuals, count);
		spreads += log(MAX(spread, 0.02));
		steps++;
		times += (double)count;
		for (size_t i = 0; i < count; i++)
			strays += residuals[i] > MAX(STRAY_DEVIATIONS * spread, STRAY_DISTANCE);
	}
	noise->spread = exp(spreads / steps);
	noise->outliers = MAX(OUTLIERS_PER_STRAY * strays / times, 0.004);
	noise->modes = MIN(MODES_PER_OUTLIER * noise->outliers, 0.5);
}

/* A step that the column lacks counts as usual, so that steps may come and go. */
static msec
sum_of_steps(const struct window *window, const struct column *column)
{
	msec sum = 0;

	VEC_EACH(change, &window->diff->changes) {
		msec time;

		if (!change->innermost)
			continue;
		time = window_time(window, change->after, column);
		sum += msec_known(time) ? time : change->before->duration;
	}
	return sum;
}

/* A sum is at the mercy of its longest steps, so the typical step speaks for a run of many. */
static msec
total_of(const struct window *window, const struct column *column)
{
	const struct diff *diff = window->diff;

	if (!column->same_work || !msec_known(diff->delta))
		return MSEC_UNKNOWN;
	if (diff->basis == BASIS_WALL)
		return column->past.run->duration;
	if (!window->has_factors)
		return sum_of_steps(window, column);
	return (msec)MIN((double)diff->before * exp(column->factor), (double)MSEC_LONGEST);
}

void
window_fill(struct arena *arena, struct window *window)
{
	const struct run *run = window->diff->profile->run;
	size_t cells = run->steps.count * window->columns.count;
	struct step_finder finder = step_finder_open(arena, run);
	struct gauges gauges = {0};

	window->steps = run_index(arena, run);
	window->times = ARENA_ARRAY(arena, msec, cells);
	VEC_EACH(column, &window->columns)
		fill_column(window, &finder, column);
	pick_gauges(arena, window, &gauges);
	find_factors(window, &gauges);
	learn_noise(window, &gauges);
	VEC_EACH(column, &window->columns)
		column->total = total_of(window, column);
}
