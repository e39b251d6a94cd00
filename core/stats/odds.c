/*
 * A step's times scatter around a level, and now and then one is an outlier. Some steps have a
 * second mode above the first. None of these is known, so both explanations, one level and two,
 * are averaged over a grid of levels, spreads and modes.
 */
#include "core/stats/odds.h"

#include <math.h>

#include "core/base/vec.h"

enum {
	CELLS = 48, /* of the grid of levels */
	SPREADS = 6,
};

/* The spreads that are tried, as multiples of the first guess. */
#define LEAST_SPREAD 0.33
#define SPREAD_RATIO 1.45
/* How far the spreads of steps lie from their series' typical one, as a logarithm. */
#define SPREAD_OF_SPREADS 0.75
#define SMALLEST_SPREAD 0.01
/* The scale of a logistic distribution with a deviation of 1. */
#define LOGISTIC_SCALE 0.56
/* Shifts, and distances between modes, start at the first figure and thin out by the second. */
#define LEAST_SHIFT 0.08
#define SHIFT_SCALE 0.4
#define LEAST_GAP 0.2
#define GAP_SCALE 0.7
/* Most outliers take up to five times as long as usual. */
#define OUTLIER_REACH 1.6

/* How often a step is in its upper mode, and how common such steps are among those with two. */
static const struct {
	double share;
	double weight;
} mode_kinds[] = {{0.13, 0.4}, {0.3, 0.52}, {0.75, 0.08}};

struct grid {
	const struct readings *readings;
	size_t split;
	double lowest;
	double cell;
	/* The density of each reading at each level: as an outlier, and in all. */
	double stray[TRACK_POINTS][CELLS];
	double density[TRACK_POINTS][2 * CELLS]; /* a second mode may lie beyond the grid */
	double steady;
	double shifted;
};

/* The grid spans all readings but the lowest and the highest, which may be outliers. */
static void
lay_grid(struct grid *grid)
{
	const struct readings *readings = grid->readings;
	double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
	double margin = readings->spread + 3 * SMALLEST_SPREAD;

	for (size_t i = 0; i < readings->count; i++) {
		double from = readings->levels[i] - readings->widths[i] / 2;
		double to = from + readings->widths[i];

		low[1] = MIN(low[1], MAX(low[0], from));
		low[0] = MIN(low[0], from);
		high[1] = MAX(high[1], MIN(high[0], to));
		high[0] = MAX(high[0], to);
	}
	grid->lowest = low[1] - margin;
	grid->cell = (high[1] + margin - grid->lowest) / (CELLS - 1);
}

static double
outlier_density(double distance)
{
	double beyond = distance < 0 ? -3 * distance : MAX(distance - OUTLIER_REACH, 0) * 2;

	return 0.02 + (distance < 0 ? 0.25 : 0.45) / (1 + beyond * beyond);
}

static void
fill_strays(struct grid *grid, double share)
{
	for (size_t i = 0; i < grid->readings->count; i++) {
		double distance = grid->readings->levels[i] - grid->lowest;

		for (int cell = 0; cell < CELLS; cell++)
			grid->stray[i][cell] =
				share * outlier_density(distance - cell * grid->cell);
		for (int cell = CELLS; cell < 2 * CELLS; cell++)
			grid->density[i][cell] = grid->stray[i][CELLS - 1];
	}
}

/* The logistic distribution is nearly normal, and the chance of an interval is cheap in it. */
static void
fill_densities(struct grid *grid, double spread)
{
	const struct readings *readings = grid->readings;
	double scale = LOGISTIC_SCALE * hypot(spread, MAX(grid->cell / 2, SMALLEST_SPREAD));
	double growth = exp(grid->cell / scale), powers[CELLS] = {1};
	double reach = 1.5 * CELLS * grid->cell;

	for (int cell = 1; cell < CELLS; cell++)
		powers[cell] = powers[cell - 1] * growth;
	for (size_t i = 0; i < readings->count; i++) {
		double width = readings->widths[i], at = readings->levels[i] - grid->lowest;
		double from = exp(-MAX(MIN(at - width / 2, reach), -reach / 3) / scale);
		double fall = exp(-width / scale), height = (1 - fall) / width;

		for (int cell = 0; cell < CELLS; cell++) {
			double odds = from * powers[cell];

			grid->density[i][cell] = height * odds / ((1 + odds) * (1 + odds * fall)) +
			                         grid->stray[i][cell];
		}
	}
}

static void
multiply(double *restrict product, const double *restrict lower, const double *restrict upper,
         double share)
{
	for (int cell = 0; cell < CELLS; cell++)
		product[cell] *= lower[cell] + share * (upper[cell] - lower[cell]);
}

/* Adds both explanations, for a step that spends `share` of its runs `gap` cells higher. */
static void
weigh(struct grid *grid, int gap, double share, double weight)
{
	int least = (int)MIN(ceil(LEAST_SHIFT / grid->cell), CELLS);
	double decay = exp(-grid->cell / SHIFT_SCALE), below = 0;
	double before[CELLS], after[CELLS];

	for (int cell = 0; cell < CELLS; cell++)
		before[cell] = after[cell] = 1;
	for (size_t i = 0; i < grid->readings->count; i++)
		multiply(i < grid->split ? before : after, grid->density[i], grid->density[i] + gap,
		         share);
	for (int cell = 0; cell < CELLS; cell++) {
		below = cell < least ? 0 : below * decay + before[cell - least] * (1 - decay);
		grid->steady += weight * before[cell] * after[cell];
		grid->shifted += weight * below * after[cell];
	}
}

static void
weigh_modes(struct grid *grid, double spread, double weight)
{
	int stride = (int)MAX(MIN(1.5 * spread / grid->cell, CELLS), 1);
	double decay = exp(-stride * grid->cell / GAP_SCALE);

	weight *= 1 - decay;
	for (int gap = (int)ceil(LEAST_GAP / grid->cell); gap < CELLS; gap += stride) {
		for (size_t i = 0; i < COUNT_OF(mode_kinds); i++)
			weigh(grid, gap, mode_kinds[i].share, weight * mode_kinds[i].weight);
		weight *= decay;
	}
}

double
odds_of_shift(const struct readings *readings, size_t split, const struct noise *noise)
{
	struct grid grid = {.readings = readings, .split = split};
	double spread = readings->spread * LEAST_SPREAD;

	lay_grid(&grid);
	fill_strays(&grid, noise->outliers);
	for (int i = 0; i < SPREADS; i++) {
		double oddness = log(spread / noise->spread) / SPREAD_OF_SPREADS;
		double weight = pow(1 + oddness * oddness / 9, -5);

		fill_densities(&grid, spread);
		weigh(&grid, 0, 0, weight * (1 - noise->modes));
		weigh_modes(&grid, spread, weight * noise->modes);
		spread *= SPREAD_RATIO;
	}
	return log(grid.shifted / grid.steady);
}
