/* Summarises runs into a baseline. */
#pragma once

#include "core/model/baseline.h"

/* `runs` are oldest first, at least one. The result may point into them. */
struct baseline *baseline_from_runs(struct arena *arena, const struct run *const *runs,
                                    size_t count);
