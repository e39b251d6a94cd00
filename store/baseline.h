/* Which of a series' runs its baseline is made of. */
#pragma once

#include "store/runs.h"

/* Each of these changes the runs of one kind with numbers from `first` to `last`. */
struct run_range {
	enum run_kind kind;
	int64_t first;
	int64_t last;
};

/* Only runs that count are changed. An excluded run stays out until it is included again. */
int store_set_in_baseline(struct store *store, const struct series_record *series,
                          struct run_range range, bool joins, struct err *err);
/* They leave the baseline and the pins, and are no evidence of a change any more. */
int store_forget_level(struct store *store, const struct series_record *series,
                       struct run_range range, struct err *err);

int store_set_pinned(struct store *store, const struct run_record *record, struct err *err);
int store_unpin_all(struct store *store, const struct series_record *series, struct err *err);
/* Excluding a run unpins it too. */
int store_set_excluded(struct store *store, const struct run_record *record, bool excluded,
                       struct err *err);
