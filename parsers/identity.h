/* What tells a run from all others, however its log is packed and whatever is appended to it. */
#pragma once

#include "parsers/draft.h"
#include "parsers/input/trail.h"

struct fingerprint {
	uint64_t halves[2];
};

struct identity {
	struct fingerprint own;
	struct fingerprint former; /* of the run that naming 0 made of the same text */
};

/* `trails` has one for each file that `run`, built from `draft`, was read from. */
struct identity identity_of(const struct run *run, const struct draft *draft,
                            const struct trail *trails);
/* For a run that is made of two. The order does not matter. */
struct identity identity_join(struct identity a, struct identity b);
