/*
 * The lists of a pipeline's jobs, in any number of pages, files and arrays around them:
 *     {"total_count": 2, "jobs": [{"id": 7, "run_id": 1, "name": "deploy", "steps": [...], ...}]}
 *     {"jobs": [{"databaseId": 7, "name": "deploy", "startedAt": "...", ...}]}     gh run view
 *     [{"id": 7, "name": "deploy", "stage": "ship", "pipeline": {"id": 1}, ...}]   GitLab
 * Each pipeline is a run, and on GitHub each attempt at one.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "parsers/formats/pipeline/pipeline.h"
#include "parsers/input/fields.h"

/* The clocks that stamp a job's creation and its start differ by a little. */
#define CLOCK_SLACK (5 * SECOND)

enum {
	GITLAB_DEFAULT_PAGE = 20,
	GITLAB_LARGEST_PAGE = 100,
};

enum field {
	FIELD_ID,
	FIELD_NAME,
	FIELD_STATUS,
	FIELD_CONCLUSION,
	FIELD_REASON,
	FIELD_CREATED,
	FIELD_START,
	FIELD_END,
	FIELD_QUEUED,
	FIELD_STAGE,
	FIELD_MAY_FAIL,
	FIELD_RUNNER,
	FIELD_URL,
	FIELD_PIPELINE,
	FIELD_ATTEMPT,
	FIELD_PIPELINE_STATUS,
	FIELD_TITLE,
	FIELD_COMMIT,
	FIELD_STEP, /* so that the steps are not passed over */
};

static const struct field_place places[] = {
	{FIELD_ID, {"id"}},
	{FIELD_ID, {"databaseId"}},
	{FIELD_NAME, {"name"}},
	{FIELD_STATUS, {"status"}},
	{FIELD_CONCLUSION, {"conclusion"}},
	{FIELD_REASON, {"failure_reason"}},
	{FIELD_CREATED, {"created_at"}},
	{FIELD_START, {"started_at"}},
	{FIELD_START, {"startedAt"}},
	{FIELD_END, {"completed_at"}},
	{FIELD_END, {"completedAt"}},
	{FIELD_END, {"finished_at"}},
	{FIELD_QUEUED, {"queued_duration"}},
	{FIELD_STAGE, {"stage"}},
	{FIELD_MAY_FAIL, {"allow_failure"}},
	{FIELD_RUNNER, {"runner_name"}},
	{FIELD_URL, {"url"}},
	{FIELD_PIPELINE, {"run_id"}},
	{FIELD_PIPELINE, {"pipeline", "id"}},
	{FIELD_ATTEMPT, {"run_attempt"}},
	{FIELD_PIPELINE_STATUS, {"pipeline", "status"}},
	{FIELD_TITLE, {"workflow_name"}},
	{FIELD_COMMIT, {"head_sha"}},
	{FIELD_COMMIT, {"pipeline", "sha"}},
	{FIELD_STEP, {"steps", "", "name"}},
};

/* A page looks like a job until its "jobs" begin. */
static bool
is_job(const struct node *map)
{
	for (size_t i = 0; i < map->depth; i++) {
		if (map->path[i].len > 0 && !str_is(map->path[i], "jobs"))
			return false;
	}
	return true;
}

static bool
is_step(const struct node *map)
{
	return map->depth >= 2 && str_is(map->path[map->depth - 2], "steps");
}

static const struct field_table job_table = {places, COUNT_OF(places), is_job,
                                             .most_bytes = KEY_MAX_BYTES};
static const struct field_table step_table = {places, COUNT_OF(places), is_step,
                                              .most_bytes = KEY_MAX_BYTES};

/* What all attempts at a pipeline share. */
struct tally_of_jobs {
	int64_t promised; /* by total_count */
	int64_t listed;
};

struct listing {
	struct pipeline_run pipeline;
	struct tally_of_jobs *tally;
	const char *status; /* GitLab's, of the whole pipeline; or NULL */
	const char *title;
	const char *commit;
	msec began;
	size_t order;
	bool gitlab;
	bool unreadable; /* a job or a time in it was */
};

