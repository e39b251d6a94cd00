/*
 * Jenkins pipelines. With the Timestamper plugin, output has times but these markers may not:
 *     [Pipeline] stage
 *     [Pipeline] { (Deploy)
 *     [2025-04-01T16:37:40.672Z] + make deploy
 *     [Pipeline] }
 *     Finished: SUCCESS
 * A command is echoed as it starts, so an unstamped marker takes the next time in the log.
 */
#include "parsers/formats/ci/ci.h"
#include "parsers/nest/key.h"

#define MARKER "[Pipeline] "

struct pipeline {
	int64_t braces;
	int64_t stage_braces[RUN_MAX_DEPTH + 2]; /* by depth: the count outside that stage */
	int64_t parallels;                       /* open `parallel` blocks */
	bool has_parallel;
	bool times_of_day; /* lines begin as a browser shows them */
	bool silent;       /* the last output was the echo of a command */
	bool failure_passed;
	VEC(struct span *) ended; /* stages that wait for the next time */
	struct span *question;    /* an `input` that waits for its answer */
	struct job_step *suspect;
	const char *error;
};

struct jenkins {
	struct job_log job;
	struct pipeline pipeline;
};

static int
bid(const struct line *line)
{
	return str_starts(line->indented, MARKER "{ (") ? BID_SURE : BID_NONE;
}

/* A tool's own timestamps are not the job's clock. */
static struct stamp
stamp_of(struct pipeline *pipeline, const struct line *line)
{
	struct str whole = line->whole;

	if (line->outer.kind == STAMP_DATED)
		return whole.len >= 26 && whole.data[0] == '[' &&
		                       str_starts(str_skip(whole, 24), "Z]")
		               ? line->outer
		               : NO_STAMP;
	if (line->outer.kind != STAMP_TIME_OF_DAY)
		return NO_STAMP;
	pipeline->times_of_day |= str_starts(line->text, "+ ") || str_starts(line->text, MARKER);
	return pipeline->times_of_day ? line->outer : NO_STAMP;
}

static void
tick(struct jenkins *jenkins, struct stamp stamp)
{
	struct job_log *job = &jenkins->job;

	if (stamp.kind == STAMP_NONE ||
	    (msec_known(job->now) && job->draft->dated != (stamp.kind == STAMP_DATED)))
		return;
	job_tick(job, stamp);
	VEC_EACH(span, &jenkins->pipeline.ended) {
		(*span)->end = job->now;
		(*span)->lower_bound = false;
	}
	jenkins->pipeline.ended.count = 0;
	for (struct job_step *step = job->open; step && !msec_known(step->span->start);
	     step = step->parent)
		step->span->start = job->now;
}

static void
open_block(struct jenkins *jenkins, struct str name, const struct line *line, bool stamped)
{
	struct pipeline *pipeline = &jenkins->pipeline;
	struct job_log *job = &jenkins->job;

	if (pipeline->parallels == 0 && str_take(&name, " (") && str_take_suffix(&name, ")")) {
		struct job_step *step = job_open(job, key_of_name(job->parse->arena, name), line);

		if (!stamped)
			step->span->start = MSEC_UNKNOWN;
		pipeline->stage_braces[job->depth] = pipeline->braces;
	}
	pipeline->braces++;
}

static void
close_block(struct jenkins *jenkins, bool stamped)
{
	struct pipeline *pipeline = &jenkins->pipeline;
	struct job_log *job = &jenkins->job;
	struct job_step *step = job->open;

	if (--pipeline->braces != pipeline->stage_braces[job->depth] || !step)
		return;
	job_close(job);
	if (!msec_known(step->span->start) || step->span->outcome == STEP_SKIPPED) {
		step->span->start = step->span->end = MSEC_UNKNOWN;
	} else if (!stamped) {
		step->span->lower_bound = pipeline->silent;
		*VEC_PUSH(job->parse->arena, &pipeline->ended) = step->span;
	}
	if (step->span->outcome != STEP_SKIPPED && !pipeline->failure_passed &&
	    !str_is(str_of(step->span->key), "Declarative: Post Actions") &&
	    !(pipeline->suspect && pipeline->suspect->span->line > step->span->line))
		pipeline->suspect = step;
}

static void
read_marker(struct jenkins *jenkins, struct str text, const struct line *line, bool stamped)
{
	struct pipeline *pipeline = &jenkins->pipeline;

	if (str_take(&text, "{")) {
		open_block(jenkins, text, line, stamped);
	} else if (str_is(text, "}")) {
		close_block(jenkins, stamped);
	} else if (str_is(text, "parallel")) {
		pipeline->parallels++;
		pipeline->has_parallel = true;
	} else if (str_is(text, "// parallel") && pipeline->parallels > 0) {
		pipeline->parallels--;
	} else if (str_is(text, "// timestamps")) {
		pipeline->ended.count = 0;
	}
}

