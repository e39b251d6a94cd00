/* The time in one run that is no innermost step's work. */
#pragma once

#include "core/model/baseline.h"

/*
 * Fills `placings`, one for each step, and returns the time before the first step and after the
 * last. It takes linear time, as it is done for every run of a baseline.
 */
msec pauses_measure(struct arena *scratch, const struct run *run, struct placing *placings);
