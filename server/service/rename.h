/* Renaming a series, and where the runs go that are sent to a name that it has given up. */
#pragma once

#include "server/service/submit.h"

/*
 * Sets the ruling's series, and that of its submission. If the run is to begin a new series under
 * a name that another gave up, `*left_for` is that one's name now; otherwise NULL.
 */
int rename_choose_series(struct call *call, struct ruling *ruling, const char **left_for,
                         struct err *err);
