/* The jobs of a pipeline, as plain records: from its list of jobs, or else from their logs. */
#pragma once

#include "parsers/format.h"

/* A job, or one of its steps. */
struct pipeline_task {
	const char *name;
	const char *error; /* may be NULL */
	msec start;        /* unknown if it never began */
	msec end;
	enum step_outcome outcome;
	uint32_t line;
	struct span *span; /* once it is written */
};

typedef VEC(struct pipeline_task) pipeline_tasks;

struct pipeline_job {
	struct pipeline_task task;
	pipeline_tasks steps;
	int64_t id; /* 0 when unknown */
	msec created;
	msec wait; /* for a runner */
	uint32_t source;
	uint32_t attempt; /* from 1 */
	bool superseded;  /* by a later attempt */
	bool may_fail;
	bool has_runner;
	bool carried; /* from an earlier run, by a partial re-run */
	const struct neighbour *log;
};

struct pipeline_run {
	struct draft *draft;
	VEC(struct pipeline_job *) jobs;
};

typedef VEC(struct pipeline_run *) pipeline_list;

/* Adds the spans of its jobs and of their steps, and stretches the draft over them. */
void pipeline_write(struct pipeline_run *pipeline);

/* The pipeline whose jobs are parse->neighbours. */
struct pipeline_run *logs_make_pipeline(struct parse *parse);
/* Gives each of parse->neighbours to the job that wrote it, if there is one. */
void logs_match(struct parse *parse, const pipeline_list *pipelines);
/* Copies the steps of each job's log into the job's spans. */
void logs_nest(const struct pipeline_run *pipeline);

/* When the work in a log began and ended; unknown without dates. */
struct log_extent {
	msec start;
	msec end;
};

struct log_extent log_extent_of(const struct run *run);
