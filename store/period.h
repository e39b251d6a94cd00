/* What a report reads of a series. */
#pragma once

#include "core/model/period.h"
#include "store/runs.h"

enum {
	PERIOD_MAX_RUNS = 200000 /* of one series */
};

/* By date, without those of pull requests and other branches. */
int store_period_runs(struct store *store, struct arena *arena, const struct series_record *series,
                      enum run_kind kind, struct period period, period_runs *runs, struct err *err);
/* Of its alerts that were not dismissed, and had not ended before the run `from`. */
int store_charges(struct store *store, struct arena *arena, const struct series_record *series,
                  enum run_kind kind, int64_t from, charge_list *charges, struct err *err);
