/* Pairs a run's events into steps, for tracker.c. */
#pragma once

#include "parsers/nest/job.h"
#include "parsers/rules/clock.h"
#include "parsers/rules/tracker.h"

struct tracked_step {
	struct span *span;
	const char *parent; /* its name, or NULL */
	const char *note;   /* from its start line, for the case that it runs */
	uint32_t end_line;
	bool cached;
	bool in_lane;
	bool awaits_retry; /* its next start is no news */
};

struct tracked_run {
	struct draft *draft;
	struct map by_id;     /* of struct tracked_step */
	struct map by_parent; /* of struct tracked_children */
	const char *section;
	VEC(struct tracked_step *) steps;
	VEC(struct tracked_step *) started; /* a stack; the top one is open */
	struct tracked_step *failed;        /* last, unless another has started since */
	struct job_log job;                 /* for the tools in it */
	enum stamp_kind clock;
	struct steady_clock steady;
	uint32_t settings; /* of the clock, that an uptime has shown */
	bool said_ok;
	size_t other_clock; /* these count what the warnings tell */
	size_t nameless;
	size_t restarted;
};

static inline bool
step_is_open(const struct tracked_step *step)
{
	return step && step->span->outcome == STEP_UNFINISHED;
}

struct str steps_id(const struct rule_event *event);
/* A line that names no step means the open one that started last. */
struct tracked_step *steps_find(const struct tracked_run *run, const struct rule_event *event);

void steps_start(struct tracker *tracker, const struct rule_event *event, msec at);
void steps_end(struct tracker *tracker, const struct rule_event *event, msec at);
void steps_retry(struct tracked_run *run, struct tracked_step *step, const struct rule_event *event,
                 msec at);
void steps_progress(struct tracked_step *step, const struct rule_event *event);
/* Where a grammar's steps follow each other, ends the open one. */
void steps_close_in_sequence(struct tracker *tracker, msec at, uint32_t line);
/* An empty name leaves the section. */
void steps_enter_section(struct tracker *tracker, struct str name);
/* Once the run has ended. */
void steps_link_parents(struct tracker *tracker);
