/* Makes a run of one rollout: its bounds, its outcome and its warnings. */
#include "parsers/formats/kubernetes/cluster.h"
#include "parsers/formats/kubernetes/selection.h"

/* How far from the steps a deployed pod's other events, such as readiness probes, still count. */
#define SETTLING_TIME MINUTE
/* A command that returns later than this after the last step was slow to notice. */
#define LATE_RETURN (5 * SECOND)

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

static void
include_if_near(struct draft *draft, struct moment moment, msec start, msec end)
{
	if (moment.at >= start - SETTLING_TIME && moment.at <= end + SETTLING_TIME) {
		draft->start = MIN(draft->start, moment.at);
		draft->end = MAX(draft->end, moment.at);
		draft->resolution = msec_max(draft->resolution, moment.resolution);
	}
}

static bool
is_command(const struct cluster *cluster, const struct span *span)
{
	return cluster->command && span == cluster->command;
}

/* Of the steps, or of those alone that events have always given. */
static struct window
extent_of(const struct cluster *cluster, bool with_once_unnamed)
{
	struct window extent = {MSEC_UNKNOWN, MSEC_UNKNOWN};

	VEC_EACH(item, &cluster->draft->spans) {
		const struct span *span = *item;

		if (is_command(cluster, span) || span->dropped ||
		    (span->once_unnamed && !with_once_unnamed))
			continue;
		extent.from = msec_min(extent.from, msec_min(span->start, span->end));
		extent.until = msec_max(extent.until, msec_max(span->start, span->end));
	}
	return extent;
}

/* Events about anything but the deployed pods never lengthen the run. */
static void
measure_by_pods(struct cluster *cluster)
{
	struct draft *draft = cluster->draft;
	struct window extent = extent_of(cluster, true);

	if (!msec_known(extent.from))
		return;
	draft->start = extent.from;
	draft->end = extent.until;
	VEC_EACH(member, &cluster->members) {
		if (msec_known(member->announced.at) &&
		    member->announced.at >= cluster->rollout->earlier_end)
			include_if_near(draft, member->announced, extent.from, extent.until);
		VEC_EACH(item, &member->pod.object->events) {
			const struct kube_event *event = *item;

			if (event->from_object ||
			    (member->pod.end_is_known && event->first.at > member->pod.end))
				continue;
			include_if_near(draft, event->logged, extent.from, extent.until);
			if (event->last.at > event->first.at && !member->pod.end_is_known)
				include_if_near(draft, event->last, extent.from, extent.until);
		}
	}
}

static void
cut_to_bounds(struct span *span, msec from, msec until)
{
	if (msec_known(from) && msec_known(span->start) && span->start < from) {
		span->dropped = span->outcome == STEP_OK && span->end <= from - WINDOW_SLACK;
		span->lower_bound |= from - span->start > WINDOW_SLACK;
		span->start = from;
		span->end = msec_known(span->end) ? MAX(span->end, from) : span->end;
		span->printed = span->wait = MSEC_UNKNOWN;
	}
	if (msec_known(until) && span->end > until) {
		span->start = msec_known(span->start) ? MIN(span->start, until) : span->start;
		span->end = until;
		span->printed = MSEC_UNKNOWN;
	}
}

/* A command that did not wait is taken to last until its pods are up. */
static void
measure_by_command(struct cluster *cluster)
{
	const struct rollout *rollout = cluster->rollout;
	struct draft *draft = cluster->draft;
	struct window extent = extent_of(cluster, true);
	msec late = msec_sub(rollout->command->until, extent.until);

	draft->start = rollout->command->from;
	/* Its first line may come just after its first effect. */
	if (!rollout->is_live &&
	    (!msec_known(draft->start) || extent.from > draft->start - WINDOW_SLACK))
		draft->start = msec_min(draft->start, extent.from);
	draft->end = msec_known(rollout->until) ? rollout->until
	                                        : msec_max(rollout->command->until, extent.until);
	draft->end = msec_max(draft->end, draft->start);
	VEC_EACH(span, &draft->spans)
		cut_to_bounds(*span, draft->start, draft->end);
	cluster->command->start = draft->start;
	cluster->command->end = draft->end;
	cluster->command->continuous = true;
	if (late > LATE_RETURN && draft->outcome == RUN_OK)
		draft_add_note(draft,
		               (struct span_note){cluster->command, NULL, extent.until, 0, 1},
		               str_of(arena_printf(cluster->arena,
		                                   "it returned %s after the last pod was up",
		                                   msec_format(late).text)));
}

/* The first release's wall time was that of the steps which events give. */
static void
note_widening(const struct cluster *cluster)
{
	struct draft *draft = cluster->draft;
	struct window named = extent_of(cluster, false);

	VEC_EACH(span, &draft->spans)
		(*span)->once_unnamed |= cluster->rollout->is_live && !is_command(cluster, *span);
	if (cluster->command && !cluster->rollout->is_live && msec_known(named.from)) {
		cluster->command->once_unnamed = true;
		draft->widened = MAX(draft->end - draft->start - (named.until - named.from), 0);
	}
}

