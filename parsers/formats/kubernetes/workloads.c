/* Gathers pods into workloads, and names them. */
#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/cluster.h"
#include "parsers/formats/kubernetes/names.h"

/* The controller reports a new pod after the fact, and by another host's clock. */
#define CREATION_LAG (2 * SECOND)

/* What is known of all the pods that have borne one name. */
struct pod_name {
	const struct object *owner;
	const struct kube_event *created, *deleted;
	msec last_used; /* by the pod that was placed last */
	uint32_t uses;
};

static int
compare_members(const void *left, const void *right)
{
	const struct cluster_pod *a = left, *b = right;

	return a->born != b->born ? COMPARE(a->born, b->born)
	                          : strcmp(a->pod.object->name, b->pod.object->name);
}

static struct str
qualified(const struct cluster *cluster, const struct object *object, struct str name,
          struct clipped *room)
{
	const char *namespace =
		object->namespace ? object->namespace : cluster->rollout->store.namespace;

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
	struct str key = qualified(cluster, object, name, &room);
	struct workload **slot =
		(struct workload **)map_slot(cluster->arena, &cluster->workloads_by_key, key);
	struct workload *workload = *slot;

	if (!workload) {
		*slot = workload = ARENA_NEW(cluster->arena, struct workload);
		workload->key = arena_str(cluster->arena, key);
		workload->newest_good_pod = workload->start = workload->end = MSEC_UNKNOWN;
		workload->first_born = workload->last_born = MSEC_UNKNOWN;
		*VEC_PUSH(cluster->arena, &cluster->workloads) = workload;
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
		workload->span = add_span(cluster, workload->key, cluster->command, shown_by);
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

/* What happens to a pod once the next rollout has begun is that one's doing. */
static struct object *
before_next_rollout(const struct cluster *cluster, struct object *pod)
{
	msec next = cluster->rollout->next_start;
	size_t count = pod->events.count;

	while (msec_known(next) && count > 1 &&
	       pod->events.items[count - 1]->first.at >= next - SECOND &&
	       pod->events.items[count - 1]->kind < EVENT_PULLING)
		count--;
	pod->events.count = count;
	return pod;
}

static void
add_member(struct cluster *cluster, struct object *object)
{
	struct cluster_pod *member = VEC_PUSH(cluster->arena, &cluster->members);
	struct pod_context *context = &member->pod.context;
	struct workload *workload;

	member->pod.object = before_next_rollout(cluster, object);
	member->name = pod_name_of(cluster, object, object->name);
	member->owner = object_owner(object) ? object_owner(object) : member->name->owner;
	member->announced = member->name->created ? member->name->created->logged : NO_MOMENT;
	member->workload = workload = workload_of(
		cluster, object, workload_of_pod(object, member->owner, &member->has_ordinal));
	member->born = member->last_seen = object->events.items[0]->first.at;
	*context = pod_context_none();
	context->is_job =
		object->state ? object->state->runs_to_end : object_is(member->owner, "job");
	VEC_EACH(event, &object->events) {
		member->last_seen = MAX(member->last_seen, (*event)->last.at);
		context->given_up |= (*event)->kind == EVENT_STOPPED && !context->is_job;
	}
	context->has_controller = member->owner || has_generated_name(object);
	workload->is_job |= context->is_job;
	workload->first_born = msec_min(workload->first_born, member->born);
	workload->last_born = msec_max(workload->last_born, member->born);
	if (pod_came_up(object))
		workload->newest_good_pod = msec_max(workload->newest_good_pod, member->born);
}

/* A Job that gave up, a Deployment past its deadline, or an owner that could not make its pod. */
static void
read_ending(struct cluster *cluster, const struct object *owner)
{
	const struct kube_event *failure = NULL, *done = NULL;
	msec last_created = MSEC_UNKNOWN;
	struct workload *workload;

	VEC_EACH(item, &owner->events) {
		const struct kube_event *event = *item;

		/* What ended just before the command began is of the deployment before it. */
		if (event->kind != EVENT_POD_CREATED && event->last.at < cluster->rollout->from)
			continue;
		if (event->kind == EVENT_POD_CREATED)
			last_created = msec_max(last_created, event->last.at);
		else if (event->kind == EVENT_DONE)
			done = event;
		else if (event->kind >= EVENT_CREATE_FAILED && event->kind <= EVENT_STALLED &&
		         !(failure && failure->kind == EVENT_CREATE_FAILED &&
		           event->kind == EVENT_STALLED))
			failure = event;
	}
	if (failure && ((done && done->first.at > failure->last.at) ||
	                (failure->kind == EVENT_CREATE_FAILED &&
	                 last_created + failure->last.resolution > failure->last.at)))
		failure = NULL;
	if (!failure && !done)
		return;
	workload = workload_of(cluster, owner, workload_of_owner(owner));
	if (done && done->first.at + SECOND >= workload->last_born)
		workload->done = done;
	if (failure && workload->newest_good_pod <= failure->last.at &&
	    !(workload->failure && failure->kind == EVENT_STALLED)) {
		workload->failure = failure;
		workload->last_created = last_created;
	}
}

/* Of a name that was created several times, only the first and last times are left. */
static struct moment
creation_of(const struct cluster_pod *member)
{
	const struct kube_event *created = member->name->created;
	const struct object_state *state = member->pod.object->state;

	if (!created || (state && created->last.at + CREATION_LAG < state->created))
		return state ? (struct moment){msec_min(state->created, member->born), SECOND}
		             : NO_MOMENT;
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
pod_key(struct cluster *cluster, struct cluster_pod *member)
{
	const char *workload = member->workload->key, *name = member->pod.object->name;

	if (!member->has_ordinal)
		return arena_printf(cluster->arena, "%s/pod#%u", workload,
		                    ++member->workload->pod_count);
	if (member->name->uses == 0)
		return arena_printf(cluster->arena, "%s/%s", workload, name);
	return arena_printf(cluster->arena, "%s/%s#%u", workload, name, member->name->uses + 1);
}

/* A failed hook says why the command failed, and a Job's own failure is that of its pods' work. */
static void
give_verdict(const struct cluster *cluster, struct cluster_pod *member)
{
	const struct deploy_command *command = cluster->rollout->command;
	const struct kube_event *failure = member->workload->failure;
	struct pod_context *context = &member->pod.context;

	if (failure && (failure->kind == EVENT_STALLED ||
	                (failure->kind == EVENT_JOB_FAILED && member->pod.object->state))) {
		context->verdict = failure->evidence;
		context->verdict_at = failure->first.at;
		context->is_controllers = true;
	} else if (command && command->outcome == RUN_FAILED && !failure &&
	           (!member->workload->done || (context->given_up && !context->is_job))) {
		context->verdict = command->error ? command->error : "the command failed";
		context->verdict_at = command->until;
	}
}

static void
describe_context(const struct cluster *cluster, struct cluster_pod *member)
{
	const struct rollout *rollout = cluster->rollout;
	const struct deploy_command *command = rollout->command;
	const struct kube_event *deleted = member->name->deleted;
	const struct workload *workload = member->workload;
	const struct object *pod = member->pod.object;
	struct pod_context *context = &member->pod.context;
	msec probed = pod_last_seen_unready(pod);

	context->created = creation_of(member);
	context->given_up |= (deleted && deleted->last.at > member->born) ||
	                     workload->newest_good_pod > member->last_seen;
	if (!context->is_job && (!object_is(member->owner, "replicaset") ||
	                         member->born <= workload->first_born + CREATION_LAG))
		context->stopping =
			moves_awaited_stop(rollout->moves, pod, member->owner, member->born);
	if (context->stopping.at < msec_sub(rollout->from, CREATION_LAG) ||
	    context->stopping.at < msec_sub(rollout->earlier_end, CREATION_LAG))
		context->stopping = NO_MOMENT;
	if (workload->done && member->born == workload->last_born)
		context->job_done = workload->done->first;
	if (msec_known(probed))
		context->recovered = moves_next(rollout->moves, pod, probed);
	context->capture_end =
		msec_min(msec_min(rollout->moves->last_event, rollout->until), rollout->next_start);
	if (context->recovered > msec_add(context->capture_end, 1) ||
	    (msec_known(rollout->next_start) && context->recovered >= rollout->next_start - SECOND))
		context->recovered = MSEC_UNKNOWN;
	context->vouched_for = command && command->outcome == RUN_OK && command->waited;
	context->may_recover = context->vouched_for || rollout->is_live;
	give_verdict(cluster, member);
}

static void
add_pod(struct cluster *cluster, struct cluster_pod *member)
{
	const struct kube_event *first = member->pod.object->events.items[0];
	struct workload *workload = member->workload;
	struct pod *pod = &member->pod;

	describe_context(cluster, member);
	pod->span = add_span(cluster, pod_key(cluster, member),
	                     workload_span(cluster, workload, first), first);
	pod->span->group = true;
	if (!member->has_ordinal)
		pod->span->name = arena_strdup(cluster->draft->parse->arena, pod->object->name);
	pod_add_steps(cluster->draft, pod);
	member->name->uses++;
	member->name->last_used = member->born;
	if (pod->end_is_known && pod->end >= workload->end)
		workload->last = pod->last;
	workload->start = msec_min(workload->start, pod->start);
	workload->end = msec_max(workload->end, pod->end);
	workload->has_cancelled_pod |= pod->outcome == STEP_CANCELLED;
	workload->has_open_pod |= pod->outcome == STEP_FAILED || pod->outcome == STEP_UNFINISHED;
	workload->has_failed_pod |= pod->outcome == STEP_FAILED;
}

static struct span *
add_own_step(struct cluster *cluster, struct workload *workload, const char *name,
             const struct kube_event *shown_by)
{
	struct span *span =
		add_span(cluster, arena_printf(cluster->arena, "%s/%s", workload->key, name),
	                 workload_span(cluster, workload, shown_by), shown_by);

	span->end = shown_by->last.at;
	span->resolution = shown_by->last.resolution;
	span->once_unnamed = shown_by->from_object;
	return span;
}

/* Where a pod that is known in full has failed, it says more. */
static void
add_failure(struct cluster *cluster, struct workload *workload)
{
	static const char *const names[] = {[EVENT_CREATE_FAILED] = "create",
	                                    [EVENT_JOB_FAILED] = "job",
	                                    [EVENT_STALLED] = "progress"};
	const struct kube_event *failure = workload->failure;
	struct span *span;

	if (workload->has_failed_pod && (failure->kind == EVENT_STALLED || workload->last))
		return;
	span = add_own_step(cluster, workload, names[failure->kind], failure);
	span->start =
		failure->kind == EVENT_JOB_FAILED ? workload->last_created : failure->first.at;
	span_fail(cluster->draft, span, str_of(failure->evidence));
	workload->has_open_pod = workload->has_failed_pod = true;
}

/* A Job is complete a little after its work, and a Deployment after `minReadySeconds`. */
static void
add_finish(struct cluster *cluster, struct workload *workload)
{
	const struct kube_event *done = workload->done;
	struct span *span;

	if (!workload->last || workload->has_open_pod ||
	    (workload->is_job ? workload->last->end == done->first.at && !done->from_object
	                      : done->first.at - workload->end < CREATION_LAG))
		return;
	span = add_own_step(cluster, workload, "finish", done);
	span->start = workload->last->end;
	span->end = MAX(done->first.at, span->start);
	span->resolution = SECOND;
	span->outcome = STEP_OK;
	span->once_unnamed = true;
	draft_add_edge(cluster->draft, span, workload->last);
	workload->last = span;
	workload->end = MAX(workload->end, span->end);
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

void
cluster_add_steps(struct cluster *cluster)
{
	const struct event_store *store = &cluster->rollout->store;

	VEC_EACH(object, &store->objects) {
		if (!(*object)->is_pod)
			read_owner(cluster, *object);
	}
	VEC_EACH(object, &store->objects) {
		if ((*object)->is_pod && pod_has_steps(*object))
			add_member(cluster, *object);
	}
	VEC_EACH(object, &store->objects) {
		if (!(*object)->is_pod)
			read_ending(cluster, *object);
	}
	VEC_SORT(&cluster->members, compare_members);
	VEC_EACH(member, &cluster->members) {
		if (cluster->draft->parse->error.kind == ERR_NONE)
			add_pod(cluster, member);
	}
	VEC_EACH(workload, &cluster->workloads) {
		if ((*workload)->failure)
			add_failure(cluster, *workload);
		else if ((*workload)->done)
			add_finish(cluster, *workload);
		settle_workload(*workload);
	}
}
