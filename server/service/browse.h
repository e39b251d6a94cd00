/* Bounded stretches of a history, for people who page through it from its newest end. */
#pragma once

#include "core/series/story.h"
#include "server/service/service.h"

enum {
	/* A window ends early rather than decode more steps than this. */
	WINDOW_MAX_STEPS = 500000,
	RANKING_STEPS = 6,
};

struct window_request {
	const char *series;
	const char *key; /* NULL for wall time */
	int64_t last;    /* the number of the newest run wanted; 0 for the latest */
	int64_t limit;
	enum run_kind kind; /* of the runs to compare; the next kind if none is of this one */
};

struct window_point {
	struct run_summary run;
	msec duration; /* unknown when the run lacks the step, or a clock */
	bool finished; /* if not, the duration says nothing of its speed */
	bool failed;
	bool present; /* the run has the step */
	bool damaged;
	bool partial;      /* set aside only because it does a small part of the work */
	const char *aside; /* why it is not comparable with the others, or NULL */
};

struct run_window {
	VEC(struct window_point) points; /* oldest first */
	enum run_kind kind;              /* of the points that are not set aside */
	/* The `last` of the windows on each side, or 0 if there is none. */
	int64_t older;
	int64_t newer;
};

bool window_point_counts(const struct window_point *point);

int service_get_window(struct call *call, struct window_request request, struct run_window *out,
                       struct err *err);

typedef VEC(struct story) story_list;

/* Of the steps of the latest runs, as they are now. Each list holds at most RANKING_STEPS. */
struct ranking {
	story_list longest;
	story_list moved; /* by the size of the change that stands */
	story_list varied;
};

int service_rank_steps(struct call *call, const char *series, enum run_kind kind,
                       struct ranking *out, struct err *err);
int service_get_story(struct call *call, const char *series, enum run_kind kind, const char *key,
                      struct story *out, struct err *err);
