/* Weighs whether one measurement has moved to a higher level and stayed there. */
#pragma once

#include "core/base/msec.h"

enum {
	/* The most runs that are weighed. Their densities are multiplied, and must fit a double. */
	TRACK_POINTS = 60,
};

/* One measurement over the runs that have it, oldest first. */
struct track {
	size_t count;
	size_t testable; /* the change may have begun in so many of the newest points */
	msec times[TRACK_POINTS];
	/* How much slower than usual the rest of each run was, as a logarithm. */
	double factors[TRACK_POINTS];
	msec resolution;
};

/* What the steps of a series have in common. */
struct noise {
	double spread;   /* of a typical step, as a deviation of logarithms */
	double outliers; /* the share of times that are far out */
	double modes;    /* the share of steps with a second usual time, as a cache gives */
};

struct shift {
	size_t runs;     /* how many of the newest points are at the new level; 0 for no shift */
	double evidence; /* the logarithm of how much better a shift explains them than chance */
};

/* Passes over a shift of less than `least`, a logarithm, and one that is plainly chance. */
struct shift shift_find(const struct track *track, const struct noise *noise, double least);
