/* Summarises runs into a baseline. */
#pragma once

#include "core/model/baseline.h"
#include "core/model/verdict.h"

/*
 * `runs` are oldest first, at least one. The result may point into them. Runs that failed or have
 * no steps are left out, unless there are no others. In the result's `usual`:
 * - A duration or wait is the median over the runs that finished the step. If none did
 *   but good runs have it, its duration is a lower bound.
 * - The wall time and the starts come only from the runs that do the usual work, so that an
 *   incremental apply does not drag them down.
 * - A step that is no part of the usual work is STEP_SKIPPED and has no start.
 * - Labels and line numbers are those of the newest run.
 */
struct baseline *baseline_from_runs(struct arena *arena, const struct run *const *runs,
                                    size_t count);
/* With its texts. */
struct baseline *baseline_copy(struct arena *arena, const struct baseline *baseline);
/*
 * A baseline as one run that could have happened: the usual times, in the order that a real run
 * had. Two of these can be compared, which median starts cannot.
 */
struct baseline *baseline_as_one_run(struct arena *arena, const struct baseline *baseline);

/* Whether two runs with so many steps, `shared` of them in both, do largely the same work. */
bool is_same_work(size_t shared, size_t one, size_t other);
