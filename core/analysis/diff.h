/* Compares a run with a baseline, and accounts for the change in its time. */
#pragma once

#include "core/analysis/profile.h"
#include "core/model/baseline.h"
#include "core/model/verdict.h"

/* A run is slower or faster only when it differs from the baseline's median by both of these. */
struct thresholds {
	double percent;
	msec time;
};

#define DEFAULT_THRESHOLDS ((struct thresholds){.percent = 10, .time = 5 * SECOND})

enum basis {
	BASIS_WALL,
	BASIS_STEPS, /* no clock, or a partial apply: totals are sums over the steps in common */
};

/* These values are stored and sent: add at the end only. */
enum cause_kind {
	CAUSE_SLOWER,
	CAUSE_FASTER,
	CAUSE_ADDED,
	CAUSE_REMOVED,
	CAUSE_QUEUED,
	CAUSE_RETRIED,
	CAUSE_UNEXPLAINED,
};

struct cause {
	enum cause_kind kind;
	const char *key; /* NULL when no one step is to blame */
	msec delta;
};

enum change_kind {
	CHANGE_SAME,
	CHANGE_SLOWER,
	CHANGE_FASTER,
	CHANGE_ADDED,
	CHANGE_REMOVED,
	CHANGE_FAILED,
	CHANGE_UNFINISHED,
};

struct change {
	const char *key;
	enum change_kind kind;
	const struct step *before; /* in baseline->usual; NULL when added */
	const struct step *after;  /* NULL when removed */
};

struct diff {
	const struct baseline *baseline; /* NULL when there is nothing to compare with */
	const struct profile *profile;   /* of the new run */
	enum verdict verdict;            /* never VERDICT_REGRESSED, which takes a history */
	const char *reason;              /* for the verdict, in plain words */
	enum basis basis;
	msec before;
	msec after;
	msec delta;
	VEC(struct cause) causes; /* largest first; they sum to `delta` */
	VEC(struct change) changes;
	text_list warnings;
};

/* `baseline` may be NULL. The result points into it and into `run`. */
struct diff *diff_run(struct arena *arena, const struct baseline *baseline, const struct run *run,
                      struct thresholds thresholds);

const char *cause_kind_name(enum cause_kind kind);
const char *change_kind_name(enum change_kind kind);
