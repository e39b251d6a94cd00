/*
 * Azure Pipelines. Every line has a timestamp, and the outermost section is the job:
 *     ##[section]Starting: Deploy
 *     ##[section]Starting: Initialize job
 *     ##[error]Bash exited with code '1'.
 *     ##[section]Finishing: Initialize job
 */
#include "parsers/formats/ci/ci.h"
#include "parsers/nest/key.h"

#define STARTING "##[section]Starting: "

static int
bid(const struct line *line)
{
	return str_starts(line->indented, STARTING) ? BID_SURE : BID_NONE;
}

/* "Checkout REPOSITORY@BRANCH to s" is the same step on any branch. */
static struct str
key_of_section(struct arena *arena, struct str name)
{
	struct str rest = name;

	if (str_starts(name, "Checkout "))
		str_take_until(&rest, "@", &name);
	return key_of_name(arena, name);
}

static void
start_section(struct job_log *job, struct str name, const struct line *line)
{
	struct arena *arena = job->parse->arena;
	struct job_step *step;

	job_draft(job);
	job_tick(job, line->outer);
	if (job->depth == 1 && job->steps.count == 1) {
		job->open->span->dropped = true;
		job->draft->title = job->open->span->key;
	}
	step = job_open(job, key_of_section(arena, name), line);
	step->name = str_of(arena_str(arena, name));
}

static void
finish_section(struct job_log *job, const struct job_step *step)
{
	while (job->open != step->parent)
		job_close(job);
	if (step->span->dropped)
		job_end(job);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct job_log *job = state;
	struct str text = line->indented;
	const struct job_step *step;

	job_tick(job, line->outer);
	if (!line->unterminated && str_take(&text, STARTING)) {
		start_section(job, text, line);
	} else if (str_take(&text, "##[section]Finishing: ") && (step = job_find(job, text))) {
		finish_section(job, step);
	} else {
		job_output(job, line);
		if (job->open && is_marked_error(line))
			job_fail(job, job->open->span->dropped ? NULL : job->open, line->text);
	}
}

/* The logs of single steps have no section around them. */
static void
finish(struct parse *parse, void *state)
{
	struct job_log *job = state;

	if (!job->open)
		job_end(job);
	job_finish(parse, job);
}

const struct form azure_form = {
	.name = "azure",
	.summary = "an Azure Pipelines job, with the tools that it runs",
	.state_size = sizeof(struct job_log),
	.bid = bid,
	.begin_file = job_begin_file,
	.line = read_line,
	.finish = finish,
};