struct reader {
	struct fields job, step;
	pipeline_tasks steps; /* of the job that is being read */
	VEC(struct listing *) listings;
	struct map by_attempt, tallies, jobs_by_id;
	struct listing *on_page; /* that of the page's latest job */
	int64_t page_total;
	size_t page_depth;
	bool unreadable; /* since the latest job */
};

static int64_t
number_in(struct str text)
{
	int64_t number;

	return str_take_number(&text, &number) ? number : 0;
}

/* A small number may have an exponent. */
static msec
seconds_in(struct arena *arena, struct str text)
{
	char *end;
	double time = strtod(arena_str(arena, text), &end) * SECOND;

	return text.len > 0 && !*end && time >= 0 && time <= MSEC_LONGEST ? llround(time)
	                                                                  : MSEC_UNKNOWN;
}

/* gh writes the year 1 for a time that is not known. */
static msec
time_in(struct reader *reader, struct str text)
{
	struct stamp stamp = stamp_parse(text);

	if (text.len == 0 || str_starts(text, "0001-"))
		return MSEC_UNKNOWN;
	reader->unreadable |= stamp.kind != STAMP_DATED;
	return stamp.kind == STAMP_DATED ? stamp.at : MSEC_UNKNOWN;
}

static enum step_outcome
outcome_of(struct str word)
{
	static const struct {
		const char *word;
		enum step_outcome outcome;
	} words[] = {
		{"success", STEP_OK},          {"neutral", STEP_OK},
		{"failure", STEP_FAILED},      {"failed", STEP_FAILED},
		{"timed_out", STEP_FAILED},    {"startup_failure", STEP_FAILED},
		{"cancelled", STEP_CANCELLED}, {"canceled", STEP_CANCELLED},
		{"stale", STEP_CANCELLED},     {"skipped", STEP_SKIPPED},
		{"manual", STEP_SKIPPED},      {"created", STEP_SKIPPED},
	};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (str_is_nocase(word, words[i].word))
			return words[i].outcome;
	}
	return STEP_UNFINISHED;
}

static struct pipeline_task
read_task(struct parse *parse, struct reader *reader, const struct fields *fields)
{
	const struct str *of = fields->of;
	struct str word = of[FIELD_CONCLUSION].len ? of[FIELD_CONCLUSION] : of[FIELD_STATUS];
	struct pipeline_task task = {.name = arena_str(parse->arena, of[FIELD_NAME]),
	                             .start = time_in(reader, of[FIELD_START]),
	                             .end = time_in(reader, of[FIELD_END]),
	                             .outcome = outcome_of(word),
	                             .line = fields->line};

	/* GitHub gives a start to what has only been queued or skipped. */
	if (task.outcome == STEP_SKIPPED || str_is(word, "queued") || str_is(word, "waiting") ||
	    str_is(word, "pending"))
		task.start = task.end = MSEC_UNKNOWN;
	if (task.outcome == STEP_FAILED && of[FIELD_REASON].len > 0)
		task.error = arena_str(parse->arena, of[FIELD_REASON]);
	else if (str_is(word, "timed_out"))
		task.error = "timed out";
	return task;
}

static void
add_step(struct parse *parse, struct reader *reader)
{
	struct pipeline_task step = read_task(parse, reader, &reader->step);

	if (step.outcome == STEP_UNFINISHED && !msec_known(step.start))
		step.outcome = STEP_SKIPPED;
	*VEC_PUSH(parse->arena, &reader->steps) = step;
	if (reader->steps.count > RUN_MAX_STEPS)
		parse_fail(parse, ERR_LIMIT, "a job has more than %d steps", RUN_MAX_STEPS);
}

static void *
entry_in(struct arena *arena, struct map *map, const char *key, size_t size)
{
	void **slot = map_slot_borrowed(arena, map, str_of(key));

	return *slot = *slot ? *slot : arena_alloc(arena, 1, size);
}

/* gh names a job's run only in its address. */
static int64_t
pipeline_number(const struct str *of)
{
	struct str url = of[FIELD_URL], before;

	return of[FIELD_PIPELINE].len == 0 && str_take_until(&url, "/actions/runs/", &before)
	               ? number_in(url)
	               : number_in(of[FIELD_PIPELINE]);
}

