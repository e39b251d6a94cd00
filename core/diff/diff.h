/* Compares a run with a baseline, and accounts for the change in its time. */
#pragma once

#include "core/model/baseline.h"
#include "core/model/policy.h"
#include "core/model/verdict.h"
#include "core/profile/profile.h"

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

enum change_kind {
	CHANGE_SAME,
	CHANGE_SLOWER,
	CHANGE_FASTER,
	CHANGE_ADDED,
	CHANGE_REMOVED,
	CHANGE_FAILED,
	CHANGE_UNFINISHED,
};

/* One step, then and now. */
struct change {
	const char *key;
	enum change_kind kind;       /* CHANGE_SAME while it stays within its usual noise */
	const struct step *before;   /* in baseline->usual; NULL when the baseline never had it */
	const struct step *after;    /* NULL when removed */
	const struct spread *spread; /* of `before` */
	msec delta;                  /* of the duration; unknown unless both are comparable */
	msec cost;                   /* its part in the causes, named or among the small changes */
	bool absorbed;  /* it reached the critical path, but slack took up most of its growth */
	bool innermost; /* it has a delta, and is continuous or no step inside it has one */
	bool renaming;  /* only one run has it, as the other's agent gave its time no name */
	msec own_before, own_after; /* if `innermost`: without the steps inside it */
	const struct change
		*renamed; /* the removed step that an added one resembles, or the reverse */
};

/* What a cause stands for. */
enum cause_scope {
	SCOPE_STEP,      /* the step that `key` names */
	SCOPE_SMALL,     /* `count` changes that are too small to list */
	SCOPE_WAITS,     /* waiting that is spread over the run */
	SCOPE_SLACK,     /* a little slack that was not taken off the steps that used it up */
	SCOPE_OUTSIDE,   /* before the first step, after the last, or between commands */
	SCOPE_UNREACHED, /* the work that a failed run never got to */
	SCOPE_REMAINDER,
};

struct cause {
	enum cause_kind kind;
	const char *key; /* NULL when no one step is to blame */
	msec delta;
	enum cause_scope scope;
	const struct change *change; /* of `key` */
	size_t count;                /* of the steps that it stands for */
	/* What changed for that step: its own time or, if it queued, its wait. */
	msec before;
	msec after;
	msec absorbed;             /* the part of the step's own change that slack took up */
	const char *waited_for;    /* for a queued step: the key of what it waited for, or NULL */
	const struct blank *blank; /* where most of it lies, if it is time with no name; or NULL */
	VEC(const struct note *) notes; /* new in this run, and from the time that the step took */
};

typedef VEC(const struct change *) change_list;

/* Measured when waiting made the run longer, and otherwise zero. */
struct overlap {
	size_t before; /* the most steps that worked at once */
	size_t after;
	const struct change *latest; /* began furthest behind its usual start; or NULL */
	msec delay;
	msec longest_gap_before; /* in the usual critical path */
};

struct diff {
	const struct baseline *baseline; /* NULL when there is nothing to compare with */
	const struct profile *profile;   /* of the new run */
	enum basis basis;
	const char *basis_reason; /* why the basis is BASIS_STEPS; otherwise NULL */
	/* `before` and `delta` are unknown when the runs cannot be compared. */
	msec before;
	msec after;
	msec delta;
	size_t compared;          /* how many steps are `innermost` */
	VEC(struct cause) causes; /* largest first; they sum to `delta` */
	/* The run's steps in order, then the removed ones. Background steps are left out. */
	VEC(struct change) changes;
	change_list off_path;    /* slower, but at no cost in wall time; largest first */
	change_list uncounted;   /* new steps that the totals leave out; longest first */
	change_list renames;     /* added steps that are `renamed` */
	change_list root_causes; /* one for each of the profile's */
	struct overlap overlap;
	/* The labels `commit` of the baseline's newest run and of this one, if they differ. */
	const char *commit_before;
	const char *commit_after;
	text_list warnings;
};

/* `baseline` may be NULL. The result points into it and into `run`. */
struct diff *diff_run(struct arena *arena, const struct baseline *baseline, const struct run *run,
                      struct thresholds thresholds);

/* The same with a baseline as the later side. */
struct diff *diff_baselines(struct arena *arena, const struct baseline *before,
                            const struct baseline *after, struct thresholds thresholds);

const char *cause_kind_name(enum cause_kind kind);
const char *change_kind_name(enum change_kind kind);
const char *basis_name(enum basis basis);
const char *cause_scope_name(enum cause_scope scope);
