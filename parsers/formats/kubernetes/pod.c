/*
 * A pod is scheduled and set up. Then, one container after another, the kubelet pulls the image
 * and starts it, and waits for each init container to exit. Events mark points only, so a step
 * runs from one event to the next. For a container that restarts, only first times are paired.
 * Then the pod gets ready or, for a Job, does its work.
 */
#include "parsers/formats/kubernetes/pod.h"

#include <stdlib.h>

#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/history.h"

/* How far a pull's printed time may lie from its two events for them to be the same pull. */
#define PULL_TOLERANCE (2 * SECOND)
/* A probe that first fails later than this after the start found a pod that had been ready. */
#define FIRST_PROBE_WITHIN MINUTE
/* Three probes at the default period. */
#define PROBE_SILENCE (30 * SECOND)
/* A kubelet that has sent many events of one pod sends just one in five minutes. */
#define THROTTLED_SILENCE (6 * MINUTE)

enum {
	/* Fewer failures in a row, or under a minute of them, are part of many a healthy start. */
	MANY_PROBES = 10
};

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

struct pod_context
pod_context_none(void)
{
	return (struct pod_context){NO_MOMENT,    NO_MOMENT, NO_MOMENT,   MSEC_UNKNOWN,
	                            MSEC_UNKNOWN, NULL,      MSEC_UNKNOWN};
}

/* Events expire, so one that has been repeating for hours is all that is left of an old pod. */
bool
pod_has_steps(const struct object *object)
{
	bool has_new = false;

	VEC_EACH(item, &object->events) {
		const struct kube_event *event = *item;

		if (event->kind == EVENT_SCHEDULED || event->kind == EVENT_SCHEDULE_FAILED)
			return true;
		has_new |= (event->kind == EVENT_SETUP_FAILED || event->kind >= EVENT_PULLING) &&
		           event->last.at - event->first.at <= 2 * HOUR;
	}
	return has_new;
}

msec
pod_last_seen_unready(const struct object *object)
{
	msec last = MSEC_UNKNOWN;

	VEC_EACH(event, &object->events) {
		if ((*event)->kind == EVENT_STOPPED)
			break;
		if ((*event)->kind == EVENT_PROBE_FAILED || (*event)->kind == EVENT_STARTED)
			last = msec_max(last, (*event)->last.at);
	}
	return last;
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
	return started > troubled &&
	       (!object->state || events_find(object, EVENT_READY) || object->state->runs_to_end) &&
	       !(object->state && object->state->runs_to_end && object->state->trouble);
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
	/* The kubelet goes on to the next container while it waits to try a pull again. */
	if (b->previous && b->previous->outcome == STEP_OK &&
	    (b->previous == b->schedule || msec_sub(b->previous->end, from.at) <= PULL_TOLERANCE))
		draft_add_edge(b->draft, span, b->previous);
	/* The scheduler may report a pod only after the kubelet has begun on it. */
	if (b->previous && b->previous == b->setup && b->schedule && from.at < b->setup->start)
		draft_add_edge(b->draft, span, b->schedule);
	span->once_unnamed = shown_by->from_object;
	b->pod->first = b->pod->first ? b->pod->first : span;
	return b->previous = span;
}

/* For a step that never succeeded. `trouble` is NULL if nothing says that it went wrong. */
static void
leave_open_with(struct pod_builder *b, struct span *span, const char *trouble, bool is_fatal)
{
	const struct pod_context *context = &b->pod->context;

	/* A failed command that rolls back deletes the very pod that failed it. */
	if (context->verdict && (trouble || !context->given_up)) {
		span_fail(b->draft, span,
		          str_of(!trouble ? context->verdict
		                 : context->is_controllers
		                         ? arena_printf(b->draft->parse->arena, "%s; %s", trouble,
		                                        context->verdict)
		                         : trouble));
		if (!context->given_up && !b->pod->end_is_known)
			span->end = msec_max(span->end, context->verdict_at);
	} else if (context->given_up) {
		span->outcome = STEP_CANCELLED;
		span->lower_bound = true;
	} else if (trouble && is_fatal && !context->may_recover) {
		span_fail(b->draft, span, str_of(trouble));
	} else {
		span->outcome = STEP_UNFINISHED;
		span->end = MSEC_UNKNOWN;
		span->error = trouble ? draft_excerpt(b->draft, str_of(trouble)) : span->error;
	}
	if (b->pod->outcome != STEP_FAILED)
		b->pod->outcome = span->outcome;
}

