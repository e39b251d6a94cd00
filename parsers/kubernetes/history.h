/* Sorts the events of one pod by container and by kind, and says what they show of each. */
#pragma once

#include "parsers/kubernetes/events.h"

/* The events of one kind. `first` is NULL when there are none. */
struct tally {
	const struct event *first, *latest;
	uint32_t count;
};

/* The events of one container, or of a whole pod. */
struct history {
	const char *name;
	bool is_init;
	const struct event *first;
	struct tally of[EVENT_KIND_COUNT];
	struct span *pull, *start, *run; /* for the caller */
};

struct pod_history {
	struct history whole;
	VEC(struct history *) containers; /* in order of their first events */
	struct map containers_by_name;
};

/* Also names the container of each event that is about one. */
struct pod_history pod_history_of(struct arena *arena, struct object *object);

/* A plain table shows when a retried container was last tried, and not when it was first. */
bool container_first_try_is_lost(const struct history *container);
const struct event *container_image_ready(const struct history *container);
const struct event *container_first_start(const struct history *container);
/* The failure after which the container was not started again, or NULL. */
const struct event *container_lasting_failure(const struct history *container);

/* These two take NULL for no event. */
static inline const struct event *
earlier(const struct event *a, const struct event *b)
{
	return !a || (b && b->first.at < a->first.at) ? b : a;
}

static inline const struct event *
later(const struct event *a, const struct event *b)
{
	return !a || (b && b->last.at > a->last.at) ? b : a;
}
