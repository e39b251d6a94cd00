/* Kubernetes events, gathered from any form and filed under the objects that they are about. */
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
	EVENT_STOPPED,
	EVENT_POD_CREATED, /* these four are about a pod's owner */
	EVENT_POD_DELETED,
	EVENT_CREATE_FAILED,
	EVENT_JOB_FAILED,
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
	struct moment first, last;
	struct moment logged; /* `first` as it was written, before any refinement */
	uint32_t count, line, source;
	uint32_t evidence_room; /* its bytes, which a later version of the event may reuse */
	const char *subject;    /* the container, or the pod that an owner names; or NULL */
	const char *image;      /* its short name, where a pull names no container; or NULL */
	char *evidence;         /* "Reason: message" of a warning or back-off; or NULL */
	msec pull_time, pull_wait;
};

struct object {
	const char *kind, *namespace, *name;
	const char *host; /* or NULL */
	bool is_pod;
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
	size_t count;
	size_t unreadable;
	msec longest_idle; /* between the pods of one rollout */
};

/* A later version of an event replaces the earlier one. */
void events_add(struct parse *parse, struct event_store *store, const struct raw_event *raw);
/* Writes a run for each rollout that the events show. */
void events_to_runs(struct parse *parse, struct event_store *store);
/* For one rollout, with each object's events in order. False if they show no step. */
bool rollout_to_run(struct parse *parse, struct event_store *store);

extern const struct form kubernetes_json_form, kubernetes_yaml_form, kubernetes_table_form;
