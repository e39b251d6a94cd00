/* A stretch of readings, as the tests take it. */
#pragma once

#include "core/series/series.h"

enum {
	SAMPLE_MAX = TRACKS_MAX_RUNS + TRIAL_RUNS + 1,
};

/* Readings of one subject, oldest first. The run's own is the last. */
struct sample {
	size_t count;
	size_t pinned; /* the first so many are */
	struct reading items[SAMPLE_MAX];
};

void sample_add(struct sample *sample, int64_t run, msec time);
void sample_drop_before(struct sample *sample, int64_t run);
/* How many of the readings came before `run`. */
size_t sample_count_before(const struct sample *sample, int64_t run);
/* Of the times from index `from` up to `to`; unknown if there are none. */
msec sample_median(const struct sample *sample, size_t from, size_t to);
/* The same for the last few. */
msec sample_latest(const struct sample *sample);
/* The readings that are usual before index `*to`: the pinned ones, or else the latest. */
size_t sample_usual_range(const struct sample *sample, size_t *to, const struct policy *policy);
/* Their median. */
msec sample_usual(const struct sample *sample, size_t to, const struct policy *policy);
/* The scale on which times are tested, where the same share is the same distance. */
double level_of(msec time);