static void
warn_of_gaps(struct jenkins *jenkins)
{
	struct job_log *job = &jenkins->job;
	size_t untimed = 0;

	VEC_EACH(step, &job->steps)
		untimed +=
			!msec_known((*step)->span->start) && (*step)->span->outcome != STEP_SKIPPED;
	if (untimed > 0 && msec_known(job->now))
		draft_warn(job->draft,
		           "stages with no timestamped line: %zu; they have no times, and the wall "
		           "time covers only the timestamped part",
		           untimed);
	if (jenkins->pipeline.has_parallel)
		draft_warn(job->draft, "the log does not say which parallel branch wrote a line or "
		                       "ended, so branches count as the stage around them");
}

/* The log names no failed stage. */
static void
blame_stage(struct jenkins *jenkins, struct str result)
{
	struct job_log *job = &jenkins->job;
	struct job_step *stage = jenkins->pipeline.suspect;
	const char *error = jenkins->pipeline.error;

	for (size_t i = job->steps.count; i-- > 0;) {
		if (job->steps.items[i]->findings.failed_step) {
			job_fail(job, job->steps.items[i], str_of(error));
			return;
		}
	}
	if (stage && !jenkins->pipeline.failure_passed)
		draft_warn(job->draft,
		           "the log names no failed stage; the last that ran is blamed");
	job_fail(job, stage, error ? str_of(error) : result);
}

static bool
is_last_line(struct str text)
{
	static const char *const results[] = {"SUCCESS", "UNSTABLE", "FAILURE", "ABORTED",
	                                      "NOT_BUILT"};

	return str_take(&text, "Finished: ") && str_index(text, results, COUNT_OF(results)) >= 0;
}

static void
end_build(struct jenkins *jenkins, struct str result)
{
	struct job_log *job = &jenkins->job;

	job_close_all(job);
	if (str_ends(result, "UNSTABLE"))
		draft_warn(job->draft, "the build is unstable");
	else if (!str_ends(result, "SUCCESS"))
		blame_stage(jenkins, result);
	warn_of_gaps(jenkins);
	job_end(job);
	jenkins->pipeline = (struct pipeline){0};
}

/* An `input` offers its choices in one line, and the next says who answered. */
static void
read_input(struct jenkins *jenkins, const struct line *line)
{
	struct span **question = &jenkins->pipeline.question;
	struct job_log *job = &jenkins->job;

	if (*question) {
		(*question)->end = job->now;
		(*question)->outcome = STEP_OK;
		*question = NULL;
	} else if (msec_known(job->now) &&
	           (str_ends(line->text, " or Abort") || str_is(line->text, "Input requested"))) {
		*question = draft_add_span(job->draft, str_of("input"), line->number);
		(*question)->parent = job->open ? job->open->span : NULL;
		(*question)->start = job->now;
		(*question)->manual = (*question)->once_unnamed = true;
	}
}

static void
read_output(struct jenkins *jenkins, const struct line *line)
{
	struct pipeline *pipeline = &jenkins->pipeline;
	struct job_log *job = &jenkins->job;
	struct str text = line->indented;

	job_output(job, line);
	read_input(jenkins, line);
	pipeline->silent = str_starts(text, "+ ") || str_starts(text, "Sleeping for ");
	if (str_starts(text, "Stage \"") && str_has(text, "\" skipped due to ")) {
		pipeline->failure_passed |= str_has(text, "earlier failure");
		if (job->open && pipeline->parallels == 0)
			job->open->span->outcome = STEP_SKIPPED;
	} else if (!job->open && !pipeline->error && pipeline->braces == 0 &&
	           job->steps.count > 0 && str_take(&text, "ERROR: ")) {
		pipeline->error = draft_excerpt(job->draft, text);
	}
}

static void
finish(struct parse *parse, void *state)
{
	struct jenkins *jenkins = state;

	if (jenkins->job.draft)
		warn_of_gaps(jenkins);
	job_finish(parse, &jenkins->job);
	jenkins->pipeline = (struct pipeline){0};
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct jenkins *jenkins = state;
	struct str text = line->indented;
	bool is_marker = str_take(&text, MARKER);
	struct stamp stamp;

	if (is_marker && str_is(text, "Start of Pipeline"))
		finish(parse, jenkins);
	if (is_marker)
		job_draft(&jenkins->job);
	if (!jenkins->job.draft)
		return;
	stamp = stamp_of(&jenkins->pipeline, line);
	tick(jenkins, stamp);
	if (is_marker)
		read_marker(jenkins, text, line, stamp.kind != STAMP_NONE);
	else if (jenkins->pipeline.braces <= 0 && is_last_line(text))
		end_build(jenkins, text);
	else
		read_output(jenkins, line);
}

const struct form jenkins_form = {
	.name = "jenkins",
	.summary = "a Jenkins pipeline, with the tools that it runs",
	.state_size = sizeof(struct jenkins),
	.bid = bid,
	.begin_file = job_begin_file,
	.line = read_line,
	.finish = finish,
};
