/* Gathers pods into workloads, names them, and judges the run. */
#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/names.h"
#include "parsers/formats/kubernetes/pod.h"

/* The controller reports a new pod after the fact, and by another host's clock. */
#define CREATION_LAG (2 * SECOND)
/* How far from the steps a deployed pod's other events, such as readiness probes, still count. */
#define SETTLING_TIME MINUTE

/* What is known of all the pods that have borne one name. */
struct pod_name {
	const struct object *owner;
	const struct kube_event *created, *deleted;
	msec last_used; /* by the pod that was placed last */
	uint32_t uses;
};

struct workload {
	const char *key;
	struct span *span;
	uint32_t pod_count;
	msec newest_good_pod; /* when the last pod that came up was born */
	msec start, end;
	bool has_cancelled_pod, has_open_pod;
};

struct member {
	struct pod pod;
	struct workload *workload;
	struct pod_name *name;
	bool has_ordinal;
	msec born, last_seen;
};

struct cluster {
	struct arena *arena;
	struct draft *draft;
	struct event_store *store;
	struct map pod_names, workloads;
	VEC(struct member) members;
};

static int
compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return a->born != b->born ? COMPARE(a->born, b->born)
	                          : strcmp(a->pod.object->name, b->pod.object->name);
}

static struct str
qualified(const struct cluster *cluster, const struct object *object, struct str name,
          struct clipped *room)
{
	const char *namespace = object->namespace ? object->namespace : cluster->store->namespace;

	return CLIPPED_JOIN(room, str_of(namespace), str_of(namespace ? "/" : ""), name);
}

static struct pod_name *
pod_name_of(struct cluster *cluster, const struct object *neighbour, const char *name)
{
	struct clipped room;
	void **slot = map_slot(cluster->arena, &cluster->pod_names,
	                       qualified(cluster, neighbour, str_of(name), &room));

	if (!*slot)
		*slot = ARENA_NEW(cluster->arena, struct pod_name);
	return *slot;
}

static struct workload *
workload_of(struct cluster *cluster, const struct object *object, struct str name)
{
	struct clipped room;
	const char *key = arena_str(cluster->arena, qualified(cluster, object, name, &room));
	void **slot = map_slot_borrowed(cluster->arena, &cluster->workloads, str_of(key));
	struct workload *workload = *slot;

	if (!workload) {
		*slot = workload = ARENA_NEW(cluster->arena, struct workload);
		workload->key = key;
		workload->newest_good_pod = workload->start = workload->end = MSEC_UNKNOWN;
	}
	return workload;
}

static struct span *
add_span(struct cluster *cluster, const char *key, struct span *parent,
         const struct kube_event *shown_by)
{
	struct span *span = draft_add_span(cluster->draft, str_of(key), shown_by->line);

	span->source = shown_by->source;
	span->parent = parent;
	return span;
}

static struct span *
workload_span(struct cluster *cluster, struct workload *workload, const struct kube_event *shown_by)
{
	if (!workload->span) {
		workload->span = add_span(cluster, workload->key, NULL, shown_by);
		workload->span->group = true;
	}
	return workload->span;
}

static void
read_owner(struct cluster *cluster, const struct object *owner)
{
	VEC_EACH(item, &owner->events) {
		const struct kube_event *event = *item;
		struct pod_name *name;

		if (!event->subject)
			continue;
		name = pod_name_of(cluster, owner, event->subject);
		name->owner = owner;
		if (event->kind == EVENT_POD_DELETED)
			name->deleted = event;
		else if (!name->created)
			name->created = event;
	}
}

static void
add_member(struct cluster *cluster, struct object *object)
{
	struct member *member = VEC_PUSH(cluster->arena, &cluster->members);

	member->pod.object = object;
	member->name = pod_name_of(cluster, object, object->name);
	member->workload =
		workload_of(cluster, object,
	                    workload_of_pod(object, member->name->owner, &member->has_ordinal));
	member->born = member->last_seen = object->events.items[0]->first.at;
	VEC_EACH(event, &object->events) {
		member->last_seen = MAX(member->last_seen, (*event)->last.at);
		member->pod.given_up |= (*event)->kind == EVENT_STOPPED;
	}
	if (pod_came_up(object))
		member->workload->newest_good_pod =
			msec_max(member->workload->newest_good_pod, member->born);
}

