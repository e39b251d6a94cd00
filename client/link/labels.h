/* What the agent adds to a run before it submits it: labels, and an id. */
#pragma once

#include "client/command.h"

extern const struct flag backfill_flag;
extern const struct flag label_flag;

/* Adds the labels of the CI job, if there is one, and then those of --label. */
int labels_add(struct arena *arena, const struct args *args, struct run *run, struct err *err);
/* Only those of --label. */
int labels_add_given(struct arena *arena, const struct args *args, struct run *run,
                     struct err *err);
/* The same for the same log in the same series and CI job, so that a resend is stored once. */
const char *run_id_derive(struct arena *arena, const char *series, const char *identity);
