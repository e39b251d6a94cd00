/*
 * Taking in a run has two halves. Judging is most of the work and only reads, so many runs are
 * judged at once, outside the write lock. Recording a ruling is brief, and needs the lock.
 */
#pragma once

#include "server/service/service.h"
#include "store/history.h"

struct submission {
	const char *series;
	const char *id;
	struct str body; /* a zstd frame of a Run, not yet checked */
	bool backfill;
	/* Unless NULL, in place of the series' thresholds. */
	const double *min_percent;
	const msec *min_time;
};

/* What is to be stored. It lives in the call's arena, and borrows nothing from the cache. */
struct ruling {
	struct submission submission;
	bool duplicate; /* the run is stored already */
	struct policy policy;
	/* What it was judged on. The id of a series that does not exist yet is 0. */
	struct series_record series;
	struct stored_history history;

	struct run_record record;
	alert_list changed_alerts; /* these four as in struct judgement */
	alert_list lasting_alerts;
	int64_t leave_from;
	int64_t level_from;
};

struct receipt {
	int64_t number;
	const struct diff *diff;
	const char *left_out; /* why the run does not join the baseline, or NULL */
};

/* The receipt's diff lives in `scratch` and the call's loans. */
int service_judge(struct call *call, struct arena *scratch, const struct submission *submission,
                  struct ruling *ruling, struct receipt *receipt, struct err *err);
/* Whether a ruling from an earlier transaction would come out the same in this one. */
int service_check_ruling(struct call *call, const struct ruling *ruling, bool *holds,
                         struct err *err);
/* The ruling must have been made or checked in this transaction. */
int service_record(struct call *call, struct ruling *ruling, struct err *err);
