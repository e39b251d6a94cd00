/* Judges a series' newest run against its history, and decides what happens to its alerts. */
#pragma once

#include "core/analysis/diff.h"
#include "core/model/alert.h"

enum {
	BASELINE_RUNS = 30,
	/* This many slower runs in a row open an alert, and as many others in a row resolve it. */
	STREAK_RUNS = 3,
};

struct past_run {
	int64_t number;
	const struct run *run;
	enum verdict verdict;
};

typedef VEC(struct past_run) past_runs; /* oldest first */

struct history {
	past_runs baseline;
	past_runs recent; /* the last STREAK_RUNS - 1 whose time got a verdict */
	alert_list live_alerts;
};

struct judgement {
	struct diff *diff; /* its verdict may be VERDICT_REGRESSED */
	bool joins_baseline;
	alert_list changed_alerts; /* a new one has the id 0; the caller adds series and dates */
};

/* NULL for no runs. */
struct baseline *baseline_from_past(struct arena *arena, const past_runs *runs);

struct judgement judge_run(struct arena *arena, const struct history *history, int64_t number,
                           const struct run *run, struct thresholds thresholds);
