/* Deleting what is stored. */
#pragma once

#include "store/runs.h"

/* A run expires when it is past either limit. */
struct expiry {
	msec received_before; /* unknown for no limit */
	int64_t keep_runs;    /* 0 for no limit */
	int64_t baseline_runs;
};

int store_delete_run(struct store *store, const struct series_record *series,
                     const struct run_record *record, struct err *err);
/* With its runs and alerts. */
int store_delete_series(struct store *store, const struct series_record *series, struct err *err);
/*
 * Deletes up to `limit` expired runs, and the alerts that ended before the oldest run left. It
 * spares the latest run, pinned runs, the baseline, and the runs that opened a live alert.
 */
int store_expire_runs(struct store *store, struct arena *arena, const struct series_record *series,
                      struct expiry expiry, int64_t limit, int64_t *deleted, struct err *err);