static struct listing *
listing_of_job(struct parse *parse, struct reader *reader)
{
	struct arena *arena = parse->arena;
	const struct str *of = reader->job.of;
	const char *number = arena_printf(arena, "%" PRId64, pipeline_number(of));
	struct listing *listing =
		entry_in(arena, &reader->by_attempt,
	                 arena_printf(arena, "%s/%" PRId64, number, number_in(of[FIELD_ATTEMPT])),
	                 sizeof(*listing));

	if (!listing->tally) {
		*listing = (struct listing){
			.tally = entry_in(arena, &reader->tallies, number, sizeof(*listing->tally)),
			.title = of[FIELD_TITLE].len ? arena_str(arena, of[FIELD_TITLE]) : NULL,
			.commit = of[FIELD_COMMIT].len ? arena_str(arena, of[FIELD_COMMIT]) : NULL,
			.began = MSEC_UNKNOWN,
			.order = reader->listings.count,
			.gitlab = of[FIELD_STAGE].len > 0};
		*VEC_PUSH(arena, &reader->listings) = listing;
	}
	if (of[FIELD_PIPELINE_STATUS].len > 0)
		listing->status = arena_str(arena, of[FIELD_PIPELINE_STATUS]);
	return listing;
}

/* Pages overlap when jobs are added while they are fetched. The later word on a job counts. */
static struct pipeline_job *
place_of_job(struct parse *parse, struct reader *reader, struct listing *listing, int64_t id)
{
	struct arena *arena = parse->arena;
	struct pipeline_job *job =
		id ? entry_in(arena, &reader->jobs_by_id,
	                      arena_printf(arena, "%zu/%" PRId64, listing->order, id), sizeof(*job))
		   : ARENA_NEW(arena, struct pipeline_job);

	if (!job->task.name) {
		*VEC_PUSH(arena, &listing->pipeline.jobs) = job;
		listing->tally->listed++;
	}
	if (listing->pipeline.jobs.count > RUN_MAX_STEPS)
		parse_fail(parse, ERR_LIMIT, "a pipeline has more than %d jobs", RUN_MAX_STEPS);
	return job;
}

/* GitLab creates all jobs at once, and GitHub each when those that it needs have ended. */
static void
settle_wait(struct pipeline_job *job, const struct listing *listing, msec queued)
{
	struct pipeline_task *task = &job->task;
	msec since_creation = msec_sub(task->start, job->created);

	job->wait = MSEC_UNKNOWN;
	if (listing->gitlab) {
		if (msec_known(task->start) && msec_known(queued))
			job->wait = msec_max(msec_min(queued, since_creation), 0);
	} else if (task->outcome == STEP_CANCELLED && job->steps.count == 0 && !job->has_runner) {
		task->start = MSEC_UNKNOWN;
	} else if (msec_known(since_creation)) {
		job->carried = since_creation < -CLOCK_SLACK;
		job->wait = MAX(since_creation, 0);
	}
}

static void
add_job(struct parse *parse, struct reader *reader)
{
	const struct str *of = reader->job.of;
	struct pipeline_job job = {.task = read_task(parse, reader, &reader->job),
	                           .steps = reader->steps,
	                           .id = number_in(of[FIELD_ID]),
	                           .created = time_in(reader, of[FIELD_CREATED]),
	                           .source = parse->source,
	                           .attempt = 1,
	                           .may_fail = str_is(of[FIELD_MAY_FAIL], "true"),
	                           .has_runner = of[FIELD_RUNNER].len > 0};
	struct listing *listing;

	/* Such as the API's refusal of a page. */
	if (of[FIELD_NAME].len == 0 || (!of[FIELD_STATUS].len && !of[FIELD_CONCLUSION].len)) {
		reader->unreadable = true;
		return;
	}
	reader->on_page = listing = listing_of_job(parse, reader);
	settle_wait(&job, listing, seconds_in(parse->arena, of[FIELD_QUEUED]));
	*place_of_job(parse, reader, listing, job.id) = job;
	listing->began =
		msec_min(listing->began, msec_known(job.created) ? job.created : job.task.start);
	listing->unreadable |=
		reader->unreadable || (job.task.outcome == STEP_OK && !msec_known(job.task.end));
	reader->unreadable = false;
}

