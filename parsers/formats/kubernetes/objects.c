#include "parsers/formats/kubernetes/objects.h"

#include "core/base/clipped.h"

/* A status keeps only its last change. One so long after a pod's creation is of a restart. */
#define LATEST_FIRST_START HOUR
/* Between a node and the control plane. */
#define CLOCKS_DIFFER (5 * SECOND)

struct object_reader {
	struct parse *parse;
	struct event_store *store;
	struct object_version *version;
	const struct str *record, *item;
	uint32_t line;
};

static const struct {
	const char *reason;
	enum kube_event_kind kind;
} waiting_reasons[] = {
	{"CrashLoopBackOff", EVENT_CRASH_BACK_OFF},
	{"ErrImagePull", EVENT_PULL_FAILED},
	{"ImagePullBackOff", EVENT_PULL_BACK_OFF},
	{"ErrImageNeverPull", EVENT_PULL_FAILED},
	{"InvalidImageName", EVENT_PULL_FAILED},
	{"CreateContainerConfigError", EVENT_START_FAILED},
	{"CreateContainerError", EVENT_START_FAILED},
	{"RunContainerError", EVENT_START_FAILED},
};

bool
objects_reads_kind(struct str kind)
{
	static const char *const kinds[] = {"Pod",         "ReplicaSet", "Deployment",
	                                    "StatefulSet", "DaemonSet",  "Job"};

	return str_index(kind, kinds, COUNT_OF(kinds)) >= 0;
}

static struct object *
object_being_read(struct object_reader *reader, uint32_t line)
{
	struct object_version *version = reader->version;
	const struct str *of = reader->record;
	struct object *object;

	if (version->object && version->line == line)
		return version->object;
	object = events_object(reader->store,
	                       &(struct raw_event){.kind = of[FIELD_OWN_KIND],
	                                           .namespace = of[FIELD_OWN_NAMESPACE],
	                                           .object = of[FIELD_NAME],
	                                           .object_uid = of[FIELD_UID]});
	*version = (struct object_version){object, line, false, MSEC_UNKNOWN, !object->state};
	if (!object->state) {
		object->state = ARENA_NEW(reader->store->arena, struct object_state);
		object->state->created = records_time(of[FIELD_CREATED], NO_MOMENT).at;
		object->state->progressed = MSEC_UNKNOWN;
		object->state->line = line;
		object->state->source = reader->parse->source;
	}
	return object;
}

/* Of facts with one `kind` and `detail`, the first stands. Returns NULL for the others. */
static struct kube_event *
add_fact(const struct object_reader *reader, enum kube_event_kind kind, struct str detail,
         struct moment moment)
{
	struct object_version *version = reader->version;
	struct kube_event *event;
	struct clipped uid;

	if (!msec_known(moment.at))
		return NULL;
	event = events_add_fact(reader->store, version->object,
	                        CLIPPED_JOIN(&uid, (struct str){&(char){(char)kind}, 1}, detail),
	                        (struct kube_event){kind, .first = moment, .line = reader->line,
	                                            .source = reader->parse->source});
	if (event && !version->is_first)
		version->newest = msec_max(version->newest, moment.at);
	return event;
}

static void
add_failure(const struct object_reader *reader, enum kube_event_kind kind, struct str time)
{
	struct kube_event *event = add_fact(reader, kind, time, records_time(time, NO_MOMENT));

	if (event)
		event->evidence = arena_printf(reader->store->arena, "%.*s: %.*s",
		                               STR_ARG(reader->item[ITEM_REASON]),
		                               STR_ARG(reader->item[ITEM_MESSAGE]));
}

