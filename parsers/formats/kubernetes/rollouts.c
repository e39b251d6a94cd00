/*
 * Splits a capture into rollouts: where no pod was being deployed for a long time, or where a
 * workload comes again in another revision.
 */
#include "parsers/formats/kubernetes/rollouts.h"

#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/names.h"
#include "parsers/formats/kubernetes/pod.h"
#include "parsers/formats/kubernetes/selection.h"

/* This much idle time ends a rollout; IDLE_GAP is enough before a workload comes again, */
#define LONG_GAP HOUR
/* and this before it comes in another revision. */
#define SHORTEST_GAP SECOND

enum {
	/* How far back the gap between two revisions is looked for, which keeps the work linear. */
	MOST_LOOKS = 2000
};

/* The time in which a pod made progress, or an owner worked or failed. */
struct activity {
	struct object *object;
	const char *workload;
	const char *family;   /* of which a rollout has one revision; or NULL */
	const char *revision; /* NULL where each object is one */
	msec start, end;
	msec idle; /* before it */
	size_t order;
	bool begins_rollout;
};

struct splitter {
	struct arena *scratch; /* of the activities */
	const struct event_store *all;
	VEC(struct activity) activities;
	rollout_list rollouts;
};

static const char *
qualified(struct splitter *s, const struct object *object, const char *kind, struct str name)
{
	struct clipped room;

	return arena_str(s->scratch, CLIPPED_JOIN(&room, str_of(kind), str_of(object->namespace),
	                                          str_of("/"), name));
}

static struct activity *
add_activity(struct splitter *s, struct object *object, struct str workload, msec start, msec end)
{
	struct activity activity = {object, qualified(s, object, "", workload), .start = start,
	                            .end = end, .order = s->activities.count};

	*VEC_PUSH(s->scratch, &s->activities) = activity;
	return &s->activities.items[activity.order];
}

/* A step that fails can go on doing so for days, which says nothing of what belongs with it. */
static void
add_pod(struct splitter *s, struct object *object)
{
	struct parse aside = {.arena = arena_open()};
	struct draft trial = {.parse = &aside};
	struct pod pod = {object, pod_context_none(), &(struct span){.key = ""}};
	msec born = object->events.items[0]->first.at, end = born;
	struct str revision = revision_of_pod(object), workload;
	struct activity *activity;
	bool has_ordinal;

	pod.context.is_job = object->state && object->state->runs_to_end;
	pod.context.has_controller = has_generated_name(object);
	pod.context.vouched_for = true;
	pod_add_steps(&trial, &pod);
	VEC_EACH(span, &trial.spans)
		end = msec_max(end, (*span)->outcome == STEP_OK && !(*span)->lower_bound
		                            ? (*span)->end
		                            : (*span)->start);
	end = msec_max(end, msec_min(pod.end, end + MINUTE));
	parse_close(&aside);
	workload = workload_of_pod(object, object_owner(object), &has_ordinal);
	activity = add_activity(s, object, workload, msec_min(born, pod.start), end);
	activity->family = has_ordinal ? qualified(s, object, "pod ", str_of(object->name)) : NULL;
	if (revision.len > 0) {
		activity->family = activity->workload;
		activity->revision = arena_str(s->scratch, revision);
	}
}

static void
add_owner(struct splitter *s, struct object *owner)
{
	msec created =
		owner->state && object_is(owner, "job") ? owner->state->created : MSEC_UNKNOWN;
	msec ended = MSEC_UNKNOWN;

	VEC_EACH(item, &owner->events) {
		const struct kube_event *event = *item;
		msec at = event->first.at;

		if (event->kind == EVENT_POD_CREATED)
			created = msec_min(created, at);
		else if (event->kind == EVENT_JOB_FAILED || event->kind == EVENT_DONE)
			ended = at;
		else if (event->kind == EVENT_CREATE_FAILED)
			add_activity(s, owner, workload_of_owner(owner), at, at);
	}
	if (object_is(owner, "job") &&
	    (msec_known(created) || events_find(owner, EVENT_JOB_FAILED)))
		add_activity(s, owner, workload_of_owner(owner), msec_min(created, ended),
		             msec_max(created, ended))
			->family = qualified(s, owner, "job ", str_of(owner->name));
}

static int
compare_activities(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->order, b->order);
}

static bool
is_other_revision(const struct activity *a, const struct activity *b)
{
	return a->revision && b->revision ? strcmp(a->revision, b->revision) != 0
	                                  : a->object != b->object;
}

static bool
is_hook(const struct object *object, bool before_the_rest)
{
	const struct object *job =
		object->is_pod && object_owner(object) ? object_owner(object) : object;

	return job->state && (before_the_rest ? job->state->is_pre_hook : job->state->is_hook);
}

/* Hooks come before the workload that shows a new rollout, so it begins after the longest rest. */
static struct activity *
longest_rest(const struct activity *earlier, struct activity *later)
{
	struct activity *best = later;

	for (struct activity *each = later; each > earlier && later - each < MOST_LOOKS; each--)
		best = each->idle > best->idle ? each : best;
	return best->idle >= SHORTEST_GAP ? best : NULL;
}

