/* Turns the events of one pod into its steps. */
#pragma once

#include "parsers/formats/kubernetes/events.h"

/* What the rest of the capture says of a pod. Times that it does not give are unknown. */
struct pod_context {
	struct moment created;  /* by its owner's word */
	struct moment stopping; /* of the old pod whose end it waited for */
	struct moment job_done;
	msec recovered; /* the first sign of readiness after it was last seen unready */
	msec capture_end;
	const char
		*verdict; /* why the rollout failed, if something above the pod says that it did */
	msec verdict_at;
	bool is_controllers; /* the verdict is, and not the command's */
	bool is_job;
	bool has_controller; /* which waits for it to get ready */
	bool given_up;       /* deleted or replaced, so its troubles no longer matter */
	bool may_recover;    /* so its troubles are no failure yet */
	bool vouched_for;    /* the command saw the rollout through */
};

struct pod {
	struct object *object; /* its events are in order of time */
	struct pod_context context;
	struct span *span;

	/* Set by pod_add_steps. */
	enum step_outcome outcome; /* of the step that did not succeed, or STEP_OK */
	msec start, end;
	struct span *first, *last; /* NULL if it has no steps */
	bool end_is_known;         /* `last` is its readiness or its work */
	bool has_inferred_end, has_pull_with_queueing;
	bool may_be_unready; /* its probes failed until the events end, but only briefly */
};

struct pod_context pod_context_none(void);
/* False if the events show only the pod's later life, such as a probe or a stop. */
bool pod_has_steps(const struct object *object);
/* True if it started a container, and no step of it was left failing. */
bool pod_came_up(const struct object *object);
/* Its last start or failed readiness probe, before it was stopped; unknown if it has neither. */
msec pod_last_seen_unready(const struct object *object);
/* Adds the steps and notes under pod->span. */
void pod_add_steps(struct draft *draft, struct pod *pod);
