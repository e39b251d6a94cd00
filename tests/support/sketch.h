/* Small runs for the tests of the analysis, written as a line of text. */
#pragma once

#include "core/model/run.h"

/*
 * Each word is a step, KEY:START+DURATION in seconds, or KEY:DURATION in a run with no clock. A key
 * such as "a/b" is a child of "a". The run ends with its last step, and its clock is exact.
 */
struct run *sketch_run(struct arena *arena, const char *text) NEVER_NULL;
/* Fails the test if there is no such step. */
struct step *sketch_step(struct run *run, const char *key) NEVER_NULL;
void sketch_edge(struct arena *arena, struct run *run, const char *key, const char *needs);
