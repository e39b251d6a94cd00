/* The events of one pod, tallied by kind and by container. */
#pragma once

#include "parsers/formats/kubernetes/events.h"

/* The events of one kind. `first` is NULL when there are none. */
struct event_tally {
	const struct kube_event *first, *latest;
	uint32_t count;
};

/* The events of one container, or of a whole pod. */
struct event_history {
	const char *name;
	bool is_init;
	const struct kube_event *first;
	struct event_tally of[EVENT_KIND_COUNT];
	struct span *pull, *start, *run;
};

struct pod_history {
	struct event_history whole;
	VEC(struct event_history *) containers; /* in order of their first events */
	struct map containers_by_name;
};

/* These two take NULL for no event. */
static inline const struct kube_event *
earlier(const struct kube_event *a, const struct kube_event *b)
{
	return !a || (b && b->first.at < a->first.at) ? b : a;
}

static inline const struct kube_event *
later(const struct kube_event *a, const struct kube_event *b)
{
	return !a || (b && b->last.at > a->last.at) ? b : a;
}

/* Also names the container of each event that is about one. */
struct pod_history pod_history_of(struct arena *arena, struct object *object);
/* A plain table shows when a retried container was last tried, and not when it was first. */
bool container_first_try_is_lost(const struct event_history *container);
const struct kube_event *container_image_ready(const struct event_history *container);
const struct kube_event *container_first_start(const struct event_history *container);
/* The failure after which the container was not started again, or NULL. */
const struct kube_event *container_lasting_failure(const struct event_history *container);
