/*
 * The baseline that explains a verdict. Its times come from the tracks, like the verdict's. The way
 * in which its steps fit together comes from a few whole runs, which the caller loads.
 */
#pragma once

#include "core/model/baseline.h"
#include "core/series/series.h"

/* The run that best stands for a series' work; 0 if there is none. */
int64_t usual_model_run(const struct series *series);
/* Compares that run with the series as if it came next, and changes nothing. */
const struct comparison *usual_compare(struct arena *arena, const struct series *series,
                                       const struct run *model, int64_t number) NEVER_NULL;
/* Whether a run of so many steps does only a small part of that work. */
bool usual_is_small_part(const struct series *series, int64_t steps);
/* A few runs of the same work, which give the shape. They seldom change. May be empty. */
number_list usual_shape_runs(const struct comparison *c);
/* `shape` is the baseline of those few, or NULL. The result points into it, and into the tracks. */
struct baseline *usual_baseline(const struct comparison *c,
                                const struct baseline *shape) NEVER_NULL;
/* Adds the steps of the series that this work lacks, as skipped ones. */
void usual_add_other_steps(const struct comparison *c, struct baseline *baseline);
