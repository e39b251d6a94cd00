/* Loads what the analysis needs to know of a series. */
#pragma once

#include "server/service/service.h"

int history_load(struct call *call, const struct series_record *series, enum run_kind kind,
                 struct history *history, struct err *err);
/* The baseline of the series' deployments or, if it has none, of the next kind of run. */
int history_load_baseline(struct call *call, const struct series_record *series, past_runs *runs,
                          struct err *err);
/* Those of the numbered runs that are still stored. */
int history_load_numbers(struct call *call, const struct series_record *series,
                         const number_list *numbers, past_runs *runs, struct err *err);
