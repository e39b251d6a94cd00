/* A job and its open steps: what the four CI systems have in common. */
#pragma once

#include "parsers/formats/ci/graft.h"

struct job_step {
	struct span *span;
	struct job_step *parent;
	struct str name; /* as the log pairs it */
	struct findings findings;
};

/* The first member of each form's state. */
struct ci_log {
	struct parse *parse;
	struct guests *guests;
	struct draft *draft;   /* NULL between jobs */
	struct job_step *open; /* the innermost */
	VEC(struct job_step *) steps;
	struct findings outside; /* of output in no step */
	msec now;                /* the latest time on the job's clock */
	bool coarse;             /* only the steps' markers have times */
	int depth;
};

extern const struct form github_form, gitlab_form, jenkins_form, azure_form;

/* These two are a form's `begin_file` and, or the last act of, its `finish`. */
void job_begin_file(struct parse *parse, void *state);
void job_finish(struct parse *parse, void *state);

/* Begins a job unless one is running. */
struct draft *job_draft(struct ci_log *job) NEVER_NULL;
/* Moves a running job's clock, if there is a stamp. */
void job_tick(struct ci_log *job, struct stamp stamp);
/* Hands a line of a running job to the tools' parsers. */
void job_output(struct ci_log *job, const struct line *line);

/* Opens a step, now, inside the open one. */
struct job_step *job_open(struct ci_log *job, struct str key, const struct line *line) NEVER_NULL;
/* Ends the innermost step, now: well, unless it has failed. */
void job_close(struct ci_log *job);
void job_close_all(struct ci_log *job);
/* The open step with that `name`, or NULL. */
struct job_step *job_find(const struct ci_log *job, struct str name);
/* Fails the step, its parents and the job. With no step, the error is the job's. */
void job_fail(struct ci_log *job, struct job_step *step, struct str error);
/* The log says that the job is over. */
void job_end(struct ci_log *job);
/* Grafts the output so far. A change of step does this by itself. */
void job_graft(struct ci_log *job);

/* True for a line that the runner marked with "##[error]". */
bool is_marked_error(const struct line *line);
