/* Judges a series' newest run against its history, and decides what happens to its alerts. */
#pragma once

#include "core/analysis/diff.h"
#include "core/model/alert.h"

enum {
	BASELINE_RUNS = 30,
	/* How far back a streak is looked for, among runs that do other work. */
	RECENT_RUNS = 20,
	/* This many slower runs in a row open an alert, and as many usual ones resolve it. */
	STREAK_RUNS = 3,
};

struct past_run {
	int64_t number;
	const struct run *run;
	enum verdict verdict;
};

typedef VEC(struct past_run) past_runs; /* oldest first */

/*
 * Only runs of the new run's kind: a teardown says nothing about a deployment. Partial runs are
 * kept apart so that many small applies cannot push the whole ones out of the baseline.
 */
struct history {
	past_runs whole;   /* the last BASELINE_RUNS that joined the baseline and are not partial */
	past_runs partial; /* the same, of those that are */
	past_runs recent;  /* the last RECENT_RUNS whose time got a verdict */
	alert_list live_alerts;
};

struct judgement {
	struct diff *diff; /* its verdict may be VERDICT_REGRESSED */
	past_runs baseline;
	bool joins_baseline;
	bool partial;              /* it does only a small part of the series' work */
	alert_list changed_alerts; /* a new one has the id 0; the caller adds series and dates */
};

/* NULL for no runs. */
struct baseline *baseline_from_past(struct arena *arena, const past_runs *runs);

struct judgement judge_run(struct arena *arena, const struct history *history, int64_t number,
                           const struct run *run, struct thresholds thresholds);
