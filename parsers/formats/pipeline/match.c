/* Finds the job that wrote each log: by its name, its id or its times. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "parsers/download.h"
#include "parsers/formats/pipeline/pipeline.h"

/* How far a runner's clock may be from the server's. */
#define CLOCK_SLACK MINUTE
/* How near both ends must be where nothing else says whose a log is. */
#define CLOSE_FIT (10 * SECOND)

enum {
	/* Of the jobs that share a name or a start; this keeps the work linear. */
	MOST_CANDIDATES = 256,
	/* Shorter numbers in a path, such as a download's own, are ids only as a whole name. */
	SHORTEST_ID = 1000,
};

typedef VEC(struct pipeline_job *) job_list;

struct matcher {
	struct arena *arena;
	struct map index; /* a clue -> its job_list */
	const struct neighbour *log;
	struct log_extent extent;
	const struct pipeline_job *misfit; /* the log has its id or name, but not its times */
};

struct log_extent
log_extent_of(const struct run *run)
{
	const struct step *first = run->steps.count > 0 ? run->steps.items : NULL;
	msec queued = first && str_is(str_of(first->key), QUEUE_STEP) ? step_end(first) : 0;

	return (struct log_extent){msec_add(run->started_at, msec_max(queued, 0)),
	                           msec_add(run->started_at, run->duration)};
}

/* A file's name has lost the job's slashes and colons, and perhaps its blanks and capitals. */
static const char *
name_clue(struct arena *arena, struct str name)
{
	char *clue = ARENA_ARRAY(arena, char, name.len + 1), *next = clue;

	for (size_t i = 0; i < name.len; i++) {
		unsigned char c = (unsigned char)name.data[i];

		if (isalnum(c) || !isascii(c))
			*next++ = (char)tolower(c);
	}
	return clue;
}

static const char *
number_clue(struct arena *arena, char kind, int64_t number)
{
	return arena_printf(arena, "%c%" PRId64, kind, number);
}

static void
index_job(struct matcher *matcher, const char *clue, struct pipeline_job *job)
{
	void **slot = map_slot_borrowed(matcher->arena, &matcher->index, str_of(clue));
	job_list *jobs = *slot = *slot ? *slot : ARENA_NEW(matcher->arena, job_list);

	if (jobs->count < MOST_CANDIDATES)
		*VEC_PUSH(matcher->arena, jobs) = job;
}

static bool
lies_within(struct log_extent extent, const struct pipeline_task *task)
{
	return !msec_known(extent.start) ||
	       (extent.start >= task->start - CLOCK_SLACK &&
	        (!msec_known(task->end) ||
	         msec_max(extent.start, extent.end) <= task->end + CLOCK_SLACK));
}

static msec
distance(struct log_extent extent, const struct pipeline_task *task)
{
	msec early = msec_sub(extent.start, task->start), late = msec_sub(extent.end, task->end);

	return MAX(msec_known(early) ? llabs(early) : 0, msec_known(late) ? llabs(late) : 0);
}

/* Of several attempts, the nearest in time, or else the last. */
static struct pipeline_job *
find_by_clue(struct matcher *matcher, const char *clue)
{
	const job_list *jobs = clue[0] ? map_get(&matcher->index, str_of(clue)) : NULL;
	struct pipeline_job *best = NULL;

	for (size_t i = 0; jobs && i < jobs->count; i++) {
		struct pipeline_job *job = jobs->items[i];

		if (!lies_within(matcher->extent, &job->task))
			matcher->misfit = job;
		else if (!best || distance(matcher->extent, &job->task) <=
		                          distance(matcher->extent, &best->task))
			best = job;
	}
	return best;
}

static struct pipeline_job *
find_by_id(struct matcher *matcher, struct str name)
{
	struct pipeline_job *job = NULL;
	int64_t id;

	for (struct str rest = name; !job && rest.len > 0; rest = str_skip(rest, 1)) {
		bool first = rest.len == name.len;

		if (str_take_number(&rest, &id) &&
		    (id >= SHORTEST_ID || rest.len == 0 || (first && str_starts(rest, "."))))
			job = find_by_clue(matcher, number_clue(matcher->arena, '#', id));
	}
	return job;
}

/* "deploy.log.gz" may be the log of "deploy", and "test (3.12).log" that of "test (3.12)". */
static struct pipeline_job *
find_by_name(struct matcher *matcher, struct str name)
{
	struct pipeline_job *job = NULL;
	struct str extension;

	do
		job = find_by_clue(matcher, name_clue(matcher->arena, name));
	while (!job && str_take_last(&name, ".", &extension) && extension.len > 0 &&
	       !is_digit(extension.data[0]));
	return job;
}

