/* Writes a pipeline's jobs and their steps as spans, with the order that their times imply. */
#include "parsers/formats/pipeline/pipeline.h"

#include <inttypes.h>

#include "parsers/nest/key.h"

/* An action is "owner/name@ref", and stays the same step in another version. */
static struct str
key_of_step(struct arena *arena, struct str name)
{
	struct str action = name, word = name, ref;

	str_take_last(&action, " ", &word);
	if (str_has(word, "/") && str_take_last(&word, "@", &ref) && !str_has(ref, "/"))
		name.len -= ref.len + 1;
	return key_of_name(arena, name);
}

static struct span *
write_task(struct draft *draft, struct pipeline_task *task, struct str key, uint32_t source)
{
	struct span *span = task->span = draft_add_span(draft, key, task->line);

	span->source = source;
	span->outcome = task->outcome;
	span->error = task->error;
	draft->end = msec_max(draft->end, msec_max(task->start, task->end));
	if (msec_known(task->start)) {
		/* A job's first step is often stamped a second before the job. */
		span->start = msec_max(task->start, draft->start);
		span->end = task->end;
		span->lower_bound = task->outcome == STEP_CANCELLED;
	}
	return span;
}

/* The keys that jobs of different names would share, as those of a matrix over accounts do. */
static struct map
find_alike(struct arena *arena, const struct pipeline_run *pipeline)
{
	struct map first = {0}, alike = {0};

	VEC_EACH(job, &pipeline->jobs) {
		struct str key = key_of_name(arena, str_of((*job)->task.name));
		struct pipeline_job **slot = (struct pipeline_job **)map_slot(arena, &first, key);

		*slot = *slot ? *slot : *job;
		if (!str_same(str_of((*slot)->task.name), str_of((*job)->task.name)))
			*map_slot(arena, &alike, key) = *job;
	}
	return alike;
}

/* The last attempt has the job's key, as it is the one that other runs have too. */
static struct str
key_of_job(struct arena *arena, const struct pipeline_job *job, const struct map *alike)
{
	struct str key = key_of_name(arena, str_of(job->task.name));

	if (map_get(alike, key))
		key = str_of(job->task.name);
	return job->superseded ? str_of(arena_printf(arena, "%.*s (attempt %" PRIu32 ")",
	                                             STR_ARG(key), job->attempt))
	                       : key;
}

static void
write_job(struct draft *draft, struct pipeline_job *job, const struct map *alike)
{
	struct arena *arena = draft->parse->arena;
	struct span *span =
		write_task(draft, &job->task, key_of_job(arena, job, alike), job->source);

	span->wait = job->wait;
	span->attempts = job->superseded ? 1 : job->attempt;
	span->dropped = job->superseded && !msec_known(span->start);
	/* What a retry has replaced is no cause of the pipeline's failure. */
	if (job->superseded && span->outcome == STEP_FAILED)
		span->outcome = STEP_CANCELLED;
	VEC_EACH(step, &job->steps) {
		struct span *inner = write_task(draft, step, key_of_step(arena, str_of(step->name)),
		                                job->source);

		inner->parent = inner->scope = span;
	}
}

static int
compare_ends(const void *left, const void *right)
{
	const struct span *a = *(struct span *const *)left, *b = *(struct span *const *)right;

	return a->end != b->end ? COMPARE(a->end, b->end) : strcmp(a->key, b->key);
}

/* A wait lies between two steps, so that of the first job needs one before it. */
static struct span *
write_creation(struct draft *draft, const struct pipeline_job *job)
{
	struct pipeline_task task = {
		.start = draft->start, .end = draft->start, .outcome = STEP_OK};

	return write_task(draft, &task, str_of("Pipeline created"), job->task.span->source);
}

/* The lists name no dependencies, but a job joins the queue when the last that it needs ends. */
static void
link_jobs(const struct pipeline_run *pipeline)
{
	struct draft *draft = pipeline->draft;
	VEC(struct span *) ended = {0};
	struct span *creation = NULL;

	VEC_EACH(job, &pipeline->jobs) {
		if (msec_known((*job)->task.span->end))
			*VEC_PUSH(draft->parse->arena, &ended) = (*job)->task.span;
	}
	VEC_SORT(&ended, compare_ends);
	VEC_EACH(job, &pipeline->jobs) {
		struct span *span = (*job)->task.span;
		size_t low = 0, high = ended.count;

		if (!msec_known(span->wait) || !msec_known(span->start))
			continue;
		while (low < high) {
			size_t middle = (low + high) / 2;

			if (ended.items[middle]->end <=
			    span->start - span->wait + draft->resolution)
				low = middle + 1;
			else
				high = middle;
		}
		if (low == 0 && !creation)
			creation = write_creation(draft, *job);
		/* A job that ran after a failure is not its victim. */
		if (low == 0 || ended.items[low - 1]->outcome != STEP_FAILED)
			draft_add_edge(draft, span, low > 0 ? ended.items[low - 1] : creation);
	}
}

/* Its old times would stretch the run over the hours before somebody asked for the re-run. */
static void
leave_out_times(struct pipeline_job *job)
{
	job->task.start = job->task.end = job->wait = MSEC_UNKNOWN;
	job->task.outcome = job->task.outcome == STEP_OK ? STEP_SKIPPED : job->task.outcome;
	job->steps.count = 0;
	job->log = NULL;
}

void
pipeline_write(struct pipeline_run *pipeline)
{
	struct draft *draft = pipeline->draft;
	struct map alike = find_alike(draft->parse->arena, pipeline);
	size_t carried = 0;

	draft->dated = true;
	VEC_EACH(item, &pipeline->jobs) {
		struct pipeline_job *job = *item;

		if (job->carried)
			leave_out_times(job);
		carried += job->carried;
		draft->start = msec_min(draft->start, msec_min(job->created, job->task.start));
	}
	if (carried > 0)
		draft_warn(
			draft,
			"it is a partial re-run; jobs that were not run again have no times: %zu",
			carried);
	VEC_EACH(job, &pipeline->jobs)
		write_job(draft, *job, &alike);
	link_jobs(pipeline);
}
