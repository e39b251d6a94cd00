/* Renaming a series, and the names that series have had. */
#pragma once

#include "store/runs.h"

int store_rename_series(struct store *store, const struct series_record *series, const char *name,
                        msec now, struct err *err);
/* Every name that it has had, its present one too. */
int store_series_names(struct store *store, struct arena *arena, const struct series_record *series,
                       text_list *names, struct err *err);
/*
 * Today's name of the series that was the first to give up `name` after `since` or, with `since`
 * unknown, the last to do so. NULL if there is none.
 */
int store_follow_rename(struct store *store, struct arena *arena, const char *name, msec since,
                        const char **new_name, struct err *err);
