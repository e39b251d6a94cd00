#include "parsers/rules/tracker.h"

#include <stdlib.h>

#include "parsers/nest/job.h"
#include "parsers/rules/clock.h"

enum {
	/* Of one run's clock, which keeps the work linear. */
	MOST_SETTINGS = 16
};

struct tracked_step {
	struct span *span;
	const char *parent; /* its name, or NULL */
	const char *note;   /* from its start line, for the case that it runs */
	uint32_t end_line;
	bool cached;
	bool in_lane;
	bool awaits_retry; /* its next start is no news */
};

/* Of the steps in lanes that name one parent. */
struct tracked_children {
	msec start;
	struct tracked_step *latest;
	struct tracked_step *failed;
};

struct tracked_run {
	struct draft *draft;
	struct map by_id;     /* of struct tracked_step */
	struct map by_parent; /* of struct tracked_children */
	const char *section;
	VEC(struct tracked_step *) steps;
	VEC(struct tracked_step *) started; /* a stack; the top one is open */
	struct tracked_step *failed;        /* last, unless another has started since */
	struct job_log job;                 /* for the tools in it */
	enum stamp_kind clock;
	struct steady_clock steady;
	uint32_t settings; /* of the clock, that an uptime has shown */
	bool said_ok;
	size_t other_clock; /* these count what the warnings tell */
	size_t nameless;
	size_t restarted;
};

static bool
is_open(const struct tracked_step *step)
{
	return step && step->span->outcome == STEP_UNFINISHED;
}

static struct str
id_of(const struct rule_event *event)
{
	return event->fields[event->fields[FIELD_ID].len ? FIELD_ID : FIELD_STEP];
}

/* A line that names no step means the open one that started last. */
static struct tracked_step *
find_step(const struct tracked_run *run, const struct rule_event *event)
{
	if (id_of(event).len > 0)
		return map_get(&run->by_id, id_of(event));
	return run->started.count ? run->started.items[run->started.count - 1] : NULL;
}

