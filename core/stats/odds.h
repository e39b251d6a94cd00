/* The odds that times have moved up, against all that noise can do. Times are logarithms here. */
#pragma once

#include "core/stats/shift.h"

/* Each true time lies within `width` around its `level`: the log has rounded it. */
struct readings {
	size_t count;
	double levels[TRACK_POINTS];
	double widths[TRACK_POINTS];
	double spread; /* a first guess */
};

/* The logarithm of the Bayes factor for a rise of the level that begins at the reading `split`. */
double odds_of_shift(const struct readings *readings, size_t split, const struct noise *noise);
