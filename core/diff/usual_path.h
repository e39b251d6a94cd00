/* The critical path of a baseline: one that a real run took, at the usual pace. */
#pragma once

#include "core/diff/match.h"

/* The steps of `usual` at the times of the baseline's pattern; `usual` itself if it has none. */
const struct run *usual_path_pattern(struct arena *arena, const struct baseline *baseline);

struct usual_path {
	const struct profile *profile; /* of the pattern, but its legs and own times are medians */
	msec length;                   /* their sum, which the median wall time need not be */
};

struct usual_path usual_path_find(const struct match *match, struct path_hints hints);
