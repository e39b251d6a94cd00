/* When each workload's pods were made and stopped, whichever rollout they are of. */
#pragma once

#include "parsers/formats/kubernetes/events.h"

struct pod_move {
	struct moment moment;
	const struct object *pod;
	bool is_stop;
};

struct moves {
	struct map by_workload;
	msec last_event;
};

struct moves moves_of(struct arena *arena, const struct event_store *store);
/* The first move of another pod of the workload, from `at` on; unknown if there is none. */
msec moves_next(const struct moves *moves, const struct object *pod, msec at);
/* The stop of the old pod that `pod`, born at `at`, waited for. `owner` may be NULL. */
struct moment moves_awaited_stop(const struct moves *moves, const struct object *pod,
                                 const struct object *owner, msec at);