/* Of a name that was created several times, only the first and last times are left. */
static struct moment
creation_of(const struct member *member)
{
	const struct kube_event *created = member->name->created;

	if (!created)
		return NO_MOMENT;
	if (created->last.at <= member->born + CREATION_LAG &&
	    (member->name->uses == 0 || created->last.at >= member->name->last_used))
		return created->last.at <= member->born
		               ? created->last
		               : (struct moment){member->born, created->last.resolution};
	return member->name->uses == 0 && created->first.at <= member->born + CREATION_LAG
	               ? created->first
	               : NO_MOMENT;
}

static const char *
pod_key(struct cluster *cluster, struct member *member)
{
	const char *workload = member->workload->key, *name = member->pod.object->name;

	if (!member->has_ordinal)
		return arena_printf(cluster->arena, "%s/pod#%u", workload,
		                    ++member->workload->pod_count);
	if (member->name->uses == 0)
		return arena_printf(cluster->arena, "%s/%s", workload, name);
	return arena_printf(cluster->arena, "%s/%s#%u", workload, name, member->name->uses + 1);
}

static void
add_pod(struct cluster *cluster, struct member *member)
{
	const struct kube_event *first = member->pod.object->events.items[0];
	const struct kube_event *deleted = member->name->deleted;
	struct workload *workload = member->workload;
	struct pod *pod = &member->pod;

	pod->created = creation_of(member);
	pod->given_up |= (deleted && deleted->last.at > member->born) ||
	                 workload->newest_good_pod > member->last_seen;
	pod->span = add_span(cluster, pod_key(cluster, member),
	                     workload_span(cluster, workload, first), first);
	pod->span->group = true;
	pod_add_steps(cluster->draft, pod);
	member->name->uses++;
	member->name->last_used = member->born;
	workload->start = msec_min(workload->start, pod->start);
	workload->end = msec_max(workload->end, pod->end);
	workload->has_cancelled_pod |= pod->outcome == STEP_CANCELLED;
	workload->has_open_pod |= pod->outcome == STEP_FAILED || pod->outcome == STEP_UNFINISHED;
	if (pod->outcome == STEP_FAILED)
		cluster->draft->outcome = RUN_FAILED;
}

/* A Job that gave up, or an owner that never managed to create its pod. */
static void
add_owner_failure(struct cluster *cluster, const struct object *owner)
{
	const struct kube_event *failure = NULL;
	msec last_created = MSEC_UNKNOWN;
	struct workload *workload;
	struct span *span;

	VEC_EACH(event, &owner->events) {
		if ((*event)->kind == EVENT_POD_CREATED)
			last_created = msec_max(last_created, (*event)->last.at);
		else if ((*event)->kind == EVENT_JOB_FAILED ||
		         (*event)->kind == EVENT_CREATE_FAILED)
			failure = *event;
	}
	if (!failure || (failure->kind == EVENT_CREATE_FAILED &&
	                 last_created + failure->last.resolution > failure->last.at))
		return;
	workload = workload_of(cluster, owner, workload_of_owner(owner));
	if (workload->newest_good_pod > failure->last.at)
		return;
	span = add_span(cluster,
	                arena_printf(cluster->arena, "%s/%s", workload->key,
	                             failure->kind == EVENT_JOB_FAILED ? "job" : "create"),
	                workload_span(cluster, workload, failure), failure);
	span->start = failure->kind == EVENT_JOB_FAILED ? last_created : failure->first.at;
	span->end = failure->last.at;
	span_fail(cluster->draft, span, str_of(failure->evidence));
	workload->has_open_pod = true;
	cluster->draft->outcome = RUN_FAILED;
}

/* The warnings of an object that has no step of its own. */
static void
add_loose_notes(struct cluster *cluster, const struct object *object)
{
	VEC_EACH(item, &object->events) {
		const struct kube_event *event = *item;
		struct span_note note = {NULL, NULL, event->first.at, event->line, event->count};

		if (event->evidence && cluster->draft->notes.count < RUN_MAX_NOTES &&
		    event->first.at <= cluster->draft->end &&
		    event->last.at >= cluster->draft->start)
			draft_add_note(
				cluster->draft, note,
				str_of(arena_printf(cluster->arena, "%s %s: %s", object->kind,
			                            object->name, event->evidence)));
	}
}

