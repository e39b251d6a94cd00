/* Puts other times through the order of a run's steps. */
#pragma once

#include "core/profile/profile.h"

/*
 * A copy of the run in which each step's own time is longer by its `growth`, and the pauses between
 * steps are `pause_scale` times as long. Each step still follows its predecessor.
 */
struct run *retime(struct arena *arena, const struct profile *profile, const msec *growth,
                   double pause_scale) NEVER_NULL;
