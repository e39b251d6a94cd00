#include "parsers/formats/ci/job.h"

void
job_begin_file(struct parse *parse, void *state)
{
	struct ci_log *job = state;

	job->parse = parse;
	job->guests = guests_open(parse);
	job->now = MSEC_UNKNOWN;
}

struct draft *
job_draft(struct ci_log *job)
{
	if (!job->draft) {
		*job = (struct ci_log){job->parse, job->guests, .now = MSEC_UNKNOWN};
		job->draft = parse_begin_run(job->parse);
	}
	return job->draft;
}

void
job_tick(struct ci_log *job, struct stamp stamp)
{
	if (job->draft && stamp.kind != STAMP_NONE)
		job->now = draft_tick(job->draft, stamp);
}

void
job_output(struct ci_log *job, const struct line *line)
{
	if (!job->draft)
		return;
	job->draft->last_line = line->number;
	guests_feed(job->guests, line);
}

static void
graft_until(struct ci_log *job, msec until)
{
	struct job_step *step = job->open;
	struct site site = {job->draft, step ? step->span : NULL,
	                    step ? step->span->start : job->draft->start, until};
	guest_list guests = guests_finish(job->guests);

	VEC_EACH(guest, &guests)
		graft(&site, *guest, step ? &step->findings : &job->outside);
}

void
job_graft(struct ci_log *job)
{
	graft_until(job, job->now);
}

struct job_step *
job_open(struct ci_log *job, struct str key, const struct line *line)
{
	struct arena *arena = job->parse->arena;
	struct job_step *step = ARENA_NEW(arena, struct job_step);

	job_draft(job)->last_line = line->number;
	job_graft(job);
	step->span = draft_add_span(job->draft, key, line->number);
	step->span->start = job->now;
	step->span->parent = job->open ? job->open->span : NULL;
	step->parent = job->open;
	*VEC_PUSH(arena, &job->steps) = job->open = step;
	if (++job->depth > RUN_MAX_DEPTH)
		parse_fail(job->parse, ERR_LIMIT, "the step at line %u is nested more than %d deep",
		           line->number, RUN_MAX_DEPTH);
	return step;
}

void
job_close(struct ci_log *job)
{
	struct job_step *step = job->open;

	job_graft(job);
	step->span->end = job->now;
	if (step->span->outcome == STEP_UNFINISHED)
		step->span->outcome = STEP_OK;
	if (step->parent) {
		step->parent->findings.failed_step |= step->findings.failed_step;
		step->parent->findings.unfinished_step |= step->findings.unfinished_step;
	}
	job->open = step->parent;
	job->depth--;
}

void
job_close_all(struct ci_log *job)
{
	while (job->open)
		job_close(job);
}

struct job_step *
job_find(const struct ci_log *job, struct str name)
{
	struct job_step *step = job->open;

	while (step && !str_same(step->name, name))
		step = step->parent;
	return step;
}

void
job_fail(struct ci_log *job, struct job_step *step, struct str error)
{
	draft_fail(job_draft(job), step ? (struct str){0} : error);
	if (step && !step->span->error)
		span_fail(job->draft, step->span, error);
	for (; step; step = step->parent)
		step->span->outcome = STEP_FAILED;
}

/* How the four runners say that they stopped a step. */
static bool
was_stopped(const struct span *span)
{
	static const char *const words[] = {"canceled", "timed out", "took longer than", "ABORTED"};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (str_has(str_of(span->error), words[i]))
			return true;
	}
	return false;
}

/* A tool that hangs in silence was still at work when its job step was stopped. */
static void
extend_running(const struct job_step *step)
{
	VEC_EACH(span, &step->findings.running) {
		if (msec_known((*span)->start))
			(*span)->end = msec_max((*span)->end, step->span->end);
	}
}

/* A tool says more about a failure than the runner, and a step that was killed is a victim. */
static void
settle_failure(struct draft *draft, const struct job_step *step)
{
	struct span *span = step->span;

	if (!msec_known(span->end) && msec_known(span->start)) {
		span->end = draft->end;
		span->lower_bound = true;
	}
	if (was_stopped(span))
		extend_running(step);
	if (step->findings.failed_step)
		return;
	if (step->findings.error) {
		span->error = step->findings.error;
	} else if (step->findings.unfinished_step) {
		span->outcome = STEP_CANCELLED;
		span->lower_bound = true;
		if (!draft->error)
			draft->error = span->error;
	}
}

static void
conclude(struct ci_log *job)
{
	struct draft *draft = job->draft;

	VEC_EACH(step, &job->steps) {
		if ((*step)->span->outcome == STEP_FAILED)
			settle_failure(draft, *step);
	}
	if (draft->outcome == RUN_FAILED && job->outside.error)
		draft->error = job->outside.error;
	if (!msec_known(draft->start))
		draft_warn(draft, "the job's lines have no timestamps, so its own steps have no "
		                  "times; turn on the CI system's timestamps");
	job->draft = NULL;
	job->open = NULL;
}

void
job_end(struct ci_log *job)
{
	if (!job->draft)
		return;
	job_close_all(job);
	job_graft(job);
	if (job->draft->outcome == RUN_INCOMPLETE)
		job->draft->outcome = RUN_OK;
	conclude(job);
}

void
job_finish(struct parse *parse, void *state)
{
	struct ci_log *job = state;

	if (!job->draft)
		return;
	graft_until(job, job->coarse ? MSEC_UNKNOWN : job->now);
	conclude(job);
}

bool
is_marked_error(const struct line *line)
{
	struct str prefix;

	if (line->indented.len == 0)
		return false;
	prefix = str_first(line->whole, (size_t)(line->indented.data - line->whole.data));
	return str_ends(prefix, "##[error]");
}
