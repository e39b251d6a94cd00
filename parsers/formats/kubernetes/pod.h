/* Turns the events of one pod into its steps. */
#pragma once

#include "parsers/formats/kubernetes/events.h"

struct pod {
	struct object *object; /* its events are in order of time */
	struct moment created; /* by its owner's word */
	bool given_up;         /* deleted or replaced, so its troubles no longer matter */
	struct span *span;

	/* Set by pod_add_steps. */
	enum step_outcome outcome; /* of the step that did not succeed, or STEP_OK */
	msec start, end;
	bool has_inferred_end, has_pull_with_queueing;
};

/* False if the events show only the pod's later life, such as a probe or a stop. */
bool pod_has_steps(const struct object *object);
/* True if it started a container, and no step of it was left failing. */
bool pod_came_up(const struct object *object);
/* Adds the steps and notes under pod->span. */
void pod_add_steps(struct draft *draft, struct pod *pod);
