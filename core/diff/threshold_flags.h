/* The flags with which both programs set the thresholds for `slower`. */
#pragma once

#include "core/base/flags.h"
#include "core/diff/diff.h"

#define THRESHOLD_MAX_PERCENT 1e6

extern const struct flag min_percent_flag;
extern const struct flag min_seconds_flag;

/* Changes only what was given. */
int thresholds_from_args(const struct args *args, struct thresholds *thresholds, struct err *err);