const char *
tracker_open_key(const struct tracker *tracker, const struct rule_event *event)
{
	const struct tracked_step *step = tracker->run ? find_step(tracker->run, event) : NULL;

	return is_open(step) ? step->span->key : NULL;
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

static struct str
rewritten(const struct tracker *tracker, struct str name)
{
	struct err err;

	if (renames_apply(&tracker->grammar->rewrites, tracker->parse->arena, &name, &err) < 0)
		parse_fail(tracker->parse, err.kind, "%s", err.text);
	return name;
}

static struct tracked_step *
add_step(struct tracker *tracker, struct str key, struct str parent, uint32_t line)
{
	struct arena *arena = tracker->parse->arena;
	struct tracked_step *step = ARENA_NEW(arena, struct tracked_step);
	struct str path = str_first(key, KEY_MAX_BYTES), leaf;

	step->span = draft_add_span(tracker->run->draft, key, line);
	/* Before there were rules for this host, its log was read as that of a tool in it. */
	step->span->once_unnamed = tracker->nest != NULL;
	if (parent.len == 0 && tracker->grammar->parent_separator &&
	    str_take_last(&path, tracker->grammar->parent_separator, &leaf))
		parent = path;
	if (parent.len > 0 && !str_same(parent, key))
		step->parent = arena_str(arena, parent);
	*VEC_PUSH(arena, &tracker->run->steps) = step;
	return step;
}

/* Without an id, a step's later lines would have to know the section to find it. */
static bool
is_in_section(const struct tracked_run *run, const struct rule_event *event)
{
	return run->section && event->fields[FIELD_ID].len > 0 &&
	       event->fields[FIELD_PARENT].len == 0;
}

static struct str
key_of(const struct tracker *tracker, const struct rule_event *event)
{
	struct str key = rewritten(tracker, event->fields[FIELD_STEP]);

	if (!is_in_section(tracker->run, event))
		return key;
	return str_of(arena_printf(tracker->parse->arena, "%s/%.*s", tracker->run->section,
	                           STR_ARG(key)));
}

static struct tracked_step *
add_named_step(struct tracker *tracker, const struct rule_event *event)
{
	struct str parent = is_in_section(tracker->run, event)
	                            ? str_of(tracker->run->section)
	                            : rewritten(tracker, event->fields[FIELD_PARENT]);
	struct tracked_step *step = add_step(tracker, key_of(tracker, event), parent, event->line);

	*map_slot(tracker->parse->arena, &tracker->run->by_id, id_of(event)) = step;
	return step;
}

/* What `progress` lines gave stays as a lower bound, unless the clock shows as much. */
static void
close_span(struct span *span, enum step_outcome outcome, msec at)
{
	span->outcome = outcome;
	span->end = at;
	if (span->lower_bound && msec_known(msec_sub(at, span->start)) &&
	    at - span->start >= span->printed) {
		span->printed = MSEC_UNKNOWN;
		span->lower_bound = false;
	}
}

static void
close_step(struct tracked_step *step, enum step_outcome outcome, msec at, uint32_t line)
{
	if (!is_open(step))
		return;
	close_span(step->span, outcome, at);
	step->end_line = line;
}

static void
close_in_sequence(struct tracker *tracker, msec at, uint32_t line)
{
	if (tracker->grammar->sequential)
		close_step(find_step(tracker->run, &(struct rule_event){0}), STEP_OK, at, line);
}

static void
join_lane(struct tracker *tracker, struct tracked_step *step)
{
	struct arena *arena = tracker->parse->arena;
	struct tracked_children *children;
	void **slot;

	step->in_lane = true;
	if (!step->parent)
		return;
	slot = map_slot_borrowed(arena, &tracker->run->by_parent, str_of(step->parent));
	children = *slot = *slot ? *slot : ARENA_NEW(arena, struct tracked_children);
	if (!children->latest)
		*children = (struct tracked_children){step->span->start};
	children->latest = step;
}

/* A lane ends with its parent, which began no later than it and knows why it failed. */
static void
end_children(struct tracked_run *run, struct span *parent, uint32_t line)
{
	struct tracked_children *children = map_get(&run->by_parent, str_of(parent->key));

	if (!children || !children->latest)
		return;
	close_step(children->latest,
	           parent->outcome == STEP_OK || children->failed ? STEP_OK : STEP_CANCELLED,
	           parent->end, line);
	if (children->failed && !children->failed->span->error)
		children->failed->span->error = parent->error;
	if (!msec_known(parent->start))
		parent->start = children->start;
	children->latest = NULL;
}

static void
note_failure(struct tracked_run *run, struct tracked_step *step)
{
	struct tracked_children *siblings =
		step->in_lane ? map_get(&run->by_parent, str_of(step->parent)) : NULL;

	run->failed = step;
	if (siblings)
		siblings->failed = step;
}

static void
note_retry(struct tracked_run *run, struct tracked_step *step, const struct rule_event *event,
           msec at)
{
	if (!is_open(step))
		return;
	step->span->attempts++;
	step->awaits_retry = true;
	if (event->fields[FIELD_MESSAGE].len > 0)
		draft_add_note(run->draft, (struct span_note){step->span, NULL, at, event->line},
		               event->fields[FIELD_MESSAGE]);
}

static void
start_step(struct tracker *tracker, const struct rule_event *event, msec at)
{
	struct tracked_run *run = tracker->run;
	struct tracked_step *step;

	if (event->fields[FIELD_STEP].len == 0) {
		run->nameless++;
		return;
	}
	step = find_step(run, event);
	if (step && event->repeats == REPEATS_IGNORE)
		return;
	/* What a lane does again on its way back to the step is part of the retry. */
	if (is_open(step) && step->awaits_retry) {
		step->awaits_retry =
			step->in_lane && !str_is(key_of(tracker, event), step->span->key);
		return;
	}
	if (event->repeats == REPEATS_NEXT) {
		close_step(step, STEP_OK, at, event->line);
		step = NULL;
	}
	close_in_sequence(tracker, at, event->line);
	run->failed = NULL;
	if (step && event->repeats == REPEATS_RESUME) {
		step->span->lower_bound = msec_known(step->span->printed);
	} else if (step && (is_open(step) || step->span->outcome == STEP_FAILED)) {
		run->restarted += is_open(step);
		step->span->attempts++;
		step->span->printed = MSEC_UNKNOWN;
	} else {
		step = add_named_step(tracker, event);
		step->span->start = at;
		if (event->repeats == REPEATS_NEXT)
			join_lane(tracker, step);
		if (event->fields[FIELD_MESSAGE].len > 0)
			step->note = draft_excerpt(run->draft, event->fields[FIELD_MESSAGE]);
	}
	step->span->outcome = STEP_UNFINISHED;
	step->span->end = MSEC_UNKNOWN;
	*VEC_PUSH(tracker->parse->arena, &run->started) = step;
}

/* Whether an ending is about `step`, and not about another with the same name. */
static bool
continues(const struct tracker *tracker, const struct tracked_step *step,
          const struct rule_event *event)
{
	if (!step)
		return false;
	if (is_open(step) || tracker->grammar->repeats != REPEATS_NEW ||
	    event->fields[FIELD_STEP].len == 0)
		return true;
	if (msec_known(event->seconds) && msec_known(step->span->printed))
		return false;
	return event->kind == EVENT_FAILURE || step->span->outcome == STEP_FAILED;
}

static void
end_step(struct tracker *tracker, const struct rule_event *event, msec at)
{
	static const enum step_outcome outcomes[] = {
		[EVENT_END] = STEP_OK,
		[EVENT_FAILURE] = STEP_FAILED,
		[EVENT_CANCELLED] = STEP_CANCELLED,
		[EVENT_SKIPPED] = STEP_SKIPPED,
		[EVENT_CACHED] = STEP_OK,
	};
	struct tracked_run *run = tracker->run;
	struct tracked_step *step = find_step(run, event);
	struct span *span;

	/* A lane may be idle. */
	if (tracker->grammar->has_lanes && event->kind != EVENT_FAILURE &&
	    event->fields[FIELD_STEP].len == 0 && !is_open(step))
		return;
	if (!continues(tracker, step, event))
		step = event->fields[FIELD_STEP].len ? add_named_step(tracker, event) : NULL;
	if (!step) {
		if (event->kind == EVENT_FAILURE)
			draft_fail(run->draft, event->fields[FIELD_MESSAGE]);
		else
			run->nameless++;
		return;
	}
	span = step->span;
	step->end_line = event->line;
	if (event->kind == EVENT_FAILURE)
		note_failure(run, step);
	/* A failure that is repeated in a summary does not lengthen its step. */
	if (is_open(step) || event->kind != EVENT_FAILURE)
		close_span(span, span->outcome == STEP_FAILED ? STEP_FAILED : outcomes[event->kind],
		           at);
	step->cached = event->kind == EVENT_CACHED;
	/* It takes no time, so that a later miss has something to be compared with. */
	if (step->cached) {
		span->printed = msec_max(span->printed, 0);
		span->printed_resolution = 1;
		span->lower_bound = false;
	}
	if (event->kind == EVENT_FAILURE)
		span_fail(run->draft, span, event->fields[FIELD_MESSAGE]);
	end_children(run, span, event->line);
	/* After a retry the printed time is that of one attempt; the clock covers them all. */
	if (msec_known(event->seconds) &&
	    (span->attempts == 1 || !msec_known(msec_sub(span->end, span->start)))) {
		span->printed = event->seconds;
		span->printed_resolution = event->seconds_resolution;
		span->lower_bound = span->attempts > 1;
	}
}

static void
note_progress(struct tracked_step *step, const struct rule_event *event)
{
	if (!is_open(step) || event->seconds <= step->span->printed)
		return;
	step->span->printed = event->seconds;
	step->span->printed_resolution = event->seconds_resolution;
	step->span->lower_bound = true;
}

/* A parent is the last earlier step of that name, or else the first later one, or a new group. */
static void
link_parents(struct tracker *tracker)
{
	struct tracked_run *run = tracker->run;
	struct arena *scratch = arena_open();
	struct map by_key = {0};

	for (size_t i = run->steps.count; i-- > 0;)
		*map_slot(scratch, &by_key, str_of(run->steps.items[i]->span->key)) =
			run->steps.items[i]->span;
	for (size_t i = 0; i < run->steps.count && tracker->parse->error.kind == ERR_NONE; i++) {
		const struct tracked_step *step = run->steps.items[i];

		if (step->parent) {
			void **slot = map_slot(scratch, &by_key, str_of(step->parent));

			if (!*slot) {
				struct span *group = add_step(tracker, str_of(step->parent),
				                              (struct str){0}, step->span->line)
				                             ->span;

				group->group = true;
				*slot = group;
			}
			step->span->parent = *slot;
		}
		*map_slot(scratch, &by_key, str_of(step->span->key)) = step->span;
	}
	arena_close(scratch);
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

		if (stopped && is_open(*step)) {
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
		         (is_open(*step) || span->outcome == STEP_CANCELLED))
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
	const struct tracked_step *open = find_step(run, &(struct rule_event){0});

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
	link_parents(tracker);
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
	const struct tracked_step *step = find_step(run, event);

	if (event->kind != EVENT_NEW_RUN || id_of(event).len == 0)
		return event->kind == EVENT_NEW_RUN;
	return step && run->started.count == 0 && step != run->steps.items[run->steps.count - 1];
}

static void
add_to_run(struct tracker *tracker, const struct rule_event *event)
{
	struct tracked_run *run = tracker->run;
	struct tracked_step *step = find_step(run, event);
	bool afterword = (event->kind == EVENT_NOTE || event->kind == EVENT_UPTIME) &&
	                 run->said_ok && run->started.count == 0;
	msec at = afterword ? MSEC_UNKNOWN : tick(run, event->stamp, event->line);

	if (event->kind != EVENT_REASON && event->kind != EVENT_UPTIME)
		run->draft->last_line = event->line;
	if (event->kind <= EVENT_CACHED)
		graft_tools(run, at);
	switch (event->kind) {
	case EVENT_START:
		start_step(tracker, event, at);
		break;
	case EVENT_RETRY:
		note_retry(run, step, event, at);
		break;
	case EVENT_SECTION:
		run->section = event->fields[FIELD_PARENT].len == 0
		                       ? NULL
		                       : arena_str(tracker->parse->arena,
		                                   rewritten(tracker, event->fields[FIELD_PARENT]));
		break;
	case EVENT_PROGRESS:
		note_progress(step, event);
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
		close_in_sequence(tracker, at, event->line);
		run->said_ok = true;
		if (msec_known(event->seconds) &&
		    (event->seconds_resolution <= SECOND || run->clock == STAMP_NONE))
			run->draft->printed = event->seconds;
		break;
	case EVENT_RUN_FAILED:
		draft_fail(run->draft, event->fields[FIELD_MESSAGE]);
		break;
	default:
		end_step(tracker, event, at);
	}
	while (run->started.count > 0 && !is_open(run->started.items[run->started.count - 1]))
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
