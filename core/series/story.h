/* What has happened to a step, for people: its levels, as the alerts and verdicts know them. */
#pragma once

#include "core/series/series.h"
#include "core/stats/spread.h"

enum move_kind {
	MOVE_STEP,
	MOVE_NEW,
	MOVE_GRADUAL,
	MOVE_PARTIAL_FIX,
	MOVE_RECOVERY,
};

struct move {
	enum move_kind kind;
	int64_t first_run;
	msec before; /* unknown for a new step */
	msec after;
	int64_t alert_id; /* 0 for none */
};

/* Times are the step's own, outside the steps in it. */
struct story {
	const char *key;
	VEC(msec) times;        /* its latest readings */
	int64_t last_run;       /* of the last of those */
	bool critical;          /* in that run */
	msec present;           /* the median at its present level */
	struct spread spread;   /* of the readings that are learned from */
	VEC(struct move) moves; /* oldest first */
	struct move standing;   /* the latest that was not undone; `first_run` may be 0 */
};

/* `comparison` is of the series' model run. The result is in `arena`. */
struct story story_of(struct arena *arena, const struct comparison *comparison, const char *key);