static void
read_condition(const struct object_reader *reader)
{
	const struct str *of = reader->item;
	struct str type = of[ITEM_NAME], reason = of[ITEM_REASON], once = {0};
	struct moment changed = records_time(of[ITEM_BEGAN], NO_MOMENT);
	struct moment updated = records_time(of[ITEM_ENDED], NO_MOMENT);
	struct object *object = reader->version->object;
	bool holds = str_is(of[ITEM_STATUS], "True");

	if (str_is(type, "Progressing"))
		object->state->progressed = msec_max(object->state->progressed, updated.at);
	if (object->is_pod && str_is(type, "PodScheduled") && holds)
		add_fact(reader, EVENT_SCHEDULED, once, changed);
	else if (object->is_pod && str_is(type, "PodScheduled"))
		add_failure(reader, EVENT_SCHEDULE_FAILED, of[ITEM_BEGAN]);
	else if (object->is_pod && str_is(type, "Ready") && holds)
		add_fact(reader, EVENT_READY, once, changed);
	else if (str_is(type, "Complete") && holds)
		add_fact(reader, EVENT_DONE, once, changed);
	else if (str_is(type, "Failed") && holds)
		add_failure(reader, EVENT_JOB_FAILED, of[ITEM_BEGAN]);
	else if (str_is(reason, "NewReplicaSetAvailable"))
		add_fact(reader, EVENT_DONE, of[ITEM_ENDED], updated);
	else if (str_is(reason, "ProgressDeadlineExceeded"))
		add_failure(reader, EVENT_STALLED, of[ITEM_ENDED]);
}

/* A watch repeats the same text in each version, which must cost no memory. */
static void
keep(struct arena *arena, const char **kept, struct str text)
{
	if (!str_same(str_of(*kept), text))
		*kept = text.len > 0 ? arena_str(arena, text) : NULL;
}

/* How a container died says more than that it waits to be started again. */
static void
read_trouble(const struct object_reader *reader, bool is_init)
{
	const struct str *of = reader->item;
	struct object_state *state = reader->version->object->state;
	bool died = of[ITEM_EXIT_CODE].len > 0 && !str_is(of[ITEM_EXIT_CODE], "0");
	enum kube_event_kind kind =
		died && is_init && of[ITEM_ENDED].len > 0 ? EVENT_CRASH_BACK_OFF : EVENT_OTHER;
	struct clipped room;
	struct str text;

	for (size_t i = 0; i < COUNT_OF(waiting_reasons); i++) {
		if (str_is(of[ITEM_WAITS_FOR], waiting_reasons[i].reason))
			kind = waiting_reasons[i].kind;
	}
	if (kind == EVENT_OTHER && (!died || reader->version->troubled))
		return;
	if (died && (kind == EVENT_OTHER || kind == EVENT_CRASH_BACK_OFF))
		text = CLIPPED_JOIN(&room, of[ITEM_WAITS_FOR],
		                    str_of(of[ITEM_WAITS_FOR].len ? ": " : ""), of[ITEM_NAME],
		                    str_of(" exited with code "), of[ITEM_EXIT_CODE], str_of(" ("),
		                    of[ITEM_REASON], str_of(of[ITEM_MESSAGE].len ? "): " : ")"),
		                    of[ITEM_MESSAGE]);
	else
		text = CLIPPED_JOIN(&room, of[ITEM_WAITS_FOR], str_of(": "), of[ITEM_WAIT_MESSAGE]);
	keep(reader->store->arena, &state->trouble, text);
	keep(reader->store->arena, &state->troubled, of[ITEM_NAME]);
	state->trouble_kind = kind;
	reader->version->troubled = true;
}

