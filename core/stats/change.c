#include "core/stats/change.h"

#include <assert.h>
#include <math.h>

#include "core/base/attributes.h"

/* The kernel's width: at least BLUR, and JITTER of the mean change from one value to the next. */
#define BLUR 0.08
#define JITTER 0.2
/* The density of a value that is unlike any before. */
#define STRAY 0.02
/* A short history may hide a second mode, so it has the strays of so many more values. */
#define UNSEEN 10
/* Values that repeat each other more closely than this make strays less likely, */
#define CLOSE 0.06
/* until there are so many of them that the kernels tell. */
#define AMPLE 50
/* Rises are tried this many widths apart. */
#define GRID 0.7
/* The part of the width that smooths a rank. */
#define RANK_BLUR 0.35

enum {
	RECENT = 12,
};

/* Student's t with 7 degrees of freedom, which needs no exp() or pow(). */
static double
kernel(double distance, double width)
{
	double u = 1 / (1 + distance * distance / (7 * width * width));

	u *= u;
	return u * u * 0.385 / width;
}

static double
width_of(const double *levels, size_t count)
{
	double sum = 0;

	for (size_t i = 1; i < count; i++)
		sum += fabs(levels[i] - levels[i - 1]);
	return hypot(BLUR, JITTER * sum / (double)MAX(count - 1, 1));
}

static double
sum_kernels(const double *levels, size_t count, double level, double width)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += kernel(level - levels[i], width);
	return sum;
}

/* The last `late` values, among which a rise may begin. */
struct search {
	const double *levels;
	size_t early;
	size_t late;
	double width;
	/* For each late value: its kernels and strays, from each possible start up to itself. */
	double since[CHANGE_LONGEST][CHANGE_LONGEST];
};

/*
 * For each start, the likelihood of the values from it on, if they have all risen by `size`. The
 * densities are not divided by their number of kernels, which cancels in a ratio.
 */
static void
weigh_starts(const struct search *search, double size, double *likelihoods)
{
	const double *late = search->levels + search->early;

	for (size_t j = 0; j < search->late; j++) {
		double before =
			sum_kernels(search->levels, search->early, late[j] - size, search->width);

		likelihoods[j] = 1;
		for (size_t start = 0; start <= j; start++) {
			likelihoods[start] *= before + search->since[j][start];
			before += kernel(late[j] - size - late[start], search->width);
		}
	}
}

static double
stray_density(const double *levels, size_t count)
{
	double unrest = -1; /* the change itself is one large difference */

	for (size_t i = 1; i < count; i++)
		unrest += fmin(fabs(levels[i] - levels[i - 1]) / CLOSE, 1);
	unrest = fmax(unrest, 0) / (double)(count - 2);
	return STRAY * fmax(unrest * unrest, fmin((double)(count - 3) / AMPLE, 1));
}

static void
sum_since(struct search *search)
{
	double stray = stray_density(search->levels, search->early + search->late);
	const double *late = search->levels + search->early;

	for (size_t j = 0; j < search->late; j++) {
		double sum = stray * ((double)(search->early + j) + UNSEEN);

		for (size_t start = j + 1; start-- > 0;) {
			sum += start < j ? kernel(late[j] - late[start], search->width) : 0;
			search->since[j][start] = sum;
		}
	}
}

/* No larger rise fits the newest values, which every start includes. */
static double
largest_rise(const double *levels, size_t count, size_t fewest)
{
	double lowest = INFINITY, highest = -INFINITY;

	for (size_t i = 0; i < count; i++) {
		if (i < count - fewest)
			lowest = fmin(lowest, levels[i]);
		else
			highest = fmax(highest, levels[i]);
	}
	return highest - lowest;
}

/*
 * A few slow values in a row are mostly a blip, unless there is little else. An old start has been
 * tested often before.
 */
static double
prior_of(size_t length, size_t count)
{
	if (length > RECENT)
		return 1 / (double)(length - RECENT + 1);
	return length > 4 || length * 3 >= count * 2 ? 1 : length == 4 ? 0.6 : 0.35;
}

struct rise
change_find_rise(const double *levels, size_t count, size_t fewest, size_t longest, double least)
{
	struct search search = {levels, count - longest, longest, width_of(levels, count)};
	double none[CHANGE_LONGEST] = {0}, risen[CHANGE_LONGEST] = {0}, odds[CHANGE_LONGEST] = {0};
	double step = GRID * search.width, best = 0;
	double reach = fmax(largest_rise(levels, count, fewest) - least, 0) + 2 * search.width;
	struct rise rise = {0, fewest};

	assert(fewest >= 3 && fewest <= longest && longest < count && longest <= CHANGE_LONGEST);
	sum_since(&search);
	weigh_starts(&search, 0, none);
	for (int size = 0; size * step < reach; size++) {
		weigh_starts(&search, least + (size + 0.5) * step, risen);
		for (size_t start = 0; start + fewest <= longest; start++)
			odds[start] += step * risen[start] / none[start];
	}
	for (size_t length = fewest; length <= longest; length++) {
		double own = odds[longest - length];

		rise.odds += own * prior_of(length, count);
		if (own > best) {
			best = own;
			rise.length = length;
		}
	}
	return rise;
}

double
change_evidence_against(const double *levels, size_t count, double rise, double level)
{
	double width = width_of(levels, count), strays = STRAY * (double)count;

	return log((sum_kernels(levels, count, level, width) + strays) /
	           (sum_kernels(levels, count, level - rise, width) + strays));
}

double
change_tail(const double *levels, size_t count, double level)
{
	double width = width_of(levels, count) * RANK_BLUR, sum = 0;

	/* The logistic stand-in for a normal tail. */
	for (size_t i = 0; i < count; i++)
		sum += 0.5 - 0.5 * tanh(0.85 * (level - levels[i]) / width);
	return sum / (double)count;
}
