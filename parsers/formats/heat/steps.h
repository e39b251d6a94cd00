/* Pairs the events of one run into steps. */
#pragma once

#include "parsers/formats/heat/tree.h"

/* Set `draft` and zero the rest to start. */
struct heat_steps {
	struct draft *draft;
	VEC(struct heat_work *) works;
	size_t open;    /* resources at work */
	size_t guessed; /* starts under a bare name that was already in use */
};

/* What the steps of a run add up to. */
struct heat_tally {
	size_t failed;
	size_t unended;
	size_t unstarted;
};

/* Takes an event of anything but the root stack, in order of time. */
void heat_steps_add(struct heat_steps *steps, const struct heat_event *event);
/* True if the resource has failed in this run, so that Heat may try it again. */
bool heat_steps_may_retry(const struct heat_steps *steps, const struct heat_node *node);
struct heat_tally heat_steps_tally(const struct heat_steps *steps);
/* Links the steps and closes the open ones, once the draft has its outcome and its end. */
void heat_steps_settle(struct heat_steps *steps);
