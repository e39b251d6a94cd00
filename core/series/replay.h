/* A series that is kept in memory, and judged run by run as the server would. */
#pragma once

#include "core/series/series.h"

/* Set the first four, and leave the rest zero. */
struct replay {
	struct arena *arena;
	const struct policy *policy;
	const char *series;
	int64_t pins; /* the good ones of so many first runs are pinned; 0 for a rolling baseline */
	int64_t runs;
	alert_list alerts; /* all that were opened, in their latest state */
	struct replayed_kind {
		struct tracks *recent;
		struct tracks *pinned;
		change_point_list changes;
	} kinds[RUN_KIND_COUNT];
};

/* The state of one kind of run. It is valid until the next event. */
struct series replay_state(struct arena *arena, struct replay *replay, enum run_kind kind);
/* Keeps the alerts and change points of a transition. */
void replay_keep(struct replay *replay, enum run_kind kind, struct transition *transition);
/* The run must live as long as the replay. */
enum verdict replay_add(struct replay *replay, const struct run *run);
void replay_close(struct replay *replay);
