/* Loads what the analysis needs to know of a series. */
#pragma once

#include "server/service/service.h"

int history_load(struct call *call, const struct series_record *series, struct history *history,
                 struct err *err);
int history_load_baseline(struct call *call, const struct series_record *series, past_runs *runs,
                          struct err *err);
/* Those of the numbered runs that are still stored. */
int history_load_numbers(struct call *call, const struct series_record *series,
                         const number_list *numbers, past_runs *runs, struct err *err);
