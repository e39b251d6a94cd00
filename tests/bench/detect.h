/* The parts of the detection benchmark. */
#pragma once

#include "core/model/run.h"

enum shape {
	SHAPE_WHOLE,       /* every run creates all 60 resources, on ten workers */
	SHAPE_INCREMENTAL, /* a run changes a few of them, or none */
	SHAPE_JOB,         /* one long step that often misses its cache */
	SHAPE_NO_CLOCK,    /* 150 steps with durations only */
	SHAPE_REAL,        /* the times of one real CI job, shuffled */
	SHAPE_COUNT
};

/* What happens after the first, healthy runs. */
struct plant {
	double factor;
	size_t runs;
	bool compounds;
	bool every_step;
	size_t lasts; /* for so many runs; 0 for good */
};

struct history {
	VEC(const struct run *) runs;
	size_t before;
	const char *target; /* the step that is slowed; NULL for the whole run */
};

typedef VEC(msec) time_list;
typedef VEC(time_list) job_list;

/* detect_model.c */

/* Uniform in [0, 1). */
double random_share(uint64_t *state);
/* One seed gives the same noise with every plant. */
struct history simulate(struct arena *arena, enum shape shape, uint64_t seed,
                        const struct plant *plant);

/* detect_real.c */

/* Reads rows of run,date,step,seconds, and keeps the jobs with many times of over a minute. */
int jobs_read(struct arena *arena, const char *path, job_list *jobs, struct err *err);
struct history shuffle_job(struct arena *arena, const job_list *jobs, uint64_t seed,
                           const struct plant *plant);
