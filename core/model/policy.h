/* How one series is judged. */
#pragma once

#include "core/model/run.h"

enum {
	DEFAULT_BASELINE_RUNS = 30,
	MAX_BASELINE_RUNS = 200,
};

/* A run is slower or faster only when it differs from the baseline's median by both of these. */
struct thresholds {
	double percent;
	msec time;
};

#define DEFAULT_THRESHOLDS ((struct thresholds){.percent = 10, .time = 5 * SECOND})

/* A run that breaks a budget is slower, whatever its baseline. */
struct budget {
	const char *steps; /* a pattern of keys; NULL for the run's wall time */
	msec limit;
};

struct policy {
	struct thresholds thresholds;
	int64_t baseline_runs;
	VEC(struct budget) budgets;
	text_list ignored_steps; /* patterns of keys that change no verdict and open no alert */
	text_list
		baseline_branches; /* patterns; if there are any, other branches feed no baseline */
};

#define DEFAULT_POLICY ((struct policy){DEFAULT_THRESHOLDS, DEFAULT_BASELINE_RUNS})

/* Whether `change` is an increase that reaches both thresholds, the percentage being of `base`. */
bool thresholds_reached(msec change, msec base, struct thresholds thresholds);

/* In a pattern `*` stands for any text, and all else for itself: keys are full of brackets. */
bool pattern_matches(const char *pattern, const char *text);
bool any_pattern_matches(const text_list *patterns, const char *text);
