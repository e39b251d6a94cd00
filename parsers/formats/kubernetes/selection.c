#include "parsers/formats/kubernetes/selection.h"

#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/names.h"
#include "parsers/formats/kubernetes/objects.h"

enum {
	/* A pod, its ReplicaSet and that one's Deployment. */
	MOST_OWNERS = 3
};

struct window
window_of_options(const struct log_options *options)
{
	return (struct window){options->since ? options->since : MSEC_UNKNOWN,
	                       options->until ? options->until : MSEC_UNKNOWN};
}

msec
pod_birth(const struct object *pod)
{
	const struct kube_event *first = pod->events.count ? pod->events.items[0] : NULL;

	if (pod->state)
		return pod->state->created;
	return first && (events_find(pod, EVENT_SCHEDULED) ||
	                 events_find(pod, EVENT_SCHEDULE_FAILED))
	               ? first->first.at
	               : MSEC_UNKNOWN;
}

/* Adds a copy of the object with the events that lie in the window, unless there are none. */
static void
add_within(struct event_store *chosen, const struct object *object, struct window window)
{
	struct object *copy = arena_copy(chosen->arena, object, 1, sizeof(*object));

	copy->events.count = copy->events.capacity = 0;
	copy->events.items = NULL;
	VEC_EACH(item, &object->events) {
		struct kube_event *event = *item;

		if (event->last.at < window.from ||
		    (msec_known(window.until) && event->first.at >= window.until))
			continue;
		if (event->first.at < window.from ||
		    msec_min(event->last.at, window.until) < event->last.at) {
			event = arena_copy(chosen->arena, event, 1, sizeof(*event));
			if (event->first.at < window.from)
				event->first = event->logged = event->last;
			event->last.at = msec_min(event->last.at, window.until);
		}
		*VEC_PUSH(chosen->arena, &copy->events) = event;
	}
	events_sort(copy);
	if (copy->events.count > 0)
		*VEC_PUSH(chosen->arena, &chosen->objects) = copy;
}

static bool
is_born_in(const struct object *pod, struct window window)
{
	msec born = pod_birth(pod);

	return msec_known(born) && born >= window.from &&
	       (!msec_known(window.until) || born < window.until);
}

struct event_store
select_by_time(const struct event_store *store, struct window window)
{
	struct event_store chosen = {store->arena, .namespace = store->namespace};

	if (!msec_known(msec_max(window.from, window.until)))
		return *store;
	window.from = msec_known(window.from) ? window.from / SECOND * SECOND : window.from;
	VEC_EACH(object, &store->objects) {
		if (!(*object)->is_pod || is_born_in(*object, window))
			add_within(&chosen, *object, window);
	}
	return chosen;
}

static struct str
workload_name(const struct object *object)
{
	bool has_ordinal;

	return object->is_pod ? workload_of_pod(object, object_owner(object), &has_ordinal)
	                      : workload_of_owner(object);
}

static bool
is_named(const struct deploy_command *command, const struct object *object)
{
	const struct object *owner = object_owner(object);
	struct str name = str_of(object->name), suffix;
	bool has_ordinal = object_is(object, "statefulset");

	if (object->is_pod)
		workload_of_pod(object, owner, &has_ordinal);
	return (has_ordinal && command->has_nameless_set) || map_get(&command->names, name) ||
	       map_get(&command->names, workload_name(object)) ||
	       (owner ? map_get(&command->names, str_of(owner->name)) != NULL
	              : object->is_pod && str_take_last(&name, "-", &suffix) &&
	                        map_get(&command->names, name));
}

static bool
is_its_release(const struct deploy_command *command, const char *release)
{
	struct str words = str_of(command->echo), word;

	if (command->release || !command->echo)
		return !command->release || strcmp(command->release, release) == 0;
	while ((word = str_take_word(&words)).len > 0) {
		if (str_is(word, "-n") || str_is(word, "--namespace") ||
		    str_is(word, "--kube-context"))
			str_take_word(&words);
		else if (str_is(word, release) || str_is(word, "--generate-name") ||
		         str_is(word, "-g"))
			return true;
	}
	return false;
}

/* Helm marks what it makes, but gives a hook no release. What cannot be seen may be its own. */
static bool
is_of_release(const struct deploy_command *command, const struct object *object,
              const struct map *releases)
{
	for (int up = 0; object && up < MOST_OWNERS; up++, object = object_owner(object)) {
		const struct object_state *state = object->state;

		if (!state)
			return up == 0 || objects_reads_kind(str_of(object->kind));
		if (state->release)
			return is_its_release(command, state->release);
		if (state->is_hook)
			return !state->instance || is_its_release(command, state->instance) ||
			       (command->release && !map_get(releases, str_of(state->instance)) &&
			        str_has(str_of(state->instance), command->release));
	}
	return false;
}

/* An autoscaler or an eviction makes pods too, but leaves their Deployment's progress alone. */
static bool
is_unchanged(const struct object *object, msec from)
{
	const struct object *top = object_owner(object->is_pod ? object_owner(object) : object);

	return top && top->state && msec_known(top->state->progressed) &&
	       top->state->progressed < from;
}

