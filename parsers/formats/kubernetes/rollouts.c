/* Splits a file's events into rollouts, where no pod was being deployed for a long time. */
#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/names.h"
#include "parsers/formats/kubernetes/pod.h"

/* This much idle time ends a rollout; IDLE_GAP is enough before a workload comes again. */
#define LONG_GAP HOUR

/* The time in which a pod made progress, or an owner failed. */
struct activity {
	struct object *object;
	const char *workload;
	msec start, end;
	size_t order;
};

struct rollout {
	struct event_store store;
	msec start;
};

struct splitter {
	struct arena *scratch; /* of the activities */
	const struct event_store *all;
	VEC(struct activity) activities;
	VEC(struct rollout) rollouts;
};

static void
add_activity(struct splitter *s, struct object *object, struct str workload, msec start, msec end)
{
	struct clipped room;
	struct str name = CLIPPED_JOIN(&room, str_of(object->namespace), str_of("/"), workload);
	struct activity activity = {object, arena_str(s->scratch, name), start, end,
	                            s->activities.count};

	*VEC_PUSH(s->scratch, &s->activities) = activity;
}

/* A step that fails can go on doing so for days, which says nothing of what belongs with it. */
static void
add_pod(struct splitter *s, struct object *object)
{
	struct parse aside = {.arena = arena_open()};
	struct draft trial = {.parse = &aside};
	struct pod pod = {
		.object = object, .created = NO_MOMENT, .span = &(struct span){.key = ""}};
	msec born = object->events.items[0]->first.at, end = born;
	bool has_ordinal;

	pod_add_steps(&trial, &pod);
	VEC_EACH(span, &trial.spans)
		end = msec_max(end, (*span)->outcome == STEP_OK ? (*span)->end : (*span)->start);
	parse_close(&aside);
	add_activity(s, object, workload_of_pod(object, NULL, &has_ordinal),
	             msec_min(born, pod.start), end);
}

static void
add_owner(struct splitter *s, struct object *owner)
{
	msec created = MSEC_UNKNOWN;

	VEC_EACH(item, &owner->events) {
		const struct kube_event *event = *item;
		msec at = event->first.at;

		if (event->kind == EVENT_POD_CREATED)
			created = at;
		else if (event->kind == EVENT_JOB_FAILED)
			add_activity(s, owner, workload_of_owner(owner), msec_min(created, at), at);
		else if (event->kind == EVENT_CREATE_FAILED)
			add_activity(s, owner, workload_of_owner(owner), at, at);
	}
}

static int
compare_events(const void *left, const void *right)
{
	const struct kube_event *a = *(struct kube_event *const *)left,
				*b = *(struct kube_event *const *)right;

	if (a->first.at != b->first.at)
		return COMPARE(a->first.at, b->first.at);
	return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->line, b->line);
}

static int
compare_activities(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->order, b->order);
}

static void
group_activities(struct splitter *s)
{
	struct arena *arena = s->all->arena;
	struct event_store *store = NULL;
	struct map workloads = {0};
	msec end = MSEC_UNKNOWN;

	VEC_SORT(&s->activities, compare_activities);
	VEC_EACH(activity, &s->activities) {
		msec idle = store ? activity->start - end : 0;

		if (!store || idle > LONG_GAP ||
		    (idle > IDLE_GAP && map_get(&workloads, str_of(activity->workload)))) {
			struct rollout *rollout = VEC_PUSH(arena, &s->rollouts);

			rollout->start = activity->start;
			store = &rollout->store;
			store->arena = arena;
			store->namespace = s->all->namespace;
			workloads = (struct map){0};
		} else {
			store->longest_idle = MAX(store->longest_idle, idle);
		}
		*map_slot_borrowed(s->scratch, &workloads, str_of(activity->workload)) = activity;
		end = msec_max(end, activity->end);
		if (activity->object->is_pod)
			*VEC_PUSH(arena, &store->objects) = activity->object;
	}
}

/* What leads up to a rollout, such as the creation of its pods, comes a little before it. */
static struct event_store *
store_at(const struct splitter *s, msec time)
{
	size_t low = 0, high = s->rollouts.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (s->rollouts.items[middle].start - IDLE_GAP / 2 <= time)
			low = middle;
		else
			high = middle;
	}
	return &s->rollouts.items[low].store;
}

/* Each rollout has its own copy of the object, and the copies of one object are made in a row. */
static void
give_event(struct event_store *store, const struct object *object, struct kube_event *event)
{
	struct arena *arena = store->arena;
	struct object *copy =
		store->objects.count ? store->objects.items[store->objects.count - 1] : NULL;

	if (!copy || copy->name != object->name) {
		*VEC_PUSH(arena, &store->objects) = copy = ARENA_NEW(arena, struct object);
		*copy = (struct object){object->kind, object->namespace, object->name, object->host,
		                        object->is_pod};
	}
	*VEC_PUSH(arena, &copy->events) = event;
}

/* A StatefulSet creates the same pod in each rollout, and the cluster merges those events. */
static void
share_out(struct splitter *s, const struct object *object)
{
	VEC_EACH(event, &object->events) {
		struct event_store *first = store_at(s, (*event)->first.at);
		struct event_store *last = store_at(s, (*event)->last.at);

		give_event(first, object, *event);
		if (last != first && (*event)->kind != EVENT_CREATE_FAILED)
			give_event(last, object, *event);
	}
}

static bool
is_deployed_pod(const struct object *object)
{
	return object->is_pod && pod_has_steps(object);
}

void
events_to_runs(struct parse *parse, struct event_store *store)
{
	struct splitter s = {.scratch = arena_open(), .all = store};
	bool found = false;

	VEC_EACH(object, &store->objects) {
		VEC_SORT(&(*object)->events, compare_events);
		if (is_deployed_pod(*object))
			add_pod(&s, *object);
		else
			add_owner(&s, *object);
	}
	group_activities(&s);
	arena_close(s.scratch);
	VEC_EACH(object, &store->objects) {
		if (s.rollouts.count > 0 && !is_deployed_pod(*object))
			share_out(&s, *object);
	}
	VEC_EACH(rollout, &s.rollouts)
		found |= rollout_to_run(parse, &rollout->store);
	if (store->unreadable > 0)
		parse_warn(parse, "events left out for want of an object, reason or time: %zu",
		           store->unreadable);
	if (!found)
		parse_warn(parse, "no event shows a pod being scheduled or started; events expire "
		                  "after an hour by default");
}
