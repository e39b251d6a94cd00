/* What a cluster says, gathered from any form and filed under the objects that it is about. */
#pragma once

#include "parsers/format.h"

/* With no pod being deployed for this long, what follows may be unrelated. */
#define IDLE_GAP (10 * MINUTE)

/* A point on the log's clock. */
struct moment {
	msec at;
	msec resolution;
};

#define NO_MOMENT ((struct moment){MSEC_UNKNOWN, MSEC_UNKNOWN})

/* An event as a reader found it. The slices are borrowed, and empty where the form has none. */
struct raw_event {
	struct str uid, name; /* of the event itself */
	struct str kind, namespace, object, object_uid, field_path;
	struct str reason, message, type, host;
	struct moment first, last;
	bool may_hide_repeats; /* `first` is really the last time, and the count is not shown */
	int64_t count;
	uint32_t line;
};

enum kube_event_kind {
	EVENT_OTHER,
	EVENT_SCHEDULED,
	EVENT_SCHEDULE_FAILED,
	EVENT_SETUP_FAILED, /* of volumes, the network or the sandbox */
	EVENT_PROBE_FAILED, /* of readiness or start-up */
	EVENT_READY,
	EVENT_EXITED,
	EVENT_STOPPED,
	EVENT_POD_CREATED, /* these six are about a pod's owner */
	EVENT_POD_DELETED,
	EVENT_CREATE_FAILED,
	EVENT_JOB_FAILED,
	EVENT_STALLED,
	EVENT_DONE,
	EVENT_PULLING, /* from here on, they are about one container */
	EVENT_PULLED,
	EVENT_CACHED,
	EVENT_PULL_FAILED,
	EVENT_PULL_BACK_OFF,
	EVENT_CREATED,
	EVENT_STARTED,
	EVENT_START_FAILED,
	EVENT_CRASH_BACK_OFF,
	EVENT_KIND_COUNT
};

/* Equal events are merged by the cluster, which keeps only the first and last times. */
struct kube_event {
	enum kube_event_kind kind;
	bool in_init_container;
	bool may_hide_repeats;
	bool from_object; /* no event, but a time in the object's status */
	struct moment first, last;
	struct moment logged; /* `first` as it was written, before any refinement */
	uint32_t count, line, source;
	uint32_t evidence_room; /* its bytes, which a later version of the event may reuse */
	const char *subject;    /* the container, or the pod that an owner names; or NULL */
	const char *image;      /* its short name, where a pull names no container; or NULL */
	char *evidence;         /* "Reason: message" of a warning or back-off; or NULL */
	msec pull_time, pull_wait;
};

/* From the latest version of an object itself, or for a pod the last before its deletion. */
struct object_state {
	const struct object *owner; /* or NULL */
	const char *release;        /* Helm's; or NULL */
	const char *instance;       /* the label, which is often the release; or NULL */
	const char *trouble;        /* of a container that waits or has failed; or NULL */
	const char *troubled;       /* that container */
	enum kube_event_kind trouble_kind;
	msec created;
	msec progressed; /* when a Deployment last rolled */
	uint32_t line, source;
	bool is_hook, is_pre_hook;
	bool recreates; /* its old pods end before any new one is made */
	bool runs_to_end;
	bool has_begun;  /* a container that is no init container has started */
	bool still_runs; /* one of those has not exited */
};

struct object {
	const char *kind, *namespace, *name;
	const char *host; /* or NULL */
	bool is_pod;
	struct object_state *state; /* NULL if only events tell of it */
	VEC(struct kube_event *) events;
	struct map events_by_uid; /* in the store's index_arena */
};

/* Set both arenas before the first event. The runs keep nothing that is in either. */
struct event_store {
	struct arena *arena;
	struct arena *index_arena; /* of the maps, which only events_add needs */
	struct map objects_by_identity;
	VEC(struct object *) objects;
	const char *namespace; /* for a table that has no such column */
	size_t count;          /* of events */
	size_t unreadable;
	const struct object
		*left_out; /* of a selection: a new pod that may belong in it; or NULL */
};

/* A later version of an event replaces the earlier one. */
void events_add(struct parse *parse, struct event_store *store, const struct raw_event *raw);
/* The object that `raw` is about, which is made if it is new. */
struct object *events_object(struct event_store *store, const struct raw_event *raw) NEVER_NULL;
/* A new event of `object`, or NULL if it has one with that `uid`. */
struct kube_event *events_add_fact(struct event_store *store, struct object *object, struct str uid,
                                   struct kube_event fact);
/* Puts an object's events in the order of their times. */
void events_sort(struct object *object);
/* The first of that kind, or NULL. */
const struct kube_event *events_find(const struct object *object, enum kube_event_kind kind);

static inline bool
object_is(const struct object *object, const char *kind)
{
	return object && str_is_nocase(str_of(object->kind), kind);
}

/* The owner that the object itself names, or NULL. */
static inline const struct object *
object_owner(const struct object *object)
{
	return object && object->state ? object->state->owner : NULL;
}

extern const struct form kubernetes_json_form, kubernetes_yaml_form, kubernetes_table_form,
	kubernetes_command_form;
