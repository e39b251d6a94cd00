/* One run beside its series: which readings are learned from, and so what is usual. */
#pragma once

#include "core/series/sample.h"
#include "core/stats/spread.h"

enum {
	/* A step is arriving for so many runs; by then it has an alert, or is usual. */
	ARRIVAL_RUNS = 12,
};

struct change_link {
	const struct change_point *point;
	const struct alert *alert; /* NULL for a level that simply became the usual one */
	const struct change_link *next;
};

/* What has readings: a step, the run's idle time (IDLE_KEY) or its total (a NULL key). */
struct subject {
	const char *key;
	const struct observed *seen; /* NULL unless it is a step of this run */
	const struct track *recent;
	const struct change_link *changes;
	const struct alert *holder; /* the live alert that its latest readings are under, or NULL */
	int64_t since;              /* a change can have begun only after this run */
	msec dismissed;             /* a level that is no news, or unknown */
	msec by_changes; /* its usual time by those alone, for when the track is too short */
	msec usual;      /* its own time; unknown if it is new */
	msec usual_duration;
	struct spread spread; /* of its duration */
	bool ignored;
	int trend;      /* 1 or -1 if the latest readings are all over or under the usual one */
	size_t arrived; /* it is new, and has been in each of so many latest runs; or 0 */
};

/* An earlier run, or this one. */
struct peer_run {
	struct column column;
	bool pinned;
	bool same_work;
	bool named_otherwise;
	bool at_level; /* none of the steps that this run has was at another level in it */
	msec total;    /* its wall time, or else its work, with ignored steps at their usual time */
	msec absent;   /* what its steps took that this run lacks */
	msec lacking;  /* what this run's steps took that it lacks */
	msec newer;    /* the part of `lacking` that has arrived since */
};

struct comparison {
	struct arena *arena;
	const struct series *series;
	const struct series_event *event;
	const struct observation *now;
	struct map changes; /* key -> struct change_link */
	VEC(struct subject) steps;
	struct map by_key;
	struct subject idle;
	struct subject total;
	VEC(struct peer_run) peers; /* oldest first; the last is this run */
	int64_t named_since; /* the run after the latest whose agent named steps otherwise; or 0 */
	size_t known;        /* steps with a usual time */
	bool steady;   /* the latest runs all did this work, but for steps that have arrived */
	bool by_peers; /* enough runs did the same work to say what it usually takes */
	msec expected; /* the total that this work usually takes */
};

struct comparison *comparison_make(struct arena *arena, const struct series *series,
                                   const struct series_event *event) NEVER_NULL;
/* Whether there are earlier runs, with enough steps in common. */
bool comparison_has_enough(const struct comparison *c);
/* Also for a step that the run lacks. */
struct subject comparison_subject(const struct comparison *c, const char *key);
void comparison_readings(const struct comparison *c, const struct subject *subject,
                         struct sample *sample);
/* Only those that are under no alert, and at the subject's present level. */
void comparison_learned(const struct comparison *c, const struct subject *subject,
                        struct sample *sample);
/* The run with each step's own time changed by `growth`, which is by subject. */
struct run *comparison_retime(const struct comparison *c, const msec *growth, double pause_scale);
/* The same at usual times. New steps keep their time, or else take none. */
struct run *comparison_at_usual_times(const struct comparison *c, bool with_new_steps);

/* The recent run that best stands for the usual work. Its `run` is 0 if there is none. */
const struct column *comparison_model(const struct tracks *tracks) NEVER_NULL;

static inline const struct peer_run *
comparison_own_peer(const struct comparison *c)
{
	return &c->peers.items[c->peers.count - 1];
}
