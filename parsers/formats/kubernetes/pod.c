/*
 * A pod is scheduled and set up. Then, one container after another, the kubelet pulls the image
 * and starts it, and waits for each init container to exit. Events mark points only, so a step
 * runs from one event to the next. For a container that restarts, only first times are paired.
 */
#include "parsers/formats/kubernetes/pod.h"

#include <stdlib.h>

#include "core/base/clipped.h"

/* The events of one kind. `first` is NULL when there are none. */
struct event_tally {
	const struct kube_event *first, *latest;
	uint32_t count;
};

/* The events of one container, or of a whole pod. */
struct event_history {
	const char *name;
	bool is_init;
	const struct kube_event *first;
	struct event_tally of[EVENT_KIND_COUNT];
	struct span *pull, *start, *run;
};

struct pod_history {
	struct event_history whole;
	VEC(struct event_history *) containers; /* in order of their first events */
	struct map containers_by_name;
};

/* These two take NULL for no event. */
static inline const struct kube_event *
earlier(const struct kube_event *a, const struct kube_event *b)
{
	return !a || (b && b->first.at < a->first.at) ? b : a;
}

static inline const struct kube_event *
later(const struct kube_event *a, const struct kube_event *b)
{
	return !a || (b && b->last.at > a->last.at) ? b : a;
}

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

/* Also names the container of each event that is about one. */
static struct pod_history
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

/* A plain table shows when a retried container was last tried, and not when it was first. */
static bool
container_first_try_is_lost(const struct event_history *container)
{
	return container->first->may_hide_repeats && (container->of[EVENT_PULL_FAILED].first ||
	                                              container->of[EVENT_PULL_BACK_OFF].first ||
	                                              container->of[EVENT_START_FAILED].first ||
	                                              container->of[EVENT_CRASH_BACK_OFF].first);
}

static const struct kube_event *
container_image_ready(const struct event_history *container)
{
	return earlier(container->of[EVENT_PULLED].first, container->of[EVENT_CACHED].first);
}

static const struct kube_event *
container_first_start(const struct event_history *container)
{
	return earlier(
		earlier(container->of[EVENT_CREATED].first, container->of[EVENT_STARTED].first),
		earlier(container->of[EVENT_START_FAILED].first,
	                container->of[EVENT_CRASH_BACK_OFF].first));
}

/* The failure after which the container was not started again, or NULL. */
static const struct kube_event *
container_lasting_failure(const struct event_history *container)
{
	const struct kube_event *started = container->of[EVENT_STARTED].latest;
	const struct kube_event *failure = later(container->of[EVENT_START_FAILED].latest,
	                                         container->of[EVENT_CRASH_BACK_OFF].latest);

	return later(started, failure) == started ? NULL : failure;
}

/* How far a pull's printed time may lie from its two events for them to be the same pull. */
#define PULL_TOLERANCE (2 * SECOND)

struct pod_builder {
	struct draft *draft;
	struct pod *pod;
	struct pod_history history;
	struct span *schedule, *setup, *previous;
};

static struct moment
first_time(const struct kube_event *event)
{
	return event ? event->first : NO_MOMENT;
}

bool
pod_has_steps(const struct object *object)
{
	VEC_EACH(event, &object->events) {
		if ((*event)->kind != EVENT_OTHER && (*event)->kind != EVENT_STOPPED)
			return true;
	}
	return false;
}

bool
pod_came_up(const struct object *object)
{
	msec started = MSEC_UNKNOWN, troubled = MSEC_UNKNOWN;

	VEC_EACH(item, &object->events) {
		const struct kube_event *event = *item;

		if (event->kind == EVENT_STARTED && !event->in_init_container)
			started = msec_max(started, event->last.at);
		else if (event->kind >= EVENT_PULLING && event->evidence)
			troubled = msec_max(troubled, event->last.at);
	}
	return started > troubled;
}

/* Each step of a pod needs the one before it. The reporters' clocks may disagree a little. */
static struct span *
add_step(struct pod_builder *b, const char *verb, const char *name,
         const struct kube_event *shown_by, struct moment from, struct moment to)
{
	struct clipped room;
	struct str key = CLIPPED_JOIN(&room, str_of(b->pod->span->key), str_of("/"), str_of(verb),
	                              str_of(name));
	struct span *span = draft_add_span(b->draft, key, shown_by->line);

	span->source = shown_by->source;
	span->parent = b->pod->span;
	span->outcome = STEP_OK;
	span->start = from.at;
	span->end = msec_known(to.at) ? msec_max(from.at, to.at) : MSEC_UNKNOWN;
	span->resolution = msec_max(from.resolution, to.resolution);
	if (b->previous && b->previous->outcome == STEP_OK)
		draft_add_edge(b->draft, span, b->previous);
	return b->previous = span;
}

