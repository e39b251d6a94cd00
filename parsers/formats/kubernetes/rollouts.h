/* Finds the rollouts among a capture's objects, and makes a run of each. */
#pragma once

#include "parsers/formats/kubernetes/command.h"
#include "parsers/formats/kubernetes/moves.h"

struct rollout {
	struct event_store store; /* each object's events are in order */
	const struct moves *moves;
	const struct deploy_command *command; /* may be NULL */
	msec start, end;                      /* of its pods' progress */
	msec earlier_end;                     /* of the rollout before it; or unknown */
	msec next_start;                      /* of the rollout after it; or unknown */
	msec longest_idle;                    /* between its pods */
	msec from, until;                     /* what lies outside is cut off; or unknown */
	bool is_live;                         /* its capture ended when its command did */
};

typedef VEC(struct rollout) rollout_list;

/* Oldest first. Whatever begins by `whole_until`, which may be unknown, is in the first. */
rollout_list rollouts_find(const struct event_store *store, const struct moves *moves,
                           msec whole_until);
/* NULL if there is neither a command nor a step. */
struct draft *rollout_to_run(struct parse *parse, const struct rollout *rollout);
/* Writes a run for each rollout in a capture that has no command, within the options' bounds. */
void rollouts_to_runs(struct parse *parse, struct event_store *store);
