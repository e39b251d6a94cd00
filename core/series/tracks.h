/*
 * The recent readings of each step of a series. They are a function of its runs alone: what they
 * mean is decided by the alerts and change points, each time that a run is judged.
 */
#pragma once

#include "core/profile/profile.h"

enum {
	/* A longer step, of over 24 days, gives no reading. */
	READING_MAX_MS = INT32_MAX,
	TRACK_READINGS = 64,
	/* The oldest run is forgotten while there are more than these. */
	TRACKS_MAX_RUNS = 256,
	TRACKS_MAX_STEPS = 2000000, /* over all the runs */
	TRACKS_MAX_KEYS = 2 * RUN_MAX_STEPS,
};

struct reading {
	uint32_t run;
	uint32_t time : 31;    /* its own, outside the steps in it */
	uint32_t critical : 1; /* on the critical path, or it may have been for want of a clock */
	uint32_t duration;
};

struct track {
	struct reading *readings; /* oldest first */
	uint16_t count;
	uint16_t capacity;
	char key[];
};

/* What is kept of a run as a whole. */
struct column {
	int64_t run;
	msec wall; /* without what it waited for a person; unknown with no clock */
	msec idle; /* the wall time that is in no step of the critical path; or unknown */
	msec work; /* the sum of its readings */
	int64_t steps;
	uint64_t keys; /* a hash of the set of steps with a reading */
	int64_t naming;
	msec once_unnamed; /* the part of `work` in such steps; unknown if it has none */
	msec widened;
	const char *commit; /* may be NULL */
};

struct observed {
	const struct step *step;
	struct reading reading;
};

/* The readings of one run. It points into the run. */
struct observation {
	const struct profile *profile;
	struct column column;
	VEC(struct observed) steps;
};

struct tracks {
	uint32_t key_version; /* a run whose keys follow other rules gives no readings */
	size_t kept;          /* readings of each step */
	size_t bytes;
	size_t column_count;
	struct column *columns; /* oldest first */
	struct arena *index_arena;
	VEC(struct track *) list; /* in no order */
	struct map index;
};

const struct observation *observe(struct arena *arena, const struct run *run,
                                  int64_t number) NEVER_NULL;

struct tracks *tracks_open(uint32_t key_version, size_t kept) NEVER_NULL;
/* These two take NULL. */
void tracks_close(struct tracks *tracks);
const struct track *tracks_find(const struct tracks *tracks, const char *key);
size_t tracks_bytes(const struct tracks *tracks);
/* Runs are added in the order of their numbers. */
void tracks_add(struct tracks *tracks, const struct observation *observation);
/* The two parts of that, with which tracks that were saved are filled again. */
void tracks_add_column(struct tracks *tracks, struct column column);
void tracks_add_readings(struct tracks *tracks, const char *key, const struct reading *readings,
                         size_t count);
