/*
 * Taking in a run has two halves. Judging is most of the work and only reads, so many runs are
 * judged at once, outside the write lock. Recording a ruling is brief, and needs the lock.
 */
#pragma once

#include "core/diff/diff.h"
#include "core/series/series.h"
#include "server/service/service.h"

struct submission {
	const char *series;
	const char *id;
	const char *former_id; /* for these three, see Submit in lapwing.proto; they may be NULL */
	const char *identity;
	const char *former_identity;
	struct str body; /* a zstd frame of a Run, not yet checked */
	bool backfill;
	bool wants_causes;
	msec waited;  /* in a spool; unknown if it was sent at once */
	msec sent_at; /* at first, on this server's clock */
	/* Unless NULL, in place of the series' thresholds, for this caller's verdict alone. */
	const double *min_percent;
	const msec *min_time;
};

/* What the caller is told. */
struct receipt {
	int64_t number;
	struct judgement judgement;
	struct thresholds thresholds;
	const char *left_out;     /* why the run does not join the baseline, or NULL */
	const char *warning;      /* may be NULL */
	struct str baseline;      /* a zstd frame; empty if there is none */
	VEC(struct cause) causes; /* the largest, with only their kinds, keys and deltas */
};

/* What is to be stored. It lives in the call's arena. */
struct ruling {
	struct submission submission;
	bool duplicate;           /* the run is stored already */
	struct body_ref restores; /* the damaged run whose bytes these are; or its `run_id` is 0 */
	bool overtaken;           /* it could not be judged in this transaction */
	/* What it was judged on. The id of a series that does not exist yet is 0. */
	struct series_record series;
	struct run_record record;
	struct transition transition; /* only its updated alerts, and its new change points */
	struct str saved_tracks;      /* may be empty */
};

int service_judge(struct call *call, const struct submission *submission, struct ruling *ruling,
                  struct receipt *receipt, struct err *err);
/*
 * Whether a ruling from an earlier transaction would come out the same in this one.
 * Fails if the caller may no longer submit.
 */
int service_check_ruling(struct call *call, const struct ruling *ruling, bool *holds,
                         struct err *err);
/* The ruling must have been made or checked in this transaction. */
int service_record(struct call *call, struct ruling *ruling, struct err *err);
/*
 * The receipt that a stored run got, against what is left of its baseline, with a warning if that
 * is no longer the same. Set the receipt's `thresholds` first.
 */
int service_recall(struct call *call, const struct series_record *series,
                   const struct run_record *record, const struct run *run, bool wants_causes,
                   struct receipt *receipt, struct err *err);
