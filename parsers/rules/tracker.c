#include "parsers/rules/tracker.h"

#include <stdlib.h>

#include "parsers/rules/steps.h"

enum {
	/* Of one run's clock, which keeps the work linear. */
	MOST_SETTINGS = 16
};

const char *
tracker_open_key(const struct tracker *tracker, const struct rule_event *event)
{
	const struct tracked_step *step = tracker->run ? steps_find(tracker->run, event) : NULL;

	return step_is_open(step) ? step->span->key : NULL;
}

/* Stamps of two kinds count from different origins, so a run keeps to its first kind. */
static msec
tick(struct tracked_run *run, struct stamp stamp, uint32_t line)
{
	if (run->clock == STAMP_NONE)
		run->clock = stamp.kind;
	if (stamp.kind != run->clock || stamp.kind == STAMP_NONE) {
		run->other_clock += stamp.kind != STAMP_NONE;
		return MSEC_UNKNOWN;
	}
	stamp.at = clock_tick(&run->steady, stamp.at, line);
	return draft_tick(run->draft, stamp);
}

/* Takes a setting of the clock out of the times that came after it. */
static void
check_clock(struct tracked_run *run, msec uptime, msec now)
{
	struct clock_leap leap = clock_check(&run->steady, uptime);
	struct draft *draft = run->draft;

	if (leap.size == 0 || ++run->settings > MOST_SETTINGS)
		return;
	draft->start = draft->end = now - leap.size;
	VEC_EACH(step, &run->steps) {
		struct span *span = (*step)->span;

		span->start = msec_sub(span->start, span->line >= leap.line ? leap.size : 0);
		span->end = msec_sub(span->end, (*step)->end_line >= leap.line ? leap.size : 0);
		draft->start = msec_min(draft->start, span->start);
	}
	VEC_EACH(note, &draft->notes)
		note->at = msec_sub(note->at, note->line >= leap.line ? leap.size : 0);
}

/* The run is dated by the clock as it was set. */
static void
settle_clock(const struct tracked_run *run)
{
	struct draft *draft = run->draft;
	msec set_by = run->steady.set_by;

	if (set_by == 0)
		return;
	draft_shift(draft, set_by);
	draft_warn(draft, "the clock was set %s by %s during the run, which is not counted",
	           set_by > 0 ? "forward" : "back", msec_format(llabs(set_by)).text);
}

static void
warn_of(struct draft *draft, size_t count, const char *what)
{
	if (count > 0)
		draft_warn(draft, "%s: %zu", what, count);
}

static void
settle_steps(struct tracked_run *run)
{
	struct draft *draft = run->draft;
	bool stopped = draft->outcome == RUN_FAILED;
	size_t untimed = 0, backwards = 0;

	VEC_EACH(step, &run->steps) {
		struct span *span = (*step)->span;

		if (stopped && step_is_open(*step)) {
			span->outcome = STEP_CANCELLED;
			span->end = draft->end;
			span->lower_bound = true;
		}
		if (span->outcome == STEP_SKIPPED)
			span->start = span->end = span->printed = MSEC_UNKNOWN;
		if ((*step)->note && !(*step)->cached && span->outcome != STEP_SKIPPED)
			draft_add_note(draft,
			               (struct span_note){span, NULL, MSEC_UNKNOWN, span->line},
			               str_of((*step)->note));
		if (!msec_known(span->printed) && msec_known(span->end) &&
		    span->end < span->start) {
			span->start = MSEC_UNKNOWN;
			backwards++;
		}
		untimed += span->outcome == STEP_OK && !msec_known(span->printed) &&
		           !msec_known(msec_sub(span->end, span->start));
		if (span->outcome == STEP_FAILED)
			draft->outcome = RUN_FAILED;
		else if (draft->outcome == RUN_OK &&
		         (step_is_open(*step) || span->outcome == STEP_CANCELLED))
			draft->outcome = RUN_INCOMPLETE;
	}
	warn_of(draft, backwards, "steps that end before they start");
	warn_of(draft, untimed, "steps with no duration, for lack of a start or a timestamp");
}

void
tracker_add_output(struct tracker *tracker, const struct line *line)
{
	if (tracker->nest && tracker->run)
		nest_feed(tracker->nest, line);
}

/* What tools have printed since the last event belongs to the step that started last. */
static void
graft_tools(struct tracked_run *run, msec now)
{
	const struct tracked_step *open = steps_find(run, &(struct rule_event){0});

	run->job.open = open ? &(struct job_step){.span = open->span} : NULL;
	run->job.now = now;
	job_graft(&run->job);
	run->job.open = NULL;
}