/* What the commands of one deployment cover, so that an object is not held against each. */
struct scope {
	struct deploy_command named, awaited; /* only their names */
	deploy_commands releasing;            /* Helm's, one for each release that is known */
	struct map releases;                  /* all in the capture */
	bool is_open;                         /* a command does not say what it deploys */
};

static void
add_names(struct arena *arena, struct deploy_command *all, const struct deploy_command *command)
{
	all->has_nameless_set |= command->has_nameless_set;
	VEC_EACH(name, &command->name_list)
		*map_slot_borrowed(arena, &all->names, str_of(*name)) = all;
}

static struct scope
scope_of(const struct event_store *store, const deploy_commands *commands)
{
	struct scope scope = {0};
	struct map seen = {0};

	VEC_EACH(item, commands) {
		struct deploy_command *command = *item;
		void **slot = map_slot_borrowed(
			store->arena, &seen,
			str_of(command->release ? command->release : command->echo));

		add_names(store->arena, &scope.named, command);
		if (command->waited)
			add_names(store->arena, &scope.awaited, command);
		if (command->tool != TOOL_HELM)
			scope.is_open |= command->names.count == 0 && !command->has_nameless_set;
		else if (!*slot)
			*slot = *VEC_PUSH(store->arena, &scope.releasing) = command;
	}
	VEC_EACH(object, &store->objects) {
		if ((*object)->state && (*object)->state->release)
			*map_slot_borrowed(store->arena, &scope.releases,
			                   str_of((*object)->state->release)) = *object;
	}
	return scope;
}

static bool
is_deployed(const struct scope *scope, const struct object *object, msec from)
{
	if (is_named(&scope->named, object))
		return true;
	if (is_scheduled_work(object))
		return false;
	VEC_EACH(command, &scope->releasing) {
		if (is_of_release(*command, object, &scope->releases))
			return true;
	}
	return scope->is_open && !is_unchanged(object, from);
}

static struct str
workload_key(const struct object *pod, struct clipped *room)
{
	return CLIPPED_JOIN(room, str_of(pod->namespace), str_of("/"), workload_name(pod));
}

static struct map
newest_pods(struct arena *arena, const struct event_store *store, msec until)
{
	struct map newest = {0};

	VEC_EACH(pod, &store->objects) {
		struct clipped room;
		struct object **slot;

		if (!(*pod)->is_pod || !is_born_in(*pod, (struct window){MSEC_UNKNOWN, until}))
			continue;
		slot = (struct object **)map_slot(arena, &newest, workload_key(*pod, &room));
		if (!*slot || pod_birth(*pod) > pod_birth(*slot))
			*slot = *pod;
	}
	return newest;
}

/* Of its workload's latest revision, and not yet up. What an earlier rollout left is neither. */
static bool
was_coming_up(const struct object *pod, const struct map *newest, msec at)
{
	const struct kube_event *done = events_find(
		pod, pod->state && pod->state->runs_to_end ? EVENT_EXITED : EVENT_READY);
	struct clipped room;
	const struct object *latest = map_get(newest, workload_key(pod, &room));

	return latest && str_same(revision_of_pod(latest), revision_of_pod(pod)) &&
	       !(done && done->first.at <= at);
}

/* A pod that is made just before the command's first line may be that line's cause. */
static bool
is_new(const struct object *pod, const struct map *newest, struct window window)
{
	const struct kube_event *scheduled = events_find(pod, EVENT_SCHEDULED);
	msec born = scheduled ? scheduled->first.at : pod_birth(pod);

	return is_born_in(pod,
	                  (struct window){msec_sub(window.from, WINDOW_SLACK), window.until}) &&
	       (born >= window.from || was_coming_up(pod, newest, window.from));
}

/* Of a workload that was changed, and by no release: a command with no output may have done it. */
static bool
is_ownerless_change(const struct object *pod, msec from)
{
	const struct object *top = object_owner(object_owner(pod));

	return object_is(top, "deployment") && top->state && !top->state->release &&
	       !is_unchanged(pod, from);
}

struct event_store
select_by_commands(const struct event_store *store, struct window window,
                   const deploy_commands *commands)
{
	struct event_store chosen = {store->arena, .namespace = store->namespace};
	struct map newest = newest_pods(store->arena, store, window.until);
	struct scope scope = scope_of(store, commands);
	msec earliest = msec_sub(window.from, WINDOW_SLACK);

	VEC_EACH(item, &store->objects) {
		const struct object *object = *item;
		bool is_workload = object->is_pod || objects_reads_kind(str_of(object->kind));
		bool deployed = !is_workload || is_deployed(&scope, object, earliest);
		bool awaited = is_named(&scope.awaited, object);

		if (deployed && (!object->is_pod || is_new(object, &newest, window)))
			add_within(&chosen, object, (struct window){earliest, window.until});
		/* `kubectl rollout status` may begin when the rollout has. */
		else if (awaited && object->is_pod && object->state &&
		         pod_birth(object) < window.from && !events_find(object, EVENT_STOPPED) &&
		         was_coming_up(object, &newest, window.from))
			add_within(&chosen, object, (struct window){MSEC_UNKNOWN, window.until});
		else if (!chosen.left_out && object->is_pod && is_new(object, &newest, window) &&
		         is_ownerless_change(object, earliest))
			chosen.left_out = object;
	}
	return chosen;
}
