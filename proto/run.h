/* Runs and baselines to and from messages. What is decoded has passed run_check. */
#pragma once

#include "core/model/baseline.h"
#include "proto/wire.h"

/* The message borrows the run's text. */
Wire__Run *run_to_message(struct arena *arena, const struct run *run);
int run_from_message(struct arena *arena, const Wire__Run *message, struct run **out,
                     struct err *err);

/* The compressed forms, which travel and are stored. */
int run_encode(struct arena *arena, const struct run *run, struct str *frame, struct err *err);
int run_decode(struct arena *arena, struct str frame, struct run **run, struct err *err);
int baseline_encode(struct arena *arena, const struct baseline *baseline, struct str *frame,
                    struct err *err);
int baseline_decode(struct arena *arena, struct str frame, struct baseline **baseline,
                    struct err *err);