static void
leave_open(struct pod_builder *b, struct span *span, const struct kube_event *failure)
{
	leave_open_with(b, span, failure ? failure->evidence : NULL, true);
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
add_stop(struct pod_builder *b)
{
	struct pod_context *context = &b->pod->context;
	const struct kube_event *first = b->history.whole.first;

	if (!msec_known(context->stopping.at))
		return;
	/* The creation of a name that came before is known only to the second. */
	if (!msec_known(context->created.at) ||
	    first->first.at - context->created.at < context->created.resolution)
		context->created = first->first;
	add_step(b, "stop", "", first, context->stopping, context->created)->once_unnamed = true;
}

static void
add_schedule(struct pod_builder *b)
{
	const struct event_tally *failures = &b->history.whole.of[EVENT_SCHEDULE_FAILED];
	const struct kube_event *done = b->history.whole.of[EVENT_SCHEDULED].first;
	const struct kube_event *first = earlier(failures->first, done);
	bool passed = done || b->history.containers.count > 0 ||
	              b->history.whole.of[EVENT_SETUP_FAILED].first;
	struct moment from = b->pod->context.created;

	if (!first)
		return;
	if (!msec_known(from.at))
		from = first_time(failures->first);
	b->schedule = add_step(b, "schedule", "", first, from,
	                       done ? done->first : failures->latest->last);
	b->schedule->lower_bound =
		!done || (failures->first && !msec_known(b->pod->context.created.at));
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
	struct moment from = first == started ? NO_MOMENT : first_time(first);

	if (!first)
		return;
	if (first->from_object && b->previous)
		from = (struct moment){b->previous->end, SECOND};
	container->start = add_step(b, "start:", container->name, first, from, to);
	if (earlier(started, failures->first) != started)
		count_failures(b, container->start, failures, started != NULL);
	/* A later container shows that an init container got through, even if events were lost. */
	if (container->is_init &&
	    (started || container != b->history.containers.items[b->history.containers.count - 1]))
		return;
	if (failure || !started)
		leave_open(b, container->start, failure);
}

/* The first that an object tells of, between two times. */
static struct moment
init_exit(const struct pod_builder *b, msec from, struct moment until)
{
	VEC_EACH(event, &b->pod->object->events) {
		if ((*event)->kind == EVENT_EXITED && (*event)->first.at >= from &&
		    (*event)->first.at <= until.at)
			return (*event)->first;
	}
	return until;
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
	if (next)
		to = next->first->from_object && b->pod->object->events.count < RUN_MAX_NOTES
		             ? init_exit(b, starts->first->first.at, next->first->first)
		             : next->first->first;
	container->run =
		add_step(b, "init:", container->name, starts->first, starts->first->first, to);
	if (!next || starts->latest->last.at <= next->first->first.at)
		container->run->attempts = starts->count;
	if (!next)
		leave_open(b, container->run, failure);
	b->pod->has_inferred_end |= next && !b->pod->object->state;
}

static struct span *
add_last_step(struct pod_builder *b, const char *name, const struct kube_event *started,
              struct moment to)
{
	struct span *span = add_step(b, name, "", started, started->first, to);

	span->once_unnamed = true;
	return span;
}

/* With events alone, a Job's work lasts until the Job is complete. */
static void
add_work(struct pod_builder *b, const struct kube_event *started)
{
	const struct object_state *state = b->pod->object->state;
	struct moment to = NO_MOMENT;
	struct span *span;

	VEC_EACH(event, &b->pod->object->events) {
		if ((*event)->kind == EVENT_EXITED && !(*event)->in_init_container && state &&
		    !state->still_runs)
			to = (*event)->first;
	}
	to = msec_known(to.at) ? to : b->pod->context.job_done;
	if (!msec_known(to.at) && !state && (!b->pod->context.verdict || b->pod->context.given_up))
		return;
	span = add_last_step(b, "run", started, to);
	b->pod->end_is_known = msec_known(to.at);
	if (!msec_known(to.at) || (state && state->trouble))
		leave_open_with(b, span, state ? state->trouble : NULL, msec_known(to.at));
}

static bool
is_persistent(const struct event_tally *probes)
{
	return probes->first && (probes->count >= MANY_PROBES ||
	                         probes->latest->last.at - probes->first->first.at >= MINUTE);
}

/* No event marks readiness. A pod took at least as long as its probes failed. */
static void
add_ready_by_probes(struct pod_builder *b, const struct kube_event *started)
{
	const struct event_tally *probes = &b->history.whole.of[EVENT_PROBE_FAILED];
	const struct pod_context *context = &b->pod->context;
	msec last = probes->first ? pod_last_seen_unready(b->pod->object) : MSEC_UNKNOWN;
	bool was_probed = probes->first && probes->first->first.at <= last;
	msec silence = probes->count >= MANY_PROBES ? THROTTLED_SILENCE : PROBE_SILENCE;
	bool seen = was_probed && msec_known(context->recovered) &&
	            context->recovered - last <= silence;
	struct span *span;

	if (!context->has_controller)
		b->pod->may_be_unready =
			was_probed && msec_sub(last, context->capture_end) >= -PROBE_SILENCE;
	if (!was_probed || !context->has_controller ||
	    probes->first->first.at - started->first.at > FIRST_PROBE_WITHIN)
		return;
	span = add_last_step(b, "ready", started,
	                     (struct moment){seen ? context->recovered : last, SECOND});
	span->lower_bound = !seen;
	b->pod->end_is_known = seen;
	if (msec_known(context->recovered) || context->vouched_for ||
	    context->capture_end - last > silence)
		return;
	if (is_persistent(probes) || context->verdict)
		leave_open_with(b, span, probes->latest->evidence, false);
	else
		b->pod->may_be_unready = !context->given_up;
}

static void
add_ready(struct pod_builder *b, const struct kube_event *started)
{
	const struct event_tally *probes = &b->history.whole.of[EVENT_PROBE_FAILED];
	const struct kube_event *ready = b->history.whole.of[EVENT_READY].first;
	const char *trouble = b->pod->object->state->trouble;
	struct moment to = ready ? ready->first : NO_MOMENT;
	struct span *span;

	/* The object may be older than the events, which show that its controller went on. */
	if (!ready && !trouble && !b->pod->context.verdict && !b->pod->context.given_up &&
	    !is_persistent(probes))
		to = (struct moment){b->pod->context.recovered, SECOND};
	b->pod->end_is_known = msec_known(to.at);
	span = add_last_step(b, "ready", started,
	                     b->pod->end_is_known || !probes->first ? to : probes->latest->last);
	if (!b->pod->end_is_known)
		leave_open_with(b, span,
		                trouble || !probes->first ? trouble : probes->latest->evidence,
		                trouble || is_persistent(probes));
}

static void
add_ending(struct pod_builder *b)
{
	const struct event_history *last = NULL;
	const struct kube_event *started = NULL;

	VEC_EACH(container, &b->history.containers) {
		const struct kube_event *its = (*container)->of[EVENT_STARTED].first;

		if (!(*container)->is_init && its &&
		    (!started || its->first.at >= started->first.at)) {
			last = *container;
			started = its;
		}
	}
	if (b->pod->outcome != STEP_OK || !last)
		return;
	b->previous = last->start;
	if (b->pod->context.is_job)
		add_work(b, started);
	else if (b->pod->object->state)
		add_ready(b, started);
	else
		add_ready_by_probes(b, started);
}

static struct span *
span_for_note(const struct pod_builder *b, const struct kube_event *event)
{
	const struct event_history *container;

	if (event->kind == EVENT_SCHEDULE_FAILED)
		return b->schedule;
	if (event->kind == EVENT_SETUP_FAILED)
		return b->setup;
	if (event->kind == EVENT_PROBE_FAILED)
		return b->previous && str_ends(str_of(b->previous->key), "/ready") ? b->previous
		                                                                   : NULL;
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
	add_stop(&b);
	add_schedule(&b);
	add_setup(&b);
	for (size_t i = 0; i < b.history.containers.count; i++) {
		add_pull(&b, b.history.containers.items[i]);
		add_start(&b, b.history.containers.items[i]);
		add_init_run(&b, b.history.containers.items[i],
		             i + 1 < b.history.containers.count ? b.history.containers.items[i + 1]
		                                                : NULL);
	}
	add_ending(&b);
	add_notes(&b);
	pod->last = b.previous;
	arena_close(scratch);
	for (size_t i = first_span; i < draft->spans.count; i++) {
		pod->start = msec_min(pod->start, draft->spans.items[i]->start);
		pod->end = msec_max(pod->end, draft->spans.items[i]->end);
	}
}
