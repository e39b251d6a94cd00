#include "parsers/nest/job.h"

void
job_begin_file(struct parse *parse, void *state)
{
	struct job_log *job = state;

	job->parse = parse;
	job->nest = nest_open(parse, true);
	job->now = MSEC_UNKNOWN;
}

struct draft *
job_draft(struct job_log *job)
{
	if (!job->draft) {
		*job = (struct job_log){job->parse, job->nest, .now = MSEC_UNKNOWN};
		job->draft = parse_begin_run(job->parse);
	}
	return job->draft;
}

void
job_tick(struct job_log *job, struct stamp stamp)
{
	if (job->draft && stamp.kind != STAMP_NONE)
		job->now = draft_tick(job->draft, stamp);
}

void
job_output(struct job_log *job, const struct line *line)
{
	if (!job->draft)
		return;
	job->draft->last_line = line->number;
	nest_feed(job->nest, line);
}

/* The step that began last by that line or, if `line` is 0, by that time. */
static struct job_step *
step_at(const struct job_log *job, uint32_t line, msec at)
{
	size_t low = 0, high = job->steps.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct span *span = job->steps.items[middle]->span;

		if (line ? span->line <= line : span->start <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? job->steps.items[low - 1] : NULL;
}

/* A document is printed after the work that it tells of, so its times say where that was. */
struct lodging
job_take(struct job_log *job, const struct tenant *tenant, msec until)
{
	bool printed = guest_reads_documents(tenant->guest);
	struct job_step *step = job->open, *first = step;
	struct site site = {job->draft, step ? step->span : NULL, job->draft->start, until};
	struct lodging lodging;

	if (step && !printed && tenant->first_line < step->span->line)
		first = step_at(job, tenant->first_line, 0);
	if (first && !printed)
		site.from = first->span->start;
	lodging = graft(&site, tenant, step ? &step->findings : &job->outside);
	for (size_t i = 0; step && i < lodging.count; i++) {
		struct span *span = job->draft->spans.items[lodging.first + i];
		const struct job_step *host = step;

		if (span->parent != step->span)
			continue;
		if (printed && msec_known(span->start))
			host = step_at(job, 0, span->start + span->resolution);
		else if (first != step && span->line > 0)
			host = step_at(job, span->line, 0);
		span->parent = host ? host->span : NULL;
	}
	return *VEC_PUSH(job->parse->arena, &job->lodgings) = lodging;
}

/* The innermost that was open when `span` began; or NULL. */
static struct job_step *
step_during(const struct job_log *job, const struct span *span)
{
	struct job_step *step = msec_known(span->start)
	                                ? step_at(job, 0, span->start + span->resolution / 2)
	                                : NULL;

	while (step && msec_known(step->span->end) &&
	       step->span->end + span->resolution < span->start)
		step = step->parent;
	return step;
}

/* What a later command brought about waited for that command, and not for what came before it. */
static void
cut_between_commands(struct job_log *job, size_t first_edge)
{
	struct draft *draft = job->draft;
	size_t kept = first_edge;

	for (size_t i = first_edge; i < draft->edges.count; i++) {
		struct span_edge edge = draft->edges.items[i];
		const struct job_step *host = step_during(job, edge.span);

		if (host && msec_known(edge.needs->end) &&
		    host->span->start > edge.needs->end + SECOND / 2 &&
		    edge.span->parent != edge.needs->parent)
			edge.span->wait = MSEC_UNKNOWN;
		else
			draft->edges.items[kept++] = edge;
	}
	draft->edges.count = kept;
}

void
job_observe(struct job_log *job, const struct tenant *tenant)
{
	struct site site = {job->draft, NULL, job->draft->start, MSEC_UNKNOWN};
	size_t first_edge = job->draft->edges.count;
	struct lodging lodging = graft(&site, tenant, &(struct findings){0});

	cut_between_commands(job, first_edge);
	for (size_t i = 0; i < lodging.count; i++) {
		struct span *span = job->draft->spans.items[lodging.first + i];
		struct job_step *host = step_during(job, span);

		if (span->dropped || (span->parent && !span->parent->dropped))
			continue;
		span->parent = host ? host->span : NULL;
		for (; host; host = host->parent)
			host->findings.failed_step |= span->outcome == STEP_FAILED;
	}
}

/* A tool that showed no plan, in a step that went on to end well, was only looking. */
static bool
was_only_looking(const struct job_log *job, const struct tenant *tenant, bool at_end)
{
	return tenant->draft->preparatory && tenant->draft->outcome == RUN_INCOMPLETE && !at_end &&
	       job->draft->outcome != RUN_FAILED;
}

static void
graft_output(struct job_log *job, bool at_end)
{
	struct arena *scratch;
	guest_list guests;
	tenant_list tenants;

	if (!job->nest)
		return;
	guests = nest_finish(job->nest);
	scratch = arena_open();
	tenants = tenants_of(scratch, &guests);
	graft_complaints(job->draft, &guests);
	VEC_EACH(tenant, &tenants) {
		if (job->parse->error.kind == ERR_NONE && !was_only_looking(job, tenant, at_end) &&
		    tenant_build(scratch, tenant))
			job_take(job, tenant, at_end && job->coarse ? MSEC_UNKNOWN : job->now);
	}
	arena_close(scratch);
}

void
job_graft(struct job_log *job)
{
	graft_output(job, false);
}

struct job_step *
job_open(struct job_log *job, struct str key, const struct line *line)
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
job_close(struct job_log *job)
{
	struct job_step *step = job->open;

	job_graft(job);
	step->span->end = job->now;
	step->span->end_line = job->draft->last_line;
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
job_close_all(struct job_log *job)
{
	while (job->open)
		job_close(job);
}

struct job_step *
job_find(const struct job_log *job, struct str name)
{
	struct job_step *step = job->open;

	while (step && !str_same(step->name, name))
		step = step->parent;
	return step;
}

void
job_fail(struct job_log *job, struct job_step *step, struct str error)
{
	draft_fail(job_draft(job), step ? (struct str){0} : error);
	if (step && !step->span->error)
		span_fail(job->draft, step->span, error);
	for (; step; step = step->parent)
		step->span->outcome = STEP_FAILED;
}

/* How the four runners, and `lapwing run`, say that a step was stopped. */
static bool
was_stopped(const struct span *span)
{
	static const char *const words[] = {"canceled", "timed out", "took longer than", "ABORTED",
	                                    "ended by signal"};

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
conclude(struct job_log *job)
{
	struct draft *draft = job->draft;
	const struct span *stopped = NULL;

	VEC_EACH(step, &job->steps) {
		struct span *span = (*step)->span;

		/* What runs after a job was stopped only tidies up, and fails for what is missing.
		 */
		if (span->outcome == STEP_FAILED && stopped && span->line > stopped->end_line) {
			span->outcome = STEP_CANCELLED;
		} else if (span->outcome == STEP_FAILED) {
			stopped = was_stopped(span) && span->end_line > 0 ? span : stopped;
			settle_failure(draft, *step);
		}
	}
	if (draft->outcome == RUN_FAILED && job->outside.error)
		draft->error = job->outside.error;
	graft_scope_keys(draft, &job->lodgings);
	if (!msec_known(draft->start) && job->nest)
		draft_warn(draft, "the job's lines have no timestamps, so its own steps have no "
		                  "times; turn on the CI system's timestamps");
	job->draft = NULL;
	job->open = NULL;
}

void
job_end(struct job_log *job)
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
	struct job_log *job = state;

	if (!job->draft)
		return;
	graft_output(job, true);
	conclude(job);
}
