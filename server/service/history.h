/* Loads what the analysis needs to know of a series. */
#pragma once

#include "server/service/service.h"
#include "store/history.h"

/* Checks the name and the caller's role, and fails with ERR_NOT_FOUND if there is no such series.
 */
int history_find_series(struct call *call, enum role role, const char *name,
                        struct series_record *series, struct err *err);

int history_read(struct call *call, const struct series_record *series, enum run_kind kind,
                 const struct policy *policy, struct stored_history *stored, struct err *err);
/* The same, with its runs decoded. */
int history_load(struct call *call, const struct stored_history *stored, struct history *history,
                 struct err *err);
/* The baseline of the series' deployments or, if it has none, of the next kind of run. */
int history_find_baseline(struct call *call, const struct series_record *series,
                          record_list *records, struct err *err);
int history_load_records(struct call *call, const record_list *records, past_runs *runs,
                         struct err *err);
/* Returns the call's loans first, so that a long trend does not hold all its runs at once. */
int history_load_alone(struct call *call, const char *name, int64_t number, const struct run **run,
                       struct err *err);
/* A stored run's diff, with its verdict, against what is left of the baseline that it had. */
int history_diff_as_judged(struct call *call, const struct series_record *series,
                           const struct run_record *record, struct thresholds thresholds,
                           const struct diff **out, struct err *err);
