/* Copies the steps of each job's log, which was read on its own, into the job. */
#include "parsers/formats/pipeline/pipeline.h"
#include "parsers/nest/graft.h"

#include "parsers/download.h"

/* The jobs that run one tool. */
struct tool_jobs {
	struct format format; /* its name and key_version, for the spans */
	const struct pipeline_job *latest, *deployer;
	size_t users, deployers;
};

struct log_nesting {
	struct draft *draft;
	struct map tools; /* a name -> its struct tool_jobs */
	/* The rest is of the job in hand. */
	const struct pipeline_job *job;
	const struct run *run;
	VEC(const struct pipeline_task *) timed; /* its listed steps that ran, in order */
	struct span **spans;                     /* what each step of the log has become */
	msec origin;                             /* of the log, on the pipeline's clock */
};

/* NULL for a step of the job or script itself. */
static struct tool_jobs *
tool_of(struct log_nesting *nesting, const struct neighbour *log, const struct step *step)
{
	struct arena *arena = nesting->draft->parse->arena;
	const struct run *run = log->run;
	void **slot;

	if (!step->tool && (log->format->hosts || str_is(str_of(run->format), SCRIPT_FORMAT)))
		return NULL;
	slot = map_slot_borrowed(arena, &nesting->tools,
	                         str_of(step->tool ? step->tool : run->format));
	if (!*slot) {
		struct tool_jobs *tool = *slot = ARENA_NEW(arena, struct tool_jobs);

		tool->format.name = step->tool ? step->tool : run->format;
		tool->format.key_version = step->tool ? step->key_version : run->key_version;
	}
	return *slot;
}

/* A job that only goes through a tool's phases, as a plan does, deploys nothing. */
static void
count_tools(struct log_nesting *nesting, const struct pipeline_job *job)
{
	const struct run *run = job->log->run;

	VEC_EACH(step, &run->steps) {
		struct tool_jobs *tool = tool_of(nesting, job->log, step);

		if (!tool)
			continue;
		tool->users += tool->latest != job;
		tool->latest = job;
		if (tool->deployer != job && step_is_chosen_work(run, step)) {
			tool->deployer = job;
			tool->deployers++;
		}
	}
}

static bool
keeps_keys(const struct tool_jobs *tool, const struct pipeline_job *job)
{
	return tool && !job->superseded &&
	       (tool->users == 1 || (tool->deployers == 1 && tool->deployer == job));
}

/* A runner's clock may be off by more than the list's rounding, but its log lies in its job. */
static msec
origin_of(const struct pipeline_job *job)
{
	struct log_extent extent = log_extent_of(job->log->run);
	msec early = msec_sub(job->task.start, extent.start);
	msec late = msec_sub(extent.end, job->task.end), shift = 0;

	if (early > 2 * SECOND)
		shift = early;
	else if (late > 2 * SECOND)
		shift = -MIN(late, MAX(-early, 0));
	return msec_add(job->log->run->started_at, shift);
}

/* The listed step that ran at that time, or else the job. Listed times are rounded down. */
static struct span *
listed_step_at(const struct log_nesting *nesting, msec at)
{
	size_t low = 0, high = msec_known(at) ? nesting->timed.count : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (nesting->timed.items[middle]->start <= at - SECOND / 2)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? nesting->timed.items[low - 1]->span : nesting->job->task.span;
}

static struct span *
listed_step_around(const struct log_nesting *nesting, const struct step *step)
{
	return listed_step_at(nesting, msec_add(msec_add(nesting->origin, step->start),
	                                        msec_max(step->duration, 0) / 2));
}

/* Without a clock, a tool's output is taken to be from the step that ran longest. */
static struct span *
longest_listed_step(const struct log_nesting *nesting)
{
	struct span *longest = nesting->job->task.span;
	msec most = 0;

	VEC_EACH(step, &nesting->timed) {
		if (msec_sub((*step)->end, (*step)->start) > most) {
			most = (*step)->end - (*step)->start;
			longest = (*step)->span;
		}
	}
	return longest;
}