/* Only a job's whole log has the job's times, and only if no other job has them too. */
static struct pipeline_job *
find_by_times(struct matcher *matcher)
{
	struct pipeline_job *found = NULL;
	size_t fitting = 0;

	if (!matcher->log->format->hosts || !msec_known(matcher->extent.end))
		return NULL;
	for (int64_t near = -1; near <= 1; near++) {
		const char *clue =
			number_clue(matcher->arena, '@', matcher->extent.start / CLOSE_FIT + near);
		const job_list *jobs = map_get(&matcher->index, str_of(clue));

		for (size_t i = 0; jobs && i < jobs->count; i++) {
			if (distance(matcher->extent, &jobs->items[i]->task) <= CLOSE_FIT) {
				found = jobs->items[i];
				fitting++;
			}
		}
	}
	return fitting == 1 ? found : NULL;
}

static struct pipeline_job *
find_job(struct matcher *matcher)
{
	const struct neighbour *log = matcher->log;
	struct str path = str_of(log->file), file = path, folder = {0}, stem, extension;
	struct pipeline_job *job;

	if (str_take_last(&path, "/", &file) && !str_take_last(&path, "/", &folder))
		folder = path;
	stem = file;
	str_take_last(&stem, ".", &extension);
	download_take_number(&file);
	if ((log->format->hosts &&
	     (job = find_by_clue(matcher, name_clue(matcher->arena, str_of(log->run->title))))) ||
	    (job = find_by_name(matcher, file)) || (job = find_by_id(matcher, stem)) ||
	    (!matcher->misfit && (job = find_by_times(matcher))) ||
	    (job = find_by_id(matcher, folder)))
		return job;
	return find_by_clue(matcher, name_clue(matcher->arena, folder));
}

static void
match_log(struct parse *parse, struct matcher *matcher, struct neighbour *log)
{
	struct pipeline_job *job;

	matcher->log = log;
	matcher->extent = log_extent_of(log->run);
	matcher->misfit = NULL;
	job = find_job(matcher);
	if (job && !job->log) {
		job->log = log;
		log->taken = true;
	} else if (!job && matcher->misfit) {
		parse_warn(parse, "'%s' was not written while the job '%s' ran, and is left out",
		           log->file, matcher->misfit->task.name);
	}
}

void
logs_match(struct parse *parse, const pipeline_list *pipelines)
{
	struct arena *arena = parse->arena;
	struct matcher matcher = {arena};

	VEC_EACH(pipeline, pipelines) {
		VEC_EACH(item, &(*pipeline)->jobs) {
			struct pipeline_job *job = *item;

			if (!msec_known(job->task.start))
				continue;
			index_job(&matcher, name_clue(arena, str_of(job->task.name)), job);
			index_job(&matcher, number_clue(arena, '#', job->id), job);
			index_job(&matcher, number_clue(arena, '@', job->task.start / CLOSE_FIT),
			          job);
		}
	}
	/* A job has one log, and its own goes before one that a tool saved. */
	VEC_EACH(log, &parse->neighbours) {
		if (log->format->hosts)
			match_log(parse, &matcher, log);
	}
	VEC_EACH(log, &parse->neighbours) {
		if (!log->format->hosts)
			match_log(parse, &matcher, log);
	}
}

static struct pipeline_job *
job_of_log(struct arena *arena, struct neighbour *log)
{
	static const enum step_outcome outcomes[] = {
		[RUN_OK] = STEP_OK, [RUN_FAILED] = STEP_FAILED, [RUN_INCOMPLETE] = STEP_UNFINISHED};
	const struct run *run = log->run;
	struct log_extent extent = log_extent_of(run);
	struct pipeline_job *job = ARENA_NEW(arena, struct pipeline_job);

	*job = (struct pipeline_job){
		.task = {.name = run->title ? run->title
	                                    : arena_str(arena, download_job_name(log->file)),
	                 .start = extent.start,
	                 .end = extent.end,
	                 .outcome = outcomes[run->outcome]},
		.created = run->started_at,
		.wait = extent.start > run->started_at ? extent.start - run->started_at
	                                               : MSEC_UNKNOWN,
		.attempt = 1,
		.log = log};
	log->taken = true;
	return job;
}

struct pipeline_run *
logs_make_pipeline(struct parse *parse)
{
	struct pipeline_run *pipeline = ARENA_NEW(parse->arena, struct pipeline_run);
	struct draft *draft = pipeline->draft = parse_begin_run(parse);

	draft->outcome = RUN_OK;
	VEC_EACH(log, &parse->neighbours) {
		*VEC_PUSH(parse->arena, &pipeline->jobs) = job_of_log(parse->arena, log);
		draft->resolution = msec_max(draft->resolution, msec_max(log->run->resolution, 1));
		if (log->run->outcome != RUN_OK && draft->outcome != RUN_FAILED)
			draft->outcome = log->run->outcome;
	}
	return pipeline;
}
