/* Works out what each event means, and keeps the few facts of it that steps and notes need. */
#include "parsers/formats/kubernetes/events.h"

#include <stdio.h>

#include "core/base/clipped.h"

#define NAME_SUFFIX_DIGITS 16
#define NANOSECONDS_PER_MSEC 1000000

/* The first match wins. Wording drifts between versions, so a message is used only if it must. */
static const struct meaning {
	const char *reason;
	const char *message_part;
	enum kube_event_kind kind;
} pod_meanings[] = {
	{"Pulled", "already present", EVENT_CACHED},
	{"Pulled", NULL, EVENT_PULLED},
	{"Created", NULL, EVENT_CREATED},
	{"Started", NULL, EVENT_STARTED},
	{"Pulling", NULL, EVENT_PULLING},
	{"Scheduled", NULL, EVENT_SCHEDULED},
	{"Killing", "Stopping container", EVENT_STOPPED},
	{"FailedScheduling", "skip schedule deleting pod", EVENT_STOPPED},
	{"FailedScheduling", NULL, EVENT_SCHEDULE_FAILED},
	{"Failed", "Failed to pull image", EVENT_PULL_FAILED},
	{"Failed", "ErrImage", EVENT_PULL_BACK_OFF},
	{"Failed", "ImagePullBackOff", EVENT_PULL_BACK_OFF},
	{"Failed", "InvalidImageName", EVENT_PULL_BACK_OFF},
	{"Failed", NULL, EVENT_START_FAILED},
	{"InspectFailed", NULL, EVENT_PULL_FAILED},
	{"ErrImageNeverPull", NULL, EVENT_PULL_FAILED},
	{"BackOff", "pulling image", EVENT_PULL_BACK_OFF},
	{"BackOff", NULL, EVENT_CRASH_BACK_OFF},
	{"Unhealthy", "Readiness probe", EVENT_PROBE_FAILED},
	{"Unhealthy", "Startup probe", EVENT_PROBE_FAILED},
	{"FailedMount", NULL, EVENT_SETUP_FAILED},
	{"FailedAttachVolume", NULL, EVENT_SETUP_FAILED},
	{"FailedCreatePodSandBox", NULL, EVENT_SETUP_FAILED},
	{"NetworkNotReady", NULL, EVENT_SETUP_FAILED},
	{0},
};

static const struct meaning owner_meanings[] = {
	{"SuccessfulCreate", NULL, EVENT_POD_CREATED},
	{"SuccessfulDelete", NULL, EVENT_POD_DELETED},
	{"Completed", "Job completed", EVENT_DONE},
	{"FailedCreate", NULL, EVENT_CREATE_FAILED},
	{"BackoffLimitExceeded", NULL, EVENT_JOB_FAILED},
	{"DeadlineExceeded", NULL, EVENT_JOB_FAILED},
	{0},
};

static enum kube_event_kind
kind_of(const struct raw_event *raw)
{
	const struct meaning *row = str_is_nocase(raw->kind, "pod") ? pod_meanings : owner_meanings;

	for (; row->reason; row++) {
		if (str_is(raw->reason, row->reason) &&
		    (!row->message_part || str_has(raw->message, row->message_part)))
			break;
	}
	return row->kind;
}

