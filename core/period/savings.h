/* What halving each step of a series would save, from replaying some of its runs. */
#pragma once

#include "core/base/map.h"
#include "core/model/period.h"
#include "core/model/run.h"

/* Set the arena, and zero the rest. It keeps nothing of the runs. */
struct savings_tally {
	struct arena *arena;
	bool with_medians;
	int64_t runs;
	struct map by_key;
	VEC(struct step_tally *) steps;
};

/* Newest first. The run must have a wall time. */
void savings_add_run(struct savings_tally *tally, const struct run *run);
/* Adds the series' largest to the report, scaled to its `timed` runs. */
void savings_report(const struct savings_tally *tally, struct arena *arena, const char *series,
                    int64_t timed, struct period_report *report);
/* Fills in the medians of the report's last series. `rows` is the same map for all of them. */
void savings_lay_beside(const struct savings_tally *tally, struct arena *arena, struct map *rows,
                        struct period_report *report);
/* After the last series. */
void savings_rank(struct period_report *report);