static struct span *
copy_step(struct log_nesting *nesting, const struct step *step, struct span *parent)
{
	const struct pipeline_job *job = nesting->job;
	const struct tool_jobs *tool = tool_of(nesting, job->log, step);
	struct site site = {nesting->draft, parent, job->task.start, job->task.end};
	struct span *span = graft_step(&site, step, nesting->origin);

	span->parent = parent;
	span->tool = tool ? &tool->format : NULL;
	span->scope = keeps_keys(tool, job) ? NULL : job->task.span;
	span->once_unnamed = true;
	if (msec_known(span->start) && span->start < nesting->draft->start) {
		span->start = nesting->draft->start;
		span->end = msec_add(span->start, step->duration);
	}
	if (job->superseded && span->outcome == STEP_FAILED)
		span->outcome = STEP_CANCELLED;
	return span;
}

/* The list has the steps' real names, so of the log's own steps only an error is wanted. */
static struct span *
stand_in_for(const struct log_nesting *nesting, const struct step *step)
{
	struct span *listed = listed_step_around(nesting, step);

	if (listed->outcome == STEP_FAILED && !listed->error)
		listed->error = step->error;
	return listed;
}

static void
copy_steps(struct log_nesting *nesting)
{
	const struct run *run = nesting->run;
	bool of_job = nesting->job->log->format->hosts;
	struct span *unplaced = of_job ? nesting->job->task.span : longest_listed_step(nesting);

	for (size_t i = 0; i < run->steps.count; i++) {
		const struct step *step = &run->steps.items[i];
		struct span *parent = unplaced;

		if (step->parent != NO_STEP)
			parent = nesting->spans[step->parent];
		else if (msec_known(msec_add(nesting->origin, step->start)))
			parent = listed_step_around(nesting, step);
		if (of_job && !step->tool &&
		    (nesting->timed.count > 0 || str_is(str_of(step->key), QUEUE_STEP)))
			nesting->spans[i] = stand_in_for(nesting, step);
		else
			nesting->spans[i] = copy_step(nesting, step, parent);
	}
}

static void
copy_remarks(const struct log_nesting *nesting)
{
	struct draft *draft = nesting->draft;
	const struct pipeline_job *job = nesting->job;
	const struct run *run = nesting->run;

	VEC_EACH(edge, &run->edges)
		draft_add_edge(draft, nesting->spans[edge->step], nesting->spans[edge->needs]);
	VEC_EACH(note, &run->notes) {
		struct span_note copy = {
			note->step == NO_STEP ? job->task.span : nesting->spans[note->step], NULL,
			msec_add(nesting->origin, note->at), note->line, note->count};

		draft_add_note(draft, copy, str_of(note->text));
	}
	VEC_EACH(warning, &run->warnings)
		draft_warn(draft, "%s: %s", job->log->file, *warning);
	if (run->outcome == RUN_INCOMPLETE && job->task.outcome == STEP_OK)
		draft_warn(draft, "%s: it ends before its job did, so steps may be missing",
		           job->log->file);
	if (run->error && job->task.outcome != STEP_OK)
		job->task.span->error = run->error;
}

static void
nest_log(struct log_nesting *nesting, const struct pipeline_job *job)
{
	struct parse *parse = nesting->draft->parse;

	nesting->job = job;
	nesting->run = job->log->run;
	nesting->origin = origin_of(job);
	nesting->spans = ARENA_ARRAY(parse->arena, struct span *, nesting->run->steps.count);
	nesting->timed.count = 0;
	VEC_EACH(step, &job->steps) {
		if (msec_known(step->start))
			*VEC_PUSH(parse->arena, &nesting->timed) = step;
	}
	parse->source = (uint32_t)parse->sources.count;
	*VEC_PUSH(parse->arena, &parse->sources) = job->log->file;
	if (job->task.line == 0)
		job->task.span->source = parse->source;
	copy_steps(nesting);
	copy_remarks(nesting);
}

void
logs_nest(const struct pipeline_run *pipeline)
{
	struct log_nesting nesting = {pipeline->draft};

	/* Beside a run that has its logs, this one has the same work with no names for it. */
	pipeline->draft->names_nothing = true;
	VEC_EACH(job, &pipeline->jobs) {
		if ((*job)->log && !(*job)->superseded)
			count_tools(&nesting, *job);
	}
	VEC_EACH(job, &pipeline->jobs) {
		if ((*job)->log && pipeline->draft->parse->error.kind == ERR_NONE) {
			nest_log(&nesting, *job);
			pipeline->draft->names_nothing = false;
		}
	}
}
