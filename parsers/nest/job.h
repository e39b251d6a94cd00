/* A job and its open steps: what scripts and the four CI systems have in common. */
#pragma once

#include "parsers/nest/graft.h"
#include "parsers/nest/nest.h"

struct job_step {
	struct span *span;
	struct job_step *parent;
	struct str name; /* as the log pairs it */
	struct findings findings;
};

/* The first member of each form's state. */
struct job_log {
	struct parse *parse;
	struct nest *nest;     /* NULL where the tools have read the log already */
	struct draft *draft;   /* NULL between jobs */
	struct job_step *open; /* the innermost */
	VEC(struct job_step *) steps;
	lodging_list lodgings;
	struct findings outside; /* of output in no step */
	msec now;                /* the latest time on the job's clock */
	bool coarse;             /* only the steps' markers have times */
	int depth;
};

/* These two are a form's `begin_file` and, or the last act of, its `finish`. */
void job_begin_file(struct parse *parse, void *state);
void job_finish(struct parse *parse, void *state);

/* Begins a job unless one is running. */
struct draft *job_draft(struct job_log *job) NEVER_NULL;
/* Moves a running job's clock, if there is a stamp. */
void job_tick(struct job_log *job, struct stamp stamp);
/* Hands a line of a running job to the tools' parsers. */
void job_output(struct job_log *job, const struct line *line);

/* Opens a step, now, inside the open one. */
struct job_step *job_open(struct job_log *job, struct str key, const struct line *line) NEVER_NULL;
/* Ends the innermost step, now: well, unless it has failed. */
void job_close(struct job_log *job);
void job_close_all(struct job_log *job);
/* The open step with that `name`, or NULL. */
struct job_step *job_find(const struct job_log *job, struct str name);
/* Fails the step, its parents and the job. With no step, the error is the job's. */
void job_fail(struct job_log *job, struct job_step *step, struct str error);
/* The log says that the job is over. */
void job_end(struct job_log *job);
/* Grafts the output so far. A change of step does this by itself. */
void job_graft(struct job_log *job);

/* Grafts a built run into the open step. It may have begun in an earlier one. */
struct lodging job_take(struct job_log *job, const struct tenant *tenant, msec until);
/* Grafts a run that was watched from aside: each part goes into the step that it began during. */
void job_observe(struct job_log *job, const struct tenant *tenant);
