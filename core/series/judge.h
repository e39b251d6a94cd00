/* Judges a series' newest run against its history, and decides what happens to its alerts. */
#pragma once

#include "core/diff/baseline.h"
#include "core/diff/diff.h"
#include "core/model/alert.h"

enum {
	/* How far back the start of a change is looked for. */
	RECENT_RUNS = 20,
	/* This many slower runs in a row open an alert, and as many usual ones resolve it. */
	STREAK_RUNS = 3,
};

/*
 * Only runs of the new run's kind: a teardown says nothing about a deployment. Partial runs are
 * kept apart so that many small applies cannot push the whole ones out of the baseline.
 */
struct history {
	/*
	 * The last policy.baseline_runs + RECENT_RUNS that joined the baseline: more than a
	 * baseline, so that the runs under test can be kept out of their own reference.
	 */
	past_runs whole;
	past_runs partial;
	past_runs pinned; /* if there are any, they are the baseline and nothing else is */
	/*
	 * The last RECENT_RUNS good runs with steps, slow or not, since the series' level was last
	 * accepted. Never excluded runs or pull requests.
	 */
	past_runs recent;
	alert_list alerts; /* the live ones, and ended ones that still stand for their level */
	bool trial_only;   /* a pull request: it gets a verdict, but changes nothing */
};

struct judgement {
	struct diff *diff; /* its verdict may be VERDICT_REGRESSED */
	past_runs baseline;
	bool joins_baseline;
	bool partial;              /* it does only a small part of the series' work */
	alert_list changed_alerts; /* a new one has the id 0; the caller adds series and dates */
	alert_list lasting_alerts; /* live before this run, which bears them out */
	/* Unless 0, earlier runs from this number on leave the baseline: they had regressed. */
	int64_t leave_from;
	/* Unless 0, the runs below this number leave the baseline: there is a new level. */
	int64_t level_from;
};

struct judgement judge_run(struct arena *arena, const struct history *history, int64_t number,
                           const struct run *run, const struct policy *policy);