static void
mark_beginnings(struct splitter *s, msec whole_until)
{
	struct activity *first = s->activities.items, *last_workload = NULL;
	struct map workloads = {0}, families = {0};
	msec end = MSEC_UNKNOWN;

	VEC_EACH(activity, &s->activities) {
		struct activity **same = (struct activity **)map_slot_borrowed(
			s->scratch, &workloads, str_of(activity->workload));
		struct activity *kin = map_get(&families, str_of(activity->family)), *begins = NULL;

		if (activity->start > whole_until)
			activity->idle = msec_max(msec_sub(activity->start, end), 0);
		if (activity->idle > LONG_GAP ||
		    (activity->idle > IDLE_GAP && *same && *same >= first))
			begins = activity;
		else if (kin && kin >= first && is_other_revision(kin, activity))
			begins = longest_rest(kin, activity);
		else if (last_workload && last_workload >= first && is_hook(activity->object, true))
			begins = longest_rest(last_workload, activity);
		first = begins ? begins : first;
		first->begins_rollout = true;
		*same = activity;
		if (activity->family)
			*map_slot_borrowed(s->scratch, &families, str_of(activity->family)) =
				activity;
		if (activity->family && activity->object->is_pod &&
		    !is_hook(activity->object, false))
			last_workload = activity;
		end = msec_max(end, activity->end);
	}
}

static void
group_activities(struct splitter *s, const struct moves *moves)
{
	struct arena *arena = s->all->arena;
	struct rollout *rollout = NULL;
	msec end = MSEC_UNKNOWN;

	VEC_EACH(activity, &s->activities) {
		if (!rollout || activity->begins_rollout) {
			if (rollout)
				rollout->next_start = activity->start;
			rollout = VEC_PUSH(arena, &s->rollouts);
			*rollout = (struct rollout){{arena, .namespace = s->all->namespace},
			                            moves,
			                            .start = activity->start,
			                            .earlier_end = end,
			                            .next_start = MSEC_UNKNOWN,
			                            .from = MSEC_UNKNOWN,
			                            .until = MSEC_UNKNOWN};
		} else {
			rollout->longest_idle = MAX(rollout->longest_idle, activity->start - end);
		}
		rollout->end = end = msec_max(end, activity->end);
		if (activity->object->is_pod)
			*VEC_PUSH(arena, &rollout->store.objects) = activity->object;
	}
}

/* What leads up to a rollout, such as the creation of its pods, comes a little before it. */
static struct event_store *
store_at(const struct splitter *s, msec time)
{
	size_t low = 0, high = s->rollouts.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;
		const struct rollout *rollout = &s->rollouts.items[middle];
		msec lead = MIN((rollout->start - rollout[-1].end) / 2, IDLE_GAP / 2);

		if (rollout->start - lead <= time)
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
		*copy = (struct object){object->kind, object->namespace, object->name,
		                        object->host, object->is_pod,    object->state};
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

rollout_list
rollouts_find(const struct event_store *store, const struct moves *moves, msec whole_until)
{
	struct splitter s = {.scratch = arena_open(), .all = store};

	VEC_EACH(object, &store->objects) {
		if (is_deployed_pod(*object))
			add_pod(&s, *object);
		else if (!(*object)->is_pod)
			add_owner(&s, *object);
	}
	VEC_SORT(&s.activities, compare_activities);
	mark_beginnings(&s, whole_until);
	group_activities(&s, moves);
	arena_close(s.scratch);
	VEC_EACH(object, &store->objects) {
		if (s.rollouts.count > 0 && !is_deployed_pod(*object))
			share_out(&s, *object);
	}
	return s.rollouts;
}

static bool
has_events(const struct rollout *rollout)
{
	VEC_EACH(object, &rollout->store.objects) {
		VEC_EACH(event, &(*object)->events) {
			if (!(*event)->from_object && (*event)->kind != EVENT_STOPPED)
				return true;
		}
	}
	return false;
}

void
rollouts_to_runs(struct parse *parse, struct event_store *store)
{
	struct window window = window_of_options(parse->options);
	struct event_store chosen = select_by_time(store, window);
	struct moves moves = moves_of(store->arena, store);
	rollout_list rollouts =
		rollouts_find(&chosen, &moves, msec_known(window.from) ? INT64_MAX : MSEC_UNKNOWN);
	bool found = false;

	moves.last_event = msec_min(moves.last_event, window.until);
	VEC_EACH(rollout, &rollouts) {
		/* Objects alone that are older than the events are what was running already. */
		if (store->count > 0 && msec_known(rollout->next_start) && !has_events(rollout))
			continue;
		rollout->from = window.from;
		found |= rollout_to_run(parse, rollout) != NULL;
	}
	if (store->unreadable > 0)
		parse_warn(parse, "events left out for want of an object, reason or time: %zu",
		           store->unreadable);
	if (!found)
		parse_warn(
			parse,
			"nothing was deployed: no event shows a pod being scheduled or started%s",
			msec_known(msec_max(window.from, window.until))
				? " between --since and --until"
				: "; events expire after an hour by default");
}
