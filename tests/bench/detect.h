/* The parts of the detection benchmark. */
#pragma once

#include "core/model/run.h"

/* The times of every step in every run; the first `baseline` runs are healthy. */
struct table {
	size_t baseline;
	size_t runs;
	size_t steps;
	const char **keys;
	msec *resolutions;
	msec *times; /* a row of runs for each step */
};

/* What is planted in the runs after the baseline. */
struct plant {
	const char *name;
	double factor;
	size_t within; /* it must be confirmed by this run */
	bool compounds;
	bool every_step;
};

/* The alerts that a rule raised in the runs after the baseline, which count from 1. */
struct outcome {
	size_t alarmed; /* runs from FIRST_SCORED_RUN on in which a new alert opened */
	size_t slower;  /* runs that were called slower */
	size_t caught;  /* the run in which the target's alert opened, or 0 */
};

enum {
	FIRST_SCORED_RUN = 3,
};

/* Targets that are no step. */
#define NO_TARGET SIZE_MAX
#define WHOLE_RUN (SIZE_MAX - 1)

struct rule {
	const char *name;
	struct outcome (*apply)(const struct rule *rule, const struct table *table, size_t target);
	bool rolling;
	bool t_test;
	size_t repeats;
};

/* detect_model.c */

struct table table_new(struct arena *arena, size_t baseline, size_t later, size_t steps);
/* Uniform in [0, 1). */
double random_share(uint64_t *state);
/* One seed gives the same noise with every plant and baseline. Sets the step that is slowed. */
struct table simulate(struct arena *arena, uint64_t seed, size_t baseline,
                      const struct plant *plant, size_t *target);

/* detect_rules.c */

struct outcome apply_lapwing(const struct rule *rule, const struct table *table, size_t target);
struct outcome apply_repeats(const struct rule *rule, const struct table *table, size_t target);

/* detect_real.c */

/* Reads rows of run,date,step,seconds, and keeps the steps that every run has. */
int table_read(struct arena *arena, const char *path, struct table *table, struct err *err);