static void
follow_page(struct reader *reader, const struct node *node)
{
	if (node->kind == NODE_SCALAR && str_is(node->key, "total_count")) {
		reader->page_total = number_in(node->value);
	} else if (node->kind == NODE_BEGIN_LIST && str_is(node->key, "jobs")) {
		reader->job.open = false;
		reader->on_page = NULL;
		reader->page_depth = node->depth;
	} else if (node->kind == NODE_END_MAP && node->depth + 1 == reader->page_depth) {
		if (reader->on_page)
			reader->on_page->tally->promised =
				MAX(reader->on_page->tally->promised, reader->page_total);
		reader->page_total = 0;
	}
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	struct reader *reader = state;

	follow_page(reader, node);
	if (node->kind == NODE_BEGIN_MAP && is_job(node))
		reader->steps = (pipeline_tasks){0};
	if (fields_read(parse->arena, &reader->step, &step_table, node))
		add_step(parse, reader);
	if (fields_read(parse->arena, &reader->job, &job_table, node))
		add_job(parse, reader);
}

static int
compare_ids(const void *left, const void *right)
{
	const struct pipeline_job *a = *(struct pipeline_job *const *)left;
	const struct pipeline_job *b = *(struct pipeline_job *const *)right;

	return a->id != b->id ? COMPARE(a->id, b->id) : strcmp(a->task.name, b->task.name);
}

/* On GitLab, a retry is a job of the same name with a higher id. */
static void
number_attempts(struct arena *arena, const struct pipeline_run *pipeline)
{
	struct map latest = {0};

	VEC_EACH(job, &pipeline->jobs) {
		void **slot = map_slot_borrowed(arena, &latest, str_of((*job)->task.name));
		struct pipeline_job *before = *slot;

		if (before) {
			before->superseded = true;
			(*job)->attempt = before->attempt + msec_known(before->task.start);
		}
		*slot = *job;
	}
}

/* GitHub lists the checks that other apps attach to a run among its jobs. */
static void
drop_checks(struct pipeline_run *pipeline)
{
	bool any_runner = false;
	size_t kept = 0;

	VEC_EACH(job, &pipeline->jobs)
		any_runner |= (*job)->has_runner;
	VEC_EACH(item, &pipeline->jobs) {
		struct pipeline_job *job = *item;

		if (job->steps.count > 0 || job->has_runner || job->task.outcome != STEP_OK ||
		    (!any_runner && job->task.start != job->task.end))
			pipeline->jobs.items[kept++] = job;
	}
	pipeline->jobs.count = kept;
}

static enum step_outcome
outcome_of_listing(const struct listing *listing)
{
	bool seen[STEP_OUTCOME_COUNT] = {0};

	VEC_EACH(item, &listing->pipeline.jobs) {
		const struct pipeline_job *job = *item;

		if (!job->superseded)
			seen[job->may_fail && job->task.outcome == STEP_FAILED
			             ? STEP_OK
			             : job->task.outcome] = true;
	}
	if (seen[STEP_UNFINISHED])
		return STEP_UNFINISHED;
	if (listing->status)
		return outcome_of(str_of(listing->status));
	if (seen[STEP_FAILED] || seen[STEP_CANCELLED])
		return seen[STEP_FAILED] ? STEP_FAILED : STEP_CANCELLED;
	return seen[STEP_OK] ? STEP_OK : STEP_SKIPPED;
}

static void
settle_outcome(const struct listing *listing)
{
	struct draft *draft = listing->pipeline.draft;
	const struct tally_of_jobs *tally = listing->tally;
	enum step_outcome outcome = outcome_of_listing(listing);

	if (tally->listed < tally->promised)
		draft_warn(draft,
		           "it lists %" PRId64 " of %" PRId64 " jobs; fetch all pages, with "
		           "`gh api --paginate`",
		           tally->listed, tally->promised);
	else if (listing->unreadable)
		draft_warn(draft, "a job's name, status or times cannot be read; save the list as "
		                  "the API gives it");
	else if (outcome == STEP_SKIPPED)
		draft_warn(draft, "its jobs were skipped, or wait to be started");
	else if (draft->parse->damaged || outcome == STEP_UNFINISHED)
		return;
	else if (outcome == STEP_OK)
		draft->outcome = RUN_OK;
	else
		draft_fail(draft, str_of(outcome == STEP_CANCELLED ? "it was cancelled" : ""));
	if (listing->gitlab &&
	    (tally->listed == GITLAB_DEFAULT_PAGE || tally->listed == GITLAB_LARGEST_PAGE))
		draft_warn(draft,
		           "its %" PRId64 " jobs are just one page, so there may be more; fetch "
		           "all, with `glab api --paginate`",
		           tally->listed);
}

