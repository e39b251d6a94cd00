#include "parsers/rules/steps.h"

/* Of the steps in lanes that name one parent. */
struct tracked_children {
	msec start;
	struct tracked_step *latest;
	struct tracked_step *failed;
};

struct str
steps_id(const struct rule_event *event)
{
	return event->fields[event->fields[FIELD_ID].len ? FIELD_ID : FIELD_STEP];
}

struct tracked_step *
steps_find(const struct tracked_run *run, const struct rule_event *event)
{
	if (steps_id(event).len > 0)
		return map_get(&run->by_id, steps_id(event));
	return run->started.count ? run->started.items[run->started.count - 1] : NULL;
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

	*map_slot(tracker->parse->arena, &tracker->run->by_id, steps_id(event)) = step;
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
	if (!step_is_open(step))
		return;
	close_span(step->span, outcome, at);
	step->end_line = line;
}

void
steps_close_in_sequence(struct tracker *tracker, msec at, uint32_t line)
{
	if (tracker->grammar->sequential)
		close_step(steps_find(tracker->run, &(struct rule_event){0}), STEP_OK, at, line);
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

void
steps_retry(struct tracked_run *run, struct tracked_step *step, const struct rule_event *event,
            msec at)
{
	if (!step_is_open(step))
		return;
	step->span->attempts++;
	step->awaits_retry = true;
	if (event->fields[FIELD_MESSAGE].len > 0)
		draft_add_note(run->draft, (struct span_note){step->span, NULL, at, event->line},
		               event->fields[FIELD_MESSAGE]);
}

void
steps_start(struct tracker *tracker, const struct rule_event *event, msec at)
{
	struct tracked_run *run = tracker->run;
	struct tracked_step *step;

	if (event->fields[FIELD_STEP].len == 0) {
		run->nameless++;
		return;
	}
	step = steps_find(run, event);
	if (step && event->repeats == REPEATS_IGNORE)
		return;
	/* What a lane does again on its way back to the step is part of the retry. */
	if (step_is_open(step) && step->awaits_retry) {
		step->awaits_retry =
			step->in_lane && !str_is(key_of(tracker, event), step->span->key);
		return;
	}
	if (event->repeats == REPEATS_NEXT) {
		close_step(step, STEP_OK, at, event->line);
		step = NULL;
	}
	steps_close_in_sequence(tracker, at, event->line);
	run->failed = NULL;
	if (step && event->repeats == REPEATS_RESUME) {
		step->span->lower_bound = msec_known(step->span->printed);
	} else if (step && (step_is_open(step) || step->span->outcome == STEP_FAILED)) {
		run->restarted += step_is_open(step);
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
	if (step_is_open(step) || tracker->grammar->repeats != REPEATS_NEW ||
	    event->fields[FIELD_STEP].len == 0)
		return true;
	if (msec_known(event->seconds) && msec_known(step->span->printed))
		return false;
	return event->kind == EVENT_FAILURE || step->span->outcome == STEP_FAILED;
}

void
steps_end(struct tracker *tracker, const struct rule_event *event, msec at)
{
	static const enum step_outcome outcomes[] = {
		[EVENT_END] = STEP_OK,
		[EVENT_FAILURE] = STEP_FAILED,
		[EVENT_CANCELLED] = STEP_CANCELLED,
		[EVENT_SKIPPED] = STEP_SKIPPED,
		[EVENT_CACHED] = STEP_OK,
	};
	struct tracked_run *run = tracker->run;
	struct tracked_step *step = steps_find(run, event);
	struct span *span;

	/* A lane may be idle. */
	if (tracker->grammar->has_lanes && event->kind != EVENT_FAILURE &&
	    event->fields[FIELD_STEP].len == 0 && !step_is_open(step))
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
	if (step_is_open(step) || event->kind != EVENT_FAILURE)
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

void
steps_progress(struct tracked_step *step, const struct rule_event *event)
{
	if (!step_is_open(step) || event->seconds <= step->span->printed)
		return;
	step->span->printed = event->seconds;
	step->span->printed_resolution = event->seconds_resolution;
	step->span->lower_bound = true;
}

void
steps_enter_section(struct tracker *tracker, struct str name)
{
	tracker->run->section =
		name.len ? arena_str(tracker->parse->arena, rewritten(tracker, name)) : NULL;
}

/* A parent is the last earlier step of that name, or else the first later one, or a new group. */
void
steps_link_parents(struct tracker *tracker)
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
