/* A series' figures for a period, from what is listed of its runs. */
#pragma once

#include "core/model/period.h"

/* The runs are in the order of their dates. */
struct series_figures figures_of(const char *name, const period_runs *runs,
                                 const charge_list *charges);