static int
compare_listings(const void *left, const void *right)
{
	const struct listing *a = *(struct listing *const *)left;
	const struct listing *b = *(struct listing *const *)right;

	return a->began != b->began ? COMPARE(a->began, b->began) : COMPARE(a->order, b->order);
}

static struct pipeline_run *
close_listing(struct parse *parse, struct listing *listing)
{
	struct pipeline_run *pipeline = &listing->pipeline;

	pipeline->draft = parse_begin_run(parse);
	pipeline->draft->title = listing->title;
	pipeline->draft->commit = listing->commit;
	pipeline->draft->resolution = listing->gitlab ? 1 : SECOND;
	VEC_SORT(&pipeline->jobs, compare_ids);
	if (listing->gitlab)
		number_attempts(parse->arena, pipeline);
	else
		drop_checks(pipeline);
	settle_outcome(listing);
	return pipeline;
}

static void
finish(struct parse *parse, void *state)
{
	struct reader *reader = state;
	pipeline_list pipelines = {0};

	if (reader->listings.count > 0)
		reader->listings.items[reader->listings.count - 1]->unreadable |=
			reader->unreadable;
	VEC_SORT(&reader->listings, compare_listings);
	VEC_EACH(listing, &reader->listings)
		*VEC_PUSH(parse->arena, &pipelines) = close_listing(parse, *listing);
	if (parse->sources.count == 0)
		*VEC_PUSH(parse->arena, &pipelines) = logs_make_pipeline(parse);
	else
		logs_match(parse, &pipelines);
	VEC_EACH(pipeline, &pipelines) {
		pipeline_write(*pipeline);
		logs_nest(*pipeline);
	}
}

static bool
is_json(struct str text)
{
	return str_starts(text, "\"") || str_starts(text, "{") || str_starts(text, "[");
}

static int
bid_github(const struct line *line)
{
	static const char *const members[] = {
		"\"conclusion\":", "\"run_url\":", "\"databaseId\":", "\"jobs\":"};
	struct str text = line->text;

	if (!is_json(text))
		return BID_NONE;
	if (str_has(text, "\"conclusion\":")
	            ? str_has(text, "\"steps\":") || str_has(text, "\"jobs\":")
	            : str_starts(text, "{\"total_count\":0,\"jobs\":"))
		return BID_SURE;
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		if (str_starts(text, members[i]))
			return BID_LIKELY;
	}
	return BID_NONE;
}

static int
bid_gitlab(const struct line *line)
{
	struct str text = line->text;

	return is_json(text) && str_has(text, "\"allow_failure\":") ? BID_SURE : BID_NONE;
}

static const struct form github_jobs_form = {
	.name = "github",
	.summary = "the jobs of a GitHub Actions run as JSON, their logs, or both",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct reader),
	.shared_state = "jobs",
	.bid = bid_github,
	.node = read_node,
	.finish = finish,
};

static const struct form gitlab_jobs_form = {
	.name = "gitlab",
	.summary = "the jobs of a GitLab pipeline as JSON, with or without their logs",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct reader),
	.shared_state = "jobs",
	.bid = bid_gitlab,
	.node = read_node,
	.finish = finish,
};

static const struct form *const forms[] = {&github_jobs_form, &gitlab_jobs_form, NULL};

/* A list that a script or a job prints is not its work. */
const struct format pipeline_format = {.name = "pipeline",
                                       .key_version = 1,
                                       .forms = forms,
                                       .spans_files = true,
                                       .last_resort = true};
