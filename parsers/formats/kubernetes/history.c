#include "parsers/formats/kubernetes/history.h"

static void
record(struct event_history *history, const struct kube_event *event)
{
	struct event_tally *tally = &history->of[event->kind];

	if (!history->first)
		history->first = event;
	if (!tally->first)
		tally->first = event;
	if (!tally->latest || event->last.at >= tally->latest->last.at)
		tally->latest = event;
	tally->count = (uint32_t)MIN((int64_t)tally->count + event->count, INT32_MAX);
	history->is_init |= event->in_init_container;
}

/*
 * A table names the container only when it is created or started. A pull before that event belongs
 * to it, and one that nothing follows goes by its image's name.
 */
static void
name_containers(struct arena *arena, struct object *object)
{
	struct map pulls_by_image = {0};
	const char *name = "container", *next_name = NULL;

	for (size_t i = object->events.count; i-- > 0;) {
		struct kube_event *event = object->events.items[i];

		if (event->kind == EVENT_CREATED || event->kind == EVENT_STARTED) {
			next_name = event->subject;
		} else if (event->image && next_name &&
		           (event->kind == EVENT_PULLED || event->kind == EVENT_CACHED)) {
			*map_slot_borrowed(arena, &pulls_by_image, str_of(event->image)) = event;
			event->subject = next_name;
			next_name = NULL;
		}
	}
	VEC_EACH(item, &object->events) {
		struct kube_event *event = *item;

		if (event->kind < EVENT_PULLING)
			continue;
		if (!event->subject && event->image) {
			const struct kube_event *pull =
				map_get(&pulls_by_image, str_of(event->image));

			event->subject = pull ? pull->subject : NULL;
		}
		if (!event->subject)
			event->subject = event->image ? event->image : name;
		name = event->subject;
	}
}

struct pod_history
pod_history_of(struct arena *arena, struct object *object)
{
	struct pod_history pod = {0};

	name_containers(arena, object);
	VEC_EACH(event, &object->events) {
		void **slot;

		record(&pod.whole, *event);
		if ((*event)->kind < EVENT_PULLING)
			continue;
		slot = map_slot_borrowed(arena, &pod.containers_by_name, str_of((*event)->subject));
		if (!*slot) {
			struct event_history *container = ARENA_NEW(arena, struct event_history);

			container->name = (*event)->subject;
			*slot = *VEC_PUSH(arena, &pod.containers) = container;
		}
		record(*slot, *event);
	}
	return pod;
}

bool
container_first_try_is_lost(const struct event_history *container)
{
	return container->first->may_hide_repeats && (container->of[EVENT_PULL_FAILED].first ||
	                                              container->of[EVENT_PULL_BACK_OFF].first ||
	                                              container->of[EVENT_START_FAILED].first ||
	                                              container->of[EVENT_CRASH_BACK_OFF].first);
}

const struct kube_event *
container_image_ready(const struct event_history *container)
{
	return earlier(container->of[EVENT_PULLED].first, container->of[EVENT_CACHED].first);
}

const struct kube_event *
container_first_start(const struct event_history *container)
{
	return earlier(
		earlier(container->of[EVENT_CREATED].first, container->of[EVENT_STARTED].first),
		earlier(container->of[EVENT_START_FAILED].first,
	                container->of[EVENT_CRASH_BACK_OFF].first));
}

const struct kube_event *
container_lasting_failure(const struct event_history *container)
{
	const struct kube_event *started = container->of[EVENT_STARTED].latest;
	const struct kube_event *failure = later(container->of[EVENT_START_FAILED].latest,
	                                         container->of[EVENT_CRASH_BACK_OFF].latest);

	return later(started, failure) == started ? NULL : failure;
}