static void
judge(struct cluster *cluster)
{
	const struct deploy_command *command = cluster->rollout->command;
	struct draft *draft = cluster->draft;
	bool explained = false;

	VEC_EACH(member, &cluster->members) {
		const struct pod *pod = &member->pod;

		/* Events alone cannot show that a pod got through, so there only trouble counts. */
		if (pod->outcome == STEP_UNFINISHED && draft->outcome == RUN_OK &&
		    !pod->context.may_recover && (pod->object->state || pod->last->error))
			draft->outcome = RUN_INCOMPLETE;
	}
	VEC_EACH(item, &cluster->workloads) {
		const struct workload *workload = *item;

		explained |= workload->has_failed_pod;
		if (workload->failure && workload->failure->kind == EVENT_STALLED && !draft->error)
			draft_fail(draft, str_of(workload->failure->evidence));
	}
	if (explained)
		draft->outcome = RUN_FAILED;
	if (cluster->command && draft->outcome == RUN_FAILED) {
		cluster->command->outcome = STEP_FAILED;
		cluster->command->error = explained ? NULL : draft->error;
	}
	if (draft->parse->damaged && draft->outcome != RUN_FAILED && !(command && command->waited))
		draft->outcome = RUN_INCOMPLETE;
}

static void
add_warnings(struct cluster *cluster)
{
	const struct rollout *rollout = cluster->rollout;
	struct draft *draft = cluster->draft;
	bool inferred = false, queueing = false, has_events = false;
	size_t unstarted = 0, unready = 0, doubtful = 0;

	VEC_EACH(member, &cluster->members) {
		const struct pod *pod = &member->pod;
		bool open = pod->outcome == STEP_UNFINISHED;
		bool probed =
			open && !pod->object->state && str_ends(str_of(pod->last->key), "/ready");

		unstarted += open && !pod->object->state && !probed;
		unready += open && pod->object->state;
		doubtful += probed || pod->may_be_unready;
		inferred |= pod->has_inferred_end;
		queueing |= pod->has_pull_with_queueing;
		VEC_EACH(event, &pod->object->events)
			has_events |= !(*event)->from_object;
	}
	if (unstarted > 0)
		draft_warn(draft, "pods that had not started when the events end: %zu", unstarted);
	if (unready > 0 && !draft->parse->options->growing)
		draft_warn(
			draft, "pods that were not ready when the capture ends: %zu%s", unready,
			rollout->command && !rollout->command->waited
				? "; to time them, make the command wait, as with `helm --wait` or "
				  "`kubectl rollout status`"
				: "");
	if (doubtful > 0)
		draft_warn(draft,
		           "pods that fail their probes until the events end: %zu; no event says "
		           "whether they got ready, so add `kubectl get pods -o json`",
		           doubtful);
	if (cluster->members.count > 0 && !has_events)
		draft_warn(draft,
		           "there are no events of these pods, so their pulls are part of `setup` "
		           "and `start`; add `kubectl get events -o json`");
	if (rollout->longest_idle > IDLE_GAP && !rollout->command)
		draft_warn(draft,
		           "the wall time includes %s in which no pod made progress; the pods "
		           "before and after it may be unrelated",
		           msec_format(rollout->longest_idle).text);
	if (inferred)
		draft_warn(draft, "no event marks an init container's exit, so its time runs until "
		                  "the next container's first event");
	if (queueing)
		draft_warn(draft, "this kubelet's pull times include any wait for other pulls");
}

static struct span *
begin_command(struct draft *draft, const struct rollout *rollout)
{
	struct deploy_command bounded = *rollout->command;

	bounded.from = msec_known(bounded.from) ? bounded.from : rollout->start;
	bounded.until = msec_known(bounded.until) ? bounded.until : rollout->end;
	return command_write(draft, &bounded);
}

struct draft *
rollout_to_run(struct parse *parse, const struct rollout *rollout)
{
	struct draft *draft = parse_begin_run(parse);
	struct cluster cluster = {rollout->store.arena, draft, rollout};

	draft->outcome = RUN_OK;
	if (rollout->command)
		cluster.command = begin_command(draft, rollout);
	cluster_add_steps(&cluster);
	draft->dropped = draft->spans.count == 0;
	if (draft->dropped || parse->error.kind != ERR_NONE)
		return NULL;
	cluster_link(&cluster);
	judge(&cluster);
	VEC_EACH(span, &draft->spans)
		draft->resolution = msec_max(draft->resolution, (*span)->resolution);
	if (cluster.command) {
		measure_by_command(&cluster);
	} else {
		VEC_EACH(span, &draft->spans)
			cut_to_bounds(*span, rollout->from, MSEC_UNKNOWN);
		measure_by_pods(&cluster);
	}
	note_widening(&cluster);
	VEC_EACH(object, &rollout->store.objects) {
		if (!(*object)->is_pod || !pod_has_steps(*object))
			add_loose_notes(&cluster, *object);
	}
	add_warnings(&cluster);
	return draft;
}