/* For a step that never succeeded. `failure` is NULL if nothing says that it went wrong. */
static void
leave_open(struct pod_builder *b, struct span *span, const struct kube_event *failure)
{
	if (b->pod->given_up) {
		span->outcome = STEP_CANCELLED;
		span->lower_bound = true;
	} else if (failure) {
		span_fail(b->draft, span, str_of(failure->evidence));
	} else {
		span->outcome = STEP_UNFINISHED;
		span->end = MSEC_UNKNOWN;
	}
	if (b->pod->outcome != STEP_FAILED)
		b->pod->outcome = span->outcome;
}

static void
count_failures(struct pod_builder *b, struct span *span, const struct event_tally *failures,
               bool passed)
{
	if (!failures->first)
		return;
	span->attempts = failures->count + passed;
	span->error = draft_excerpt(b->draft, str_of(failures->latest->evidence));
}

static void
add_schedule(struct pod_builder *b)
{
	const struct event_tally *failures = &b->history.whole.of[EVENT_SCHEDULE_FAILED];
	const struct kube_event *done = b->history.whole.of[EVENT_SCHEDULED].first;
	const struct kube_event *first = earlier(failures->first, done);
	bool passed = done || b->history.containers.count > 0 ||
	              b->history.whole.of[EVENT_SETUP_FAILED].first;
	struct moment from = b->pod->created;

	if (!first)
		return;
	if (!msec_known(from.at))
		from = first_time(failures->first);
	b->schedule = add_step(b, "schedule", "", first, from,
	                       done ? done->first : failures->latest->last);
	b->schedule->lower_bound = !done || (failures->first && !msec_known(b->pod->created.at));
	count_failures(b, b->schedule, failures, passed);
	if (!passed)
		leave_open(b, b->schedule, failures->latest);
}

/* Without Scheduled, a mount that fails may belong to a pod that has been running for days. */
static void
add_setup(struct pod_builder *b)
{
	const struct event_tally *failures = &b->history.whole.of[EVENT_SETUP_FAILED];
	const struct kube_event *scheduled = b->history.whole.of[EVENT_SCHEDULED].first;
	const struct kube_event *next =
		b->history.containers.count ? b->history.containers.items[0]->first : NULL;
	const struct kube_event *first = scheduled ? scheduled : failures->first;
	struct moment to = failures->first ? failures->latest->last : NO_MOMENT;

	if (!first || (!scheduled && next && next->first.at < first->first.at))
		return;
	b->setup = add_step(b, "setup", "", first, first->first, next ? next->first : to);
	b->setup->lower_bound = !scheduled;
	/* A container's event from before the scheduling says nothing about the set-up's end. */
	if (next && (container_first_try_is_lost(b->history.containers.items[0]) ||
	             next->first.at + SECOND < first->first.at))
		b->setup->end = MSEC_UNKNOWN;
	if (!next)
		leave_open(b, b->setup, scheduled ? failures->latest : NULL);
}

/* The kubelet's own figure is finer than the events' times, and leaves the queueing out. */
static void
use_printed_time(struct pod_builder *b, struct span *span, const struct kube_event *pulled)
{
	msec wait = msec_max(pulled->pull_wait, 0);
	msec excess = msec_sub(msec_sub(span->end, span->start), pulled->pull_time + wait);

	if (msec_known(excess) && llabs(excess) <= PULL_TOLERANCE)
		span->start += wait;
	else
		span->start = pulled->first.at - pulled->pull_time;
	span->end = span->start + pulled->pull_time;
	span->printed = pulled->pull_time;
	span->printed_resolution = 1;
	span->wait = pulled->pull_wait;
	b->pod->has_pull_with_queueing |= !msec_known(pulled->pull_wait);
}