/* A workload that replaced a pod and then came up is not cancelled, as its worst child is. */
static void
settle_workload(const struct workload *workload)
{
	if (!workload->has_cancelled_pod || workload->has_open_pod ||
	    !msec_known(workload->newest_good_pod))
		return;
	workload->span->start = workload->start;
	workload->span->end = workload->end;
	workload->span->outcome = STEP_OK;
}

static void
include_if_near(struct draft *draft, struct moment moment, msec start, msec end)
{
	if (moment.at >= start - SETTLING_TIME && moment.at <= end + SETTLING_TIME) {
		draft->start = MIN(draft->start, moment.at);
		draft->end = MAX(draft->end, moment.at);
		draft->resolution = msec_max(draft->resolution, moment.resolution);
	}
}

/* Events about anything but the deployed pods never lengthen the run. */
static void
measure_run(struct cluster *cluster)
{
	struct draft *draft = cluster->draft;
	msec start = MSEC_UNKNOWN, end = MSEC_UNKNOWN;

	VEC_EACH(span, &draft->spans) {
		start = msec_min(start, msec_min((*span)->start, (*span)->end));
		end = msec_max(end, msec_max((*span)->start, (*span)->end));
		draft->resolution = msec_max(draft->resolution, (*span)->resolution);
	}
	if (!msec_known(start))
		return;
	draft->start = start;
	draft->end = end;
	VEC_EACH(member, &cluster->members) {
		if (member->name->created)
			include_if_near(draft, member->name->created->logged, start, end);
		VEC_EACH(event, &member->pod.object->events) {
			include_if_near(draft, (*event)->logged, start, end);
			if ((*event)->last.at > (*event)->first.at)
				include_if_near(draft, (*event)->last, start, end);
		}
	}
}

static void
add_warnings(struct cluster *cluster)
{
	struct draft *draft = cluster->draft;
	bool inferred = false, queueing = false;
	size_t unfinished = 0;

	VEC_EACH(member, &cluster->members) {
		unfinished += member->pod.outcome == STEP_UNFINISHED;
		inferred |= member->pod.has_inferred_end;
		queueing |= member->pod.has_pull_with_queueing;
	}
	if (unfinished > 0)
		draft_warn(draft, "pods that had not started when the events end: %zu", unfinished);
	if (cluster->store->longest_idle > IDLE_GAP)
		draft_warn(draft,
		           "the wall time includes %s in which no pod made progress; the pods "
		           "before and after it may be unrelated",
		           msec_format(cluster->store->longest_idle).text);
	if (inferred)
		draft_warn(draft, "no event marks an init container's exit, so its time runs until "
		                  "the next container's first event");
	if (queueing)
		draft_warn(draft, "this kubelet's pull times include any wait for other pulls");
}

static void
add_steps(struct cluster *cluster)
{
	VEC_EACH(object, &cluster->store->objects) {
		if (!(*object)->is_pod)
			read_owner(cluster, *object);
	}
	VEC_EACH(object, &cluster->store->objects) {
		if ((*object)->is_pod && pod_has_steps(*object))
			add_member(cluster, *object);
	}
	VEC_SORT(&cluster->members, compare_members);
	VEC_EACH(member, &cluster->members) {
		if (cluster->draft->parse->error.kind == ERR_NONE)
			add_pod(cluster, member);
	}
	VEC_EACH(object, &cluster->store->objects)
		add_owner_failure(cluster, *object);
	VEC_EACH(member, &cluster->members)
		settle_workload(member->workload);
}

bool
rollout_to_run(struct parse *parse, struct event_store *store)
{
	struct draft *draft = parse_begin_run(parse);
	struct cluster cluster = {.arena = store->arena, .draft = draft, .store = store};

	draft->outcome = RUN_OK;
	add_steps(&cluster);
	draft->dropped = draft->spans.count == 0;
	if (draft->dropped)
		return false;
	measure_run(&cluster);
	VEC_EACH(object, &store->objects) {
		if (!(*object)->is_pod || !pod_has_steps(*object))
			add_loose_notes(&cluster, *object);
	}
	add_warnings(&cluster);
	if (parse->damaged)
		draft->outcome = RUN_INCOMPLETE;
	return true;
}
