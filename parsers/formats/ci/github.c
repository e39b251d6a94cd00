/*
 * GitHub Actions. Every line has a timestamp, and a step lasts until the next one begins:
 *     Current runner version: '2.331.0'
 *     ##[group]Run make deploy       the script and its settings follow, up to ##[endgroup]
 *     ##[error]Process completed with exit code 2.
 *     Post job cleanup.
 *     Cleaning up orphan processes
 */
#include "parsers/download.h"
#include "parsers/formats/ci/ci.h"
#include "parsers/nest/key.h"

#define STEP_MARKER "##[group]Run"
#define FIRST_LINE "Current runner version: '"

struct github {
	struct job_log job;
	bool whole_job; /* and not the log of one step */
	bool in_header;
	bool is_script;
	bool named; /* by a line that says what the step does */
};

static bool
take_step_marker(struct str *text)
{
	return str_take(text, str_is(*text, STEP_MARKER) ? STEP_MARKER : STEP_MARKER " ");
}

static int
bid(const struct line *line)
{
	struct str text = line->indented;

	return take_step_marker(&text) || str_starts(text, FIRST_LINE) ? BID_SURE : BID_NONE;
}

static void
next_step(struct github *github, struct str key, const struct line *line)
{
	struct job_log *job = &github->job;

	job_draft(job);
	job_tick(job, line->outer);
	job_close_all(job);
	job_open(job, key, line);
	github->in_header = github->is_script = false;
}

/* An action is "owner/name@ref", and stays the same step in another version. */
static const char *
key_of_step(struct arena *arena, struct str command)
{
	struct str ref;

	if (!str_has(command, " ") && str_has(command, "/"))
		str_take_last(&command, "@", &ref);
	command = key_of_command(arena, command);
	return arena_printf(arena, "Run%s%.*s", command.len ? " " : "", STR_ARG(command));
}

/* Many scripts begin alike, and are better known by a later line. */
static bool
is_preamble(struct str command)
{
	static const char *const words[] = {"", "cd", "set", "export", "source", ".", "echo"};

	return str_starts(command, "#") ||
	       (!str_has(command, "&&") && !str_has(command, ";") &&
	        str_index(str_take_word(&command), words, COUNT_OF(words)) >= 0);
}

static void
read_header(struct github *github, const struct line *line)
{
	struct job_log *job = &github->job;

	github->is_script |= str_starts(line->indented, "shell: ");
	if (github->is_script || github->named || is_preamble(line->text))
		return;
	job->open->span->key = key_of_step(job->parse->arena, line->text);
	github->named = true;
}

static bool
is_queueing(const struct job_log *job)
{
	return job->open && str_is(str_of(job->open->span->key), QUEUE_STEP);
}

static void
begin_job(struct github *github, const char *key, const struct line *line)
{
	struct job_log *job = &github->job;

	/* Text before the first job is no job. */
	if (job->draft && job->steps.count == 0)
		job->draft->dropped = true;
	if (!is_queueing(job))
		job_finish(job->parse, job);
	github->whole_job = true;
	next_step(github, str_of(key), line);
}

/* A script may print errors and still succeed; an action has no other way to fail. */
static bool
is_fatal(const struct github *github, struct str error)
{
	return !github->is_script || str_starts(error, "Process completed with exit code") ||
	       str_starts(error, "The operation was canceled") ||
	       str_has(error, " has timed out") ||
	       str_starts(error, "The runner has received a shutdown signal");
}

static void
read_output(struct github *github, const struct line *line)
{
	struct job_log *job = &github->job;

	job_tick(job, line->outer);
	if (github->in_header) {
		/* A header is written at once, so later lines are output even if its end is lost.
		 */
		github->in_header = !str_is(line->text, "##[endgroup]") && job->open &&
		                    msec_sub(job->now, job->open->span->start) < SECOND;
	}
	if (github->in_header) {
		read_header(github, line);
		return;
	}
	job_output(job, line);
	if (job->draft && is_marked_error(line) && is_fatal(github, line->text))
		job_fail(job, job->open, line->text);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct github *github = state;
	struct job_log *job = &github->job;
	struct str text = line->indented;

	if (!line->unterminated && take_step_marker(&text)) {
		next_step(github, str_of(key_of_step(parse->arena, text)), line);
		job_output(job, line);
		github->in_header = true;
		github->named = !is_preamble(text);
	} else if (str_starts(text, FIRST_LINE)) {
		begin_job(github, "Set up job", line);
	} else if (str_starts(text, "Requested labels: ") && !is_queueing(job)) {
		begin_job(github, QUEUE_STEP, line);
	} else if (str_is(text, "Post job cleanup.")) {
		next_step(github, str_of("Post job cleanup"), line);
	} else if (str_is(text, "Cleaning up orphan processes")) {
		job_tick(job, line->outer);
		job_end(job);
	} else {
		if (job->draft && str_take(&text, "Complete job name: "))
			job->draft->title = draft_excerpt(job->draft, text);
		else if (parse->drafts.count == 0 && text.len > 0)
			job_draft(job);
		read_output(github, line);
	}
}

/* The log of a single step has no last line, so its tool's must do. */
static void
finish(struct parse *parse, void *state)
{
	struct github *github = state;
	struct job_log *job = &github->job;

	if (job->open && !github->whole_job && job->steps.count == 1) {
		job_graft(job);
		if (job->open->findings.ended_well || job->draft->outcome == RUN_FAILED)
			job_end(job);
	}
	job_finish(parse, job);
}

const struct form github_form = {
	.name = "github",
	.summary = "a GitHub Actions job, with the tools that it runs",
	.state_size = sizeof(struct github),
	.bid = bid,
	.begin_file = job_begin_file,
	.line = read_line,
	.finish = finish,
};
