/* The overdue steps that were reported, kept so that each is announced once. */
#pragma once

#include "core/model/overdue_report.h"
#include "store/runs.h"

/* `id` is 0 if the step was reported before, or its run already has `most_in_run`. */
int store_add_overdue(struct store *store, struct arena *arena, const struct series_record *series,
                      const struct overdue_report *report, int64_t most_in_run, int64_t *id,
                      struct err *err);
int store_find_overdue(struct store *store, struct arena *arena, int64_t id,
                       struct overdue_report *report, struct err *err);
/* Keeps those whose notifications still wait. */
int store_expire_overdue(struct store *store, msec before, struct err *err);
