/*
 * Tests on a history of logarithms, oldest first. Each predicts a value from earlier ones with a
 * kernel density, so what was seen before, such as a cache miss, is expected again.
 */
#pragma once

#include <stddef.h>

enum {
	CHANGE_LONGEST = 36,
};

struct rise {
	double odds;   /* the Bayes factor of a rise against none */
	size_t length; /* how many of the newest values most likely follow it */
};

/* For a rise of `least` or more that has lasted from `fewest` to `longest` values, of `count`. */
struct rise change_find_rise(const double *levels, size_t count, size_t fewest, size_t longest,
                             double least);
/* The logarithm of how much likelier `level` is among `levels` than among them raised by `rise`. */
double change_evidence_against(const double *levels, size_t count, double rise, double level);
/* The share of `levels` that are as high as `level`, as a smoothed rank. */
double change_tail(const double *levels, size_t count, double level);
