/* Summarises runs into a baseline. */
#pragma once

#include "core/model/baseline.h"
#include "core/model/verdict.h"
#include "core/profile/pauses.h"

struct past_run {
	int64_t number;
	const struct run *run;
	enum verdict verdict;
	const struct pauses *pauses; /* NULL, or measured once for all the baselines that hold it */
};

typedef VEC(struct past_run) past_runs; /* oldest first */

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
/* The same, but NULL for no runs. */
struct baseline *baseline_from_past(struct arena *arena, const past_runs *runs);

/* Whether two runs with so many steps, `shared` of them in both, do largely the same work. */
bool is_same_work(size_t shared, size_t one, size_t other);