static void
read_container(const struct object_reader *reader, bool is_init)
{
	const struct str *of = reader->item;
	struct object_state *state = reader->version->object->state;
	struct kube_event *started = add_fact(reader, EVENT_STARTED, of[ITEM_NAME],
	                                      records_time(of[ITEM_BEGAN], NO_MOMENT));
	struct clipped room;
	struct kube_event *exited =
		add_fact(reader, EVENT_EXITED, CLIPPED_JOIN(&room, of[ITEM_NAME], of[ITEM_ENDED]),
	                 records_time(of[ITEM_ENDED], NO_MOMENT));

	if (started) {
		started->subject = arena_str(reader->store->arena, of[ITEM_NAME]);
		started->in_init_container = is_init;
	}
	if (exited)
		exited->in_init_container = is_init;
	if (!is_init) {
		state->has_begun |= of[ITEM_BEGAN].len > 0;
		state->still_runs = (state->still_runs && reader->version->has_containers) ||
		                    (of[ITEM_BEGAN].len > 0 && of[ITEM_ENDED].len == 0);
		reader->version->has_containers = true;
	}
	/* An init container that outlives the others' start is a sidecar, which is killed at the
	 * end. */
	if (!is_init || !state->has_begun || of[ITEM_ENDED].len == 0)
		read_trouble(reader, is_init);
}

void
objects_add_item(struct parse *parse, struct event_store *store, struct object_version *version,
                 const struct records *records)
{
	struct object_reader reader = {
		parse, store, version, records->record.of, records->item.of, records->item.line};

	object_being_read(&reader, records->record.line);
	/* What is being deleted fails its probes and is killed, which says nothing of its start. */
	if (reader.record[FIELD_DELETED].len > 0 && records->list != LIST_CONDITIONS &&
	    !version->is_first)
		return;
	if (records->list == LIST_CONDITIONS)
		read_condition(&reader);
	else if (records->list != LIST_HISTORY)
		read_container(&reader, records->list == LIST_INIT_CONTAINERS);
}

static void
read_metadata(const struct object_reader *reader, struct object *object)
{
	const struct str *of = reader->record;
	struct arena *arena = reader->store->arena;
	struct object_state *state = object->state;
	struct object *owner = NULL;

	if (of[FIELD_OBJECT].len > 0 && !str_is(of[FIELD_KIND], "Node"))
		owner = events_object(reader->store,
		                      &(struct raw_event){.kind = of[FIELD_KIND],
		                                          .namespace = of[FIELD_OWN_NAMESPACE],
		                                          .object = of[FIELD_OBJECT],
		                                          .object_uid = of[FIELD_OBJECT_UID]});
	state->owner = owner && !owner->is_pod ? owner : NULL;
	keep(arena, &state->release, of[FIELD_RELEASE]);
	keep(arena, &state->instance, of[FIELD_INSTANCE]);
	if (!object->host)
		keep(arena, &object->host, of[FIELD_HOST]);
	state->is_hook = of[FIELD_HOOK].len > 0;
	state->is_pre_hook =
		str_starts(of[FIELD_HOOK], "pre-") || str_is(of[FIELD_HOOK], "PreSync");
	state->recreates = str_is(of[FIELD_STRATEGY], "Recreate");
	state->runs_to_end = of[FIELD_RESTARTS].len > 0 && !str_is(of[FIELD_RESTARTS], "Always");
}

msec
objects_add(struct parse *parse, struct event_store *store, struct object_version *version,
            const struct records *records)
{
	struct object_reader reader = {
		parse, store, version, records->record.of, NULL, records->record.line};
	struct object *object = object_being_read(&reader, records->record.line);
	struct moment deleted = records_time(reader.record[FIELD_DELETED], NO_MOMENT);
	struct str text = reader.record[FIELD_GRACE];
	int64_t grace = 0;

	read_metadata(&reader, object);
	str_take_number(&text, &grace);
	deleted.at = msec_sub(deleted.at, MIN(grace, DAY) * SECOND);
	if (object->is_pod)
		add_fact(&reader, EVENT_STOPPED, (struct str){0}, deleted);
	if (!version->troubled && !msec_known(deleted.at))
		object->state->trouble = NULL;
	version->object = NULL;
	return version->newest;
}

