/* Robust summaries of a few numbers: at least one, and at most SAMPLE_LIMIT. */
#pragma once

#include <stddef.h>

enum {
	SAMPLE_LIMIT = 64
};

double sample_median(const double *values, size_t count);
/* A standard deviation, from the differences of neighbours: a change of level leaves it alone. */
double sample_jitter(const double *values, size_t count);