/* A cached image is no pull, so that a run which has to fetch it shows an added step. */
static void
add_pull(struct pod_builder *b, struct event_history *container)
{
	const struct event_tally *failures = &container->of[EVENT_PULL_FAILED];
	const struct event_tally *back_offs = &container->of[EVENT_PULL_BACK_OFF];
	const struct kube_event *trouble = earlier(failures->first, back_offs->first);
	const struct kube_event *began = earlier(container->of[EVENT_PULLING].first, trouble);
	const struct kube_event *done = container_image_ready(container);
	const struct kube_event *last = later(container->of[EVENT_PULLING].latest,
	                                      later(failures->latest, back_offs->latest));
	bool passed = done || container_first_start(container);
	struct moment to = passed || !last ? first_time(done) : last->last;

	if (began && done && began->first.at > done->first.at)
		began = trouble = NULL;
	if (!began && (!done || done->kind == EVENT_CACHED))
		return;
	container->pull =
		add_step(b, "pull:", container->name, began ? began : done, first_time(began), to);
	if (trouble && (!done || trouble->first.at <= done->first.at))
		count_failures(b, container->pull, failures, passed);
	else if (done && msec_known(done->pull_time))
		use_printed_time(b, container->pull, done);
	container->pull->lower_bound =
		!msec_known(container->pull->printed) && container_first_try_is_lost(container);
	if (!passed)
		leave_open(b, container->pull,
		           failures->first ? failures->latest : back_offs->latest);
}

static void
add_start(struct pod_builder *b, struct event_history *container)
{
	const struct event_tally *failures = &container->of[EVENT_START_FAILED];
	const struct kube_event *started = container->of[EVENT_STARTED].first;
	const struct kube_event *first =
		earlier(container_image_ready(container), container_first_start(container));
	const struct kube_event *failure = container_lasting_failure(container);
	struct moment to = started || !failure ? first_time(started) : failure->last;

	if (!first)
		return;
	container->start = add_step(b, "start:", container->name, first,
	                            first == started ? NO_MOMENT : first->first, to);
	if (earlier(started, failures->first) != started)
		count_failures(b, container->start, failures, started != NULL);
	/* A later container shows that an init container got through, even if events were lost. */
	if (container->is_init &&
	    (started || container != b->history.containers.items[b->history.containers.count - 1]))
		return;
	if (failure || !started)
		leave_open(b, container->start, failure);
}

/* No event marks an init container's exit, but the next container waits for it. */
static void
add_init_run(struct pod_builder *b, struct event_history *container,
             const struct event_history *next)
{
	const struct event_tally *starts = &container->of[EVENT_STARTED];
	const struct kube_event *failure = container_lasting_failure(container);
	struct moment to = failure ? failure->last : NO_MOMENT;

	if (!container->is_init || !starts->first)
		return;
	container->run = add_step(b, "init:", container->name, starts->first, starts->first->first,
	                          next ? next->first->first : to);
	if (!next || starts->latest->last.at <= next->first->first.at)
		container->run->attempts = starts->count;
	if (!next)
		leave_open(b, container->run, failure);
	b->pod->has_inferred_end |= next != NULL;
}

static struct span *
span_for_note(const struct pod_builder *b, const struct kube_event *event)
{
	const struct event_history *container;

	if (event->kind == EVENT_SCHEDULE_FAILED)
		return b->schedule;
	if (event->kind == EVENT_SETUP_FAILED)
		return b->setup;
	if (event->kind < EVENT_PULLING)
		return NULL;
	container = map_get(&b->history.containers_by_name, str_of(event->subject));
	if (event->kind < EVENT_CREATED)
		return container->pull;
	return container->run ? container->run : container->start;
}

static void
add_notes(struct pod_builder *b)
{
	VEC_EACH(item, &b->pod->object->events) {
		const struct kube_event *event = *item;
		struct span *span = span_for_note(b, event);
		struct span_note note = {span ? span : b->pod->span, NULL, event->first.at,
		                         event->line, event->count};

		if (event->evidence)
			draft_add_note(b->draft, note, str_of(event->evidence));
	}
}

void
pod_add_steps(struct draft *draft, struct pod *pod)
{
	struct arena *scratch = arena_open();
	struct pod_builder b = {draft, pod, pod_history_of(scratch, pod->object)};
	size_t first_span = draft->spans.count;

	pod->outcome = STEP_OK;
	pod->start = pod->end = MSEC_UNKNOWN;
	add_schedule(&b);
	add_setup(&b);
	for (size_t i = 0; i < b.history.containers.count; i++) {
		add_pull(&b, b.history.containers.items[i]);
		add_start(&b, b.history.containers.items[i]);
		add_init_run(&b, b.history.containers.items[i],
		             i + 1 < b.history.containers.count ? b.history.containers.items[i + 1]
		                                                : NULL);
	}
	add_notes(&b);
	arena_close(scratch);
	for (size_t i = first_span; i < draft->spans.count; i++) {
		pod->start = msec_min(pod->start, draft->spans.items[i]->start);
		pod->end = msec_max(pod->end, draft->spans.items[i]->end);
	}
}
