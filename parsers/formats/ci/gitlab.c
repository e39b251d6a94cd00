/*
 * GitLab. Markers carry Unix seconds; the other lines have a time only with FF_TIMESTAMPS:
 *     Running with gitlab-runner 18.4.0
 *     section_start:1764428454:step_script[collapsed=true]
 *     $ make deploy
 *     section_end:1764428493:step_script
 *     Job succeeded   or   ERROR: Job failed: exit code 1
 */
#include <ctype.h>

#include "parsers/formats/ci/ci.h"
#include "parsers/nest/key.h"

#define FIRST_LINE "Running with gitlab-runner "

struct gitlab {
	struct job_log job;
	bool stamped;
	struct job_step *suspect; /* where the job's own work last was */
};

struct marker {
	bool starts;
	msec at;
	struct str name;
};

static bool
take_marker_here(struct str *s, struct marker *marker)
{
	const int64_t latest = 99999999999;
	struct str rest = *s;
	int64_t seconds;
	size_t len = 0;

	marker->starts = str_take(&rest, "start:");
	if ((!marker->starts && !str_take(&rest, "end:")) || !str_take_number(&rest, &seconds) ||
	    seconds > latest || !str_take(&rest, ":"))
		return false;
	while (len < rest.len && !str_starts(str_skip(rest, len), "section_start:") &&
	       (isalnum((unsigned char)rest.data[len]) ||
	        str_only((struct str){rest.data + len, 1}, "_.-")))
		len++;
	marker->at = seconds * SECOND;
	marker->name = str_first(rest, len);
	*s = str_skip(rest, len);
	return len > 0;
}

/* A marker may follow output that had no line end, or another marker. */
static bool
take_marker(struct str *s, struct marker *marker)
{
	struct str before;

	if (str_starts(*s, "$ "))
		return false;
	while (str_take_until(s, "section_", &before)) {
		if (take_marker_here(s, marker))
			return true;
	}
	return false;
}

static int
bid(const struct line *line)
{
	struct str text = line->text;
	struct marker marker;

	return str_starts(text, "section_") && take_marker(&text, &marker) ? BID_SURE : BID_NONE;
}

static const struct job_step *
outermost(const struct job_step *step)
{
	while (step->parent)
		step = step->parent;
	return step;
}

/* These run after a failure too, and do not fail the job. */
static bool
is_aftermath(struct str section)
{
	return str_is(section, "after_script") || str_ends(section, "_on_failure") ||
	       str_starts(section, "cleanup_");
}

static bool
is_opening(struct str section)
{
	return str_is(section, "resolve_secrets") || str_starts(section, "prepare_");
}

static void
open_step(struct gitlab *gitlab, struct str key, struct str name, const struct line *line)
{
	struct job_step *step = job_open(&gitlab->job, key, line);

	step->name = str_of(arena_str(gitlab->job.parse->arena, name));
	if (!is_aftermath(outermost(step)->name))
		gitlab->suspect = step;
}

/* Commands are the steps with no name. */
static void
close_command(struct job_log *job)
{
	if (job->open && job->open->name.len == 0)
		job_close(job);
}

static void
read_marker(struct gitlab *gitlab, const struct marker *marker, const struct line *line)
{
	struct job_log *job = &gitlab->job;
	const struct job_step *step = job_find(job, marker->name);

	if (!marker->starts && !step)
		return;
	/* A job that was cut off is followed by its retry. An older job's log is only printed. */
	if (marker->starts && job->draft && job->steps.count > 0 &&
	    str_same(job->steps.items[0]->name, marker->name) && is_opening(marker->name) &&
	    marker->at + SECOND > job->draft->start) {
		job_finish(job->parse, job);
		gitlab->suspect = NULL;
	}
	job_draft(job);
	job->coarse = !gitlab->stamped;
	job_tick(job, gitlab->stamped && has_gitlab_header(line->whole) ? line->outer : NO_STAMP);
	if (!gitlab->stamped || !msec_known(job->now))
		job_tick(job, (struct stamp){STAMP_DATED, marker->at, SECOND});
	close_command(job);
	if (marker->starts) {
		open_step(gitlab, key_of_name(job->parse->arena, marker->name), marker->name, line);
		return;
	}
	/* A script's own section that reaches its end did not fail. */
	if (step->parent && !is_aftermath(outermost(step)->name))
		gitlab->suspect = step->parent;
	while (job->open != step->parent)
		job_close(job);
}

/* Without a clock, commands would be steps with no times. */
static void
read_command(struct gitlab *gitlab, const struct line *line)
{
	struct job_log *job = &gitlab->job;
	struct str section = outermost(job->open)->name;

	if (!gitlab->stamped || line->unterminated || !str_ends(section, "_script"))
		return;
	close_command(job);
	open_step(gitlab, key_of_command(job->parse->arena, line->text), str_of(""), line);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct gitlab *gitlab = state;
	struct job_log *job = &gitlab->job;
	struct str text = line->indented, rest = text;
	struct marker marker;
	bool marked = false;

	if (str_starts(text, FIRST_LINE) && !job->open) {
		job_finish(parse, job);
		job_draft(job);
		gitlab->stamped = false;
		gitlab->suspect = NULL;
	}
	if (has_gitlab_header(line->whole)) {
		gitlab->stamped = true;
		job_tick(job, line->outer);
	}
	while (!line->unterminated && parse->error.kind == ERR_NONE &&
	       take_marker(&rest, &marker)) {
		read_marker(gitlab, &marker, line);
		marked = true;
	}
	if (marked || !job->draft)
		return;
	if (str_is(text, "Job succeeded")) {
		job_end(job);
	} else if (str_starts(text, "ERROR: Job failed")) {
		job_fail(job, gitlab->suspect, str_skip(text, strlen("ERROR: ")));
		job_end(job);
	} else {
		if (job->open && str_starts(text, "$ "))
			read_command(gitlab, line);
		job_output(job, line);
	}
	if (!job->draft)
		gitlab->suspect = NULL;
}

const struct form gitlab_form = {
	.name = "gitlab",
	.summary = "a GitLab job, with the tools that it runs",
	.state_size = sizeof(struct gitlab),
	.bid = bid,
	.begin_file = job_begin_file,
	.line = read_line,
	.finish = job_finish,
};
