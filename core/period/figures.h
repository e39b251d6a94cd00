/* A series' figures for a period, from what is listed of its runs. */
#pragma once

#include "core/model/period.h"

/* Whether its verdict leaves open which of the alerts' steps the run has. */
bool loss_needs_steps(const struct period_run *run, const charge_list *charges);
/* `steps` is the run itself; or NULL, to go by its verdict. */
msec loss_of(const struct period_run *run, const struct run *steps, const charge_list *charges);
/* The runs are in the order of their dates. */
struct series_figures figures_of(const char *name, const period_runs *runs);