/* An event's name ends in the nanosecond of its making, if the reporter's clock was right. */
static struct moment
refined_by_name(struct moment first, struct str name)
{
	uint64_t nanoseconds = 0;
	struct str suffix;
	msec at;

	if (first.resolution != SECOND || !str_take_last(&name, ".", &suffix) ||
	    suffix.len != NAME_SUFFIX_DIGITS)
		return first;
	for (size_t i = 0; i < suffix.len; i++) {
		char c = suffix.data[i];

		if (!is_digit(c) && (c < 'a' || c > 'f'))
			return first;
		nanoseconds = nanoseconds * 16 + (uint64_t)(is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	at = (msec)(nanoseconds / NANOSECONDS_PER_MSEC);
	return at >= first.at && at < first.at + SECOND ? (struct moment){at, 1} : first;
}

/* NULL for no text. A watch repeats an event at every count, which must cost no memory. */
static void
keep(struct arena *arena, const char **kept, struct str text)
{
	if (!str_same(str_of(*kept), text))
		*kept = text.len > 0 ? arena_str(arena, text) : NULL;
}

/* "Created pod: web-x7k2p" and "create Pod db-0 in StatefulSet db successful". */
static struct str
pod_in_message(struct str message)
{
	struct str noun;

	str_take_word(&message);
	noun = str_take_word(&message);
	return str_is(noun, "pod:") || str_is(noun, "Pod") ? str_take_word(&message) : str_of("");
}

/* "spec.containers{app}", or else "Started container app" and "Created container: app". */
static struct str
container_of(const struct raw_event *raw)
{
	struct str rest = raw->field_path, name = {0};

	if (str_take_until(&rest, "{", &name) && str_take_until(&rest, "}", &name))
		return name;
	rest = raw->message;
	if (str_take(&rest, "Back-off restarting failed container "))
		return str_take_word(&rest);
	if (!str_take(&rest, "Started container") && !str_take(&rest, "Created container"))
		return str_of("");
	str_take(&rest, ":");
	name = str_take_word(&rest);
	return rest.len == 0 ? name : str_of("");
}

/* "app" from `... image "registry:443/team/app:1.2" ...`. */
static struct str
image_in_message(struct str message)
{
	struct str image, part;

	if (!str_take_until(&message, "image \"", &part) || !str_take_until(&message, "\"", &image))
		return str_of("");
	if (str_take_last(&image, "/", &part))
		image = part;
	if (str_take_until(&image, "@", &part))
		image = part;
	return str_take_until(&image, ":", &part) ? part : image;
}

/* `... image "x" in 6.57s (1m26.785s including waiting)`; older kubelets print less. */
static void
read_pull_times(struct kube_event *event, struct str message)
{
	struct str image;
	msec pull, total;

	if (!str_take_until(&message, "\" in ", &image) || !msec_take_duration(&message, &pull))
		return;
	event->pull_time = pull;
	if (str_take(&message, " (") && msec_take_duration(&message, &total) &&
	    str_starts(message, " including waiting"))
		event->pull_wait = MAX(total - pull, 0);
}

static bool
is_evidence(const struct raw_event *raw, enum kube_event_kind kind)
{
	return str_is(raw->type, "Warning") || str_is(raw->reason, "BackOff") ||
	       str_starts(raw->reason, "Failed") || kind == EVENT_JOB_FAILED;
}

static void
keep_evidence(struct arena *arena, struct kube_event *event, const struct raw_event *raw)
{
	struct str message = str_first(raw->message, TEXT_MAX_BYTES);
	size_t size = raw->reason.len + message.len + sizeof(": ");

	if (size > event->evidence_room) {
		event->evidence_room = (uint32_t)MAX(size, (size_t)event->evidence_room * 2);
		event->evidence = arena_alloc(arena, event->evidence_room, 1);
	}
	snprintf(event->evidence, size, "%.*s: %.*s", STR_ARG(raw->reason), STR_ARG(message));
}

static void
describe(struct arena *arena, struct kube_event *event, const struct raw_event *raw)
{
	event->pull_time = event->pull_wait = MSEC_UNKNOWN;
	event->in_init_container = str_starts(raw->field_path, "spec.initContainers");
	if (event->kind == EVENT_POD_CREATED || event->kind == EVENT_POD_DELETED)
		keep(arena, &event->subject, pod_in_message(raw->message));
	if (event->kind >= EVENT_PULLING) {
		keep(arena, &event->subject, container_of(raw));
		if (!event->subject)
			keep(arena, &event->image, image_in_message(raw->message));
	}
	if (event->kind == EVENT_PULLED)
		read_pull_times(event, raw->message);
	if (is_evidence(raw, event->kind))
		keep_evidence(arena, event, raw);
}

/* Names are reused, so the uid is part of an object's identity. */
struct object *
events_object(struct event_store *store, const struct raw_event *raw)
{
	bool is_pod = str_is_nocase(raw->kind, "pod");
	struct str kind = is_pod ? str_of("Pod") : raw->kind;
	struct arena *arena = store->arena;
	struct clipped identity;
	struct object *object;
	void **slot = map_slot(store->index_arena, &store->objects_by_identity,
	                       CLIPPED_JOIN(&identity, raw->object_uid, str_of(" "), kind,
	                                    str_of(" "), raw->namespace, str_of("/"), raw->object));

	if (*slot)
		return *slot;
	*slot = object = ARENA_NEW(arena, struct object);
	object->kind = arena_str(arena, raw->kind);
	keep(arena, &object->namespace, raw->namespace);
	object->is_pod = is_pod;
	object->name = arena_str(arena, raw->object);
	*VEC_PUSH(arena, &store->objects) = object;
	return object;
}

/* NULL when a newer version of it is already known. */
static struct kube_event *
place_for(struct parse *parse, struct event_store *store, const struct raw_event *raw)
{
	struct object *object = events_object(store, raw);
	void *none = NULL;
	void **slot = raw->uid.len ? map_slot(store->index_arena, &object->events_by_uid, raw->uid)
	                           : &none;
	struct kube_event *event = *slot;

	if (!object->host && raw->host.len > 0)
		object->host = arena_str(store->arena, raw->host);
	if (event)
		return raw->count > event->count ? event : NULL;
	*slot = event = ARENA_NEW(store->arena, struct kube_event);
	event->line = raw->line;
	event->source = parse->source;
	*VEC_PUSH(store->arena, &object->events) = event;
	return event;
}

void
events_add(struct parse *parse, struct event_store *store, const struct raw_event *raw)
{
	struct raw_event plain = *raw;
	bool combined = str_take(&plain.message, "(combined from similar events): ");
	enum kube_event_kind kind = kind_of(&plain);
	struct kube_event *event;

	if (raw->object.len == 0 || raw->reason.len == 0 || !msec_known(raw->first.at)) {
		store->unreadable++;
		return;
	}
	store->count++;
	if (kind == EVENT_OTHER && !is_evidence(raw, kind))
		return;
	event = place_for(parse, store, raw);
	if (!event)
		return;
	event->kind = kind;
	event->may_hide_repeats = raw->may_hide_repeats;
	event->count = (uint32_t)MIN(MAX(raw->count, 1), INT32_MAX);
	event->logged = raw->first;
	event->first = refined_by_name(raw->first, raw->name);
	event->last = raw->last.at > event->first.at ? raw->last : event->first;
	describe(store->arena, event, &plain);
	/* Only the latest message survives in a combined event. */
	if (combined && !event->evidence) {
		event->first = event->logged = event->last;
		event->count = 1;
	}
}

struct kube_event *
events_add_fact(struct event_store *store, struct object *object, struct str uid,
                struct kube_event fact)
{
	void **slot = map_slot(store->index_arena, &object->events_by_uid, uid);

	if (*slot)
		return NULL;
	fact.from_object = true;
	fact.logged = fact.last = fact.first;
	fact.count = 1;
	fact.pull_time = fact.pull_wait = MSEC_UNKNOWN;
	*slot = arena_copy(store->arena, &fact, 1, sizeof(fact));
	return *VEC_PUSH(store->arena, &object->events) = *slot;
}

/* An object's times are whole seconds, and it lists its init containers last. */
static int
place_in_second(const struct kube_event *event)
{
	if (!event->from_object)
		return 0;
	if (event->kind < EVENT_PULLING)
		return event->kind <= EVENT_SCHEDULE_FAILED ? -1 : 3;
	return event->in_init_container ? 1 : 2;
}

static int
compare_events(const void *left, const void *right)
{
	const struct kube_event *a = *(struct kube_event *const *)left,
				*b = *(struct kube_event *const *)right;

	if (a->first.at != b->first.at)
		return COMPARE(a->first.at, b->first.at);
	if (place_in_second(a) != place_in_second(b))
		return COMPARE(place_in_second(a), place_in_second(b));
	return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->line, b->line);
}

void
events_sort(struct object *object)
{
	VEC_SORT(&object->events, compare_events);
}

const struct kube_event *
events_find(const struct object *object, enum kube_event_kind kind)
{
	VEC_EACH(event, &object->events) {
		if ((*event)->kind == kind)
			return *event;
	}
	return NULL;
}