/* An event has the finer time. A pod has few events, and an owner few facts. */
static bool
is_told_by_event(const struct object *object, const struct kube_event *fact)
{
	size_t most = MIN(object->events.count, RUN_MAX_NOTES);

	for (size_t i = 0; i < most && fact->kind != EVENT_READY && fact->kind != EVENT_EXITED;
	     i++) {
		const struct kube_event *event = object->events.items[i];

		if (!event->from_object && event->kind == fact->kind &&
		    (fact->kind < EVENT_PULLING || !event->subject ||
		     str_is(str_of(event->subject), fact->subject)))
			return true;
	}
	return false;
}

static void
add_trouble(struct event_store *store, struct object *pod)
{
	const struct object_state *state = pod->state;
	struct kube_event *event = ARENA_NEW(store->arena, struct kube_event);
	struct moment latest = {state->created, SECOND};

	VEC_EACH(other, &pod->events) {
		if ((*other)->last.at > latest.at && (*other)->kind != EVENT_STOPPED)
			latest = (*other)->last;
		if (str_same(str_of((*other)->subject), str_of(state->troubled)))
			event->in_init_container |= (*other)->in_init_container;
	}
	if (!msec_known(latest.at))
		return;
	/* It is the last word, so it comes after a start in the same second. */
	latest.at++;
	event->kind = state->trouble_kind;
	event->first = event->last = event->logged = latest;
	event->from_object = true;
	event->line = state->line;
	event->source = state->source;
	event->subject = state->troubled ? state->troubled : "container";
	event->evidence = arena_strdup(store->arena, state->trouble);
	event->pull_time = event->pull_wait = MSEC_UNKNOWN;
	*VEC_PUSH(store->arena, &pod->events) = event;
}

static bool
has_restarted_since(const struct object *pod)
{
	VEC_EACH(event, &pod->events) {
		if ((*event)->from_object && msec_known(pod->state->created) &&
		    ((*event)->kind == EVENT_STARTED || (*event)->kind == EVENT_READY) &&
		    (*event)->first.at - pod->state->created > LATEST_FIRST_START)
			return true;
	}
	return false;
}

/* When its Deployment was first complete with it, it was up, whatever a restart wrote later. */
static void
undo_restart(struct object *pod)
{
	const struct object *top = object_owner(object_owner(pod));
	msec done = MSEC_UNKNOWN;

	for (size_t i = 0;
	     object_is(top, "deployment") && i < MIN(top->events.count, RUN_MAX_NOTES); i++) {
		const struct kube_event *event = top->events.items[i];

		if (event->kind == EVENT_DONE && event->first.at > pod->state->created)
			done = msec_min(done, event->first.at);
	}
	VEC_EACH(item, &pod->events) {
		struct kube_event *event = *item;

		if (event->from_object &&
		    (event->kind == EVENT_STARTED || event->kind == EVENT_READY) &&
		    msec_sub(event->first.at, done) > CLOCKS_DIFFER)
			event->first.at = event->last.at = event->logged.at = done;
	}
}

static void
settle_object(struct event_store *store, struct object *object)
{
	const struct object *unchanged = arena_copy(store->index_arena, object, 1, sizeof(*object));
	bool is_old = object->is_pod && has_restarted_since(object);

	object->events.items = ARENA_ARRAY(store->arena, struct kube_event *, object->events.count);
	object->events.capacity = object->events.count;
	object->events.count = 0;
	VEC_EACH(event, &unchanged->events) {
		if (is_old ? (*event)->kind == EVENT_STOPPED
		           : !(*event)->from_object || !is_told_by_event(unchanged, *event))
			*VEC_PUSH(store->arena, &object->events) = *event;
	}
	if (object->is_pod)
		undo_restart(object);
	if (!is_old && object->state->trouble && object->state->trouble_kind != EVENT_OTHER)
		add_trouble(store, object);
}

void
objects_settle(struct event_store *store)
{
	VEC_EACH(object, &store->objects) {
		if ((*object)->state)
			settle_object(store, *object);
		events_sort(*object);
	}
}
