/* A series that is kept in memory, and judged run by run as the server would. */
#pragma once

#include "core/series/judge.h"

/* Set the first four, and leave the rest zero. */
struct replay {
	struct arena *arena;
	const struct policy *policy;
	const char *series;
	int64_t pins; /* the good ones of so many first runs are pinned; 0 for a rolling baseline */
	int64_t runs;
	alert_list alerts; /* all that were opened, in their latest state */
	struct history histories[RUN_KIND_COUNT];
};

/* The run must live as long as the replay. */
enum verdict replay_add(struct replay *replay, const struct run *run);
