/*
 * A series as a pure state machine: an event gives the next state, a verdict and the changes to
 * alerts. docs/detection.md explains the method. Each kind of run has a state of its own.
 */
#pragma once

#include "core/model/alert.h"
#include "core/model/policy.h"
#include "core/model/series.h"
#include "core/series/tracks.h"

enum {
	/* So many readings confirm a slow-down or a recovery, at the least. */
	FEWEST_READINGS = 3,
	/* A pull request is judged together with so many of its earlier runs. */
	TRIAL_RUNS = 11,
};

struct series {
	const struct policy *policy;
	/* Of the runs that count: the good ones that are no trial, not late and not excluded. */
	const struct tracks *recent;
	const struct tracks *pinned; /* may be NULL */
	alert_list alerts;
	change_point_list changes; /* in the order in which they were found */
};

enum series_event_kind {
	SERIES_RUN,
	SERIES_TRIAL, /* a run of a pull request or another branch: it changes nothing */
	SERIES_LATE,  /* a run that a later one has overtaken: it changes nothing */
	SERIES_ACT,   /* a person acknowledges, accepts or dismisses an alert */
};

struct series_event {
	enum series_event_kind kind;
	int64_t number;           /* of the run; for SERIES_ACT, of the latest */
	struct alert_entry entry; /* its time and, for SERIES_ACT, the rest */
	int64_t alert_id;
	const struct observation *seen;
	const struct tracks *earlier;        /* of a trial's own runs; may be NULL */
	const struct thresholds *thresholds; /* the caller's own, or NULL */
};

struct alert_update {
	size_t alert; /* an index into the next state's alerts */
	bool is_news; /* it has a new entry; otherwise only its present figures changed */
	bool is_slow; /* the run bears it out */
};

struct transition {
	/* New alerts have ids below zero. The tracks are the old ones: add the run if it counts. */
	struct series next;
	VEC(struct alert_update) updates;
	size_t first_new_change;
	bool counts;
	struct judgement judgement;
	struct judgement for_caller;
	const struct comparison *comparison; /* for usual.h; NULL if it could not be compared */
};

/* How many readings of each step the recent tracks must keep. */
size_t series_readings_kept(const struct policy *policy);
/* The result points into the state and the event. */
struct transition series_apply(struct arena *arena, const struct series *series,
                               const struct series_event *event);
/* For a new alert that has got its real id. */
void series_name_changes(struct series *series, int64_t old_id, int64_t id);
