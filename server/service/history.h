/* Finds series, and loads their stored runs. */
#pragma once

#include "server/service/service.h"

/* Checks the name and the caller's role. Fails with ERR_NOT_FOUND if there is no such series. */
int history_find_series(struct call *call, enum role role, const char *name,
                        struct series_record *series, struct err *err);
/* `*run` is NULL if it is damaged: the caller goes on as if it had been deleted. */
int history_load_body(struct call *call, struct arena *arena, struct body_ref ref, struct run **run,
                      struct err *err);
/* For a run that was asked for by name, so damage is an error. It is in the call's arena. */
int history_load_named(struct call *call, const char *series, const struct run_record *record,
                       struct run **run, struct err *err);
/* `*run` is NULL if there is no such run, or it is damaged. */
int history_load_number(struct call *call, struct arena *arena, const struct series_record *series,
                        int64_t number, struct run **run, struct err *err);
/*
 * The time and outcome of a step in a stored run. If the run lacks it, its `key` is NULL, and a few
 * keys that contain `key` are added to `similar`, which may be NULL.
 */
int history_find_step(struct call *call, const struct series_record *series, int64_t number,
                      const char *key, struct step *step, text_list *similar, struct err *err);
/* Why a run from `branch` is only tried against the series' baseline; NULL if it is part of it. */
const char *history_why_other_branch(struct arena *arena, const struct policy *policy,
                                     const char *branch);