void
tracker_finish(struct tracker *tracker, struct stamp last)
{
	struct tracked_run *run = tracker->run;
	struct draft *draft;

	if (!run)
		return;
	draft = run->draft;
	if (draft->outcome != RUN_FAILED) {
		if (run->said_ok || tracker->grammar->rules[EVENT_RUN_OK].count == 0)
			draft->outcome = RUN_OK;
		if (run->started.count > 0 && last.kind == run->clock)
			tick(run, last, draft->last_line);
	}
	draft->dropped = run->steps.count == 0 && draft->outcome != RUN_FAILED;
	graft_tools(run, MSEC_UNKNOWN);
	settle_clock(run);
	settle_steps(run);
	steps_link_parents(tracker);
	graft_scope_keys(draft, &run->job.lodgings);
	warn_of(draft, run->nameless, "lines that match a rule but name no known step");
	warn_of(draft, run->other_clock, "timestamps in another form, left out");
	warn_of(draft, run->restarted, "steps that start again before they end, taken as retries");
	tracker->run = NULL;
}

/* With an id, the line begins a run only where that id comes again after all work is over. */
static bool
begins_run(const struct tracked_run *run, const struct rule_event *event)
{
	const struct tracked_step *step = steps_find(run, event);

	if (event->kind != EVENT_NEW_RUN || steps_id(event).len == 0)
		return event->kind == EVENT_NEW_RUN;
	return step && run->started.count == 0 && step != run->steps.items[run->steps.count - 1];
}

static void
add_to_run(struct tracker *tracker, const struct rule_event *event)
{
	struct tracked_run *run = tracker->run;
	struct tracked_step *step = steps_find(run, event);
	bool afterword = (event->kind == EVENT_NOTE || event->kind == EVENT_UPTIME) &&
	                 run->said_ok && run->started.count == 0;
	msec at = afterword ? MSEC_UNKNOWN : tick(run, event->stamp, event->line);

	if (event->kind != EVENT_REASON && event->kind != EVENT_UPTIME)
		run->draft->last_line = event->line;
	if (event->kind <= EVENT_CACHED)
		graft_tools(run, at);
	switch (event->kind) {
	case EVENT_START:
		steps_start(tracker, event, at);
		break;
	case EVENT_RETRY:
		steps_retry(run, step, event, at);
		break;
	case EVENT_SECTION:
		steps_enter_section(tracker, event->fields[FIELD_PARENT]);
		break;
	case EVENT_PROGRESS:
		steps_progress(step, event);
		break;
	case EVENT_NOTE:
		draft_add_note(run->draft,
		               (struct span_note){step ? step->span : NULL, NULL, at, event->line},
		               event->fields[FIELD_MESSAGE]);
		break;
	case EVENT_REASON:
		if (run->failed)
			span_fail(run->draft, run->failed->span, event->fields[FIELD_MESSAGE]);
		break;
	case EVENT_UPTIME:
		if (msec_known(at) && msec_known(event->seconds))
			check_clock(run, event->seconds, at);
		break;
	case EVENT_NEW_RUN:
	case EVENT_END_RUN:
		break;
	case EVENT_RUN_OK:
		steps_close_in_sequence(tracker, at, event->line);
		run->said_ok = true;
		if (msec_known(event->seconds) &&
		    (event->seconds_resolution <= SECOND || run->clock == STAMP_NONE))
			run->draft->printed = event->seconds;
		break;
	case EVENT_RUN_FAILED:
		draft_fail(run->draft, event->fields[FIELD_MESSAGE]);
		break;
	default:
		steps_end(tracker, event, at);
	}
	while (run->started.count > 0 && !step_is_open(run->started.items[run->started.count - 1]))
		run->started.count--;
}

/* Where a line ends each run, what lies between two runs is no part of either. */
static bool
can_come_first(const struct grammar *grammar, enum rule_event_kind kind)
{
	if (grammar->rules[EVENT_END_RUN].count == 0)
		return kind != EVENT_REASON;
	return kind == EVENT_NEW_RUN || kind == EVENT_SECTION || kind == EVENT_START;
}

void
tracker_add(struct tracker *tracker, const struct rule_event *event)
{
	if (!tracker->run && !can_come_first(tracker->grammar, event->kind))
		return;
	if (tracker->run && begins_run(tracker->run, event))
		tracker_finish(tracker, NO_STAMP);
	if (!tracker->run) {
		tracker->run = ARENA_NEW(tracker->parse->arena, struct tracked_run);
		tracker->run->draft = parse_begin_run(tracker->parse);
		tracker->run->job = (struct job_log){.parse = tracker->parse,
		                                     .nest = tracker->nest,
		                                     .draft = tracker->run->draft};
	}
	add_to_run(tracker, event);
	if (event->kind == EVENT_END_RUN)
		tracker_finish(tracker, NO_STAMP);
}
