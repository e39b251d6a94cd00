/* Followers' long polls that have nothing to report yet. Everything here happens on the loop. */
#pragma once

#include <sys/queue.h>

#include "server/rpc/peers.h"
#include "server/workers.h"

struct long_poll {
	/* Set before polls_park. */
	void *owner;
	nng_pipe pipe;
	int64_t after;         /* the follower's cursor */
	uint64_t changes_seen; /* polls_changes from before it last looked */

	/* While it is parked. */
	struct polls *polls;
	struct event *timer;
	TAILQ_ENTRY(long_poll) link;
};

/* Exactly one of these is called, with its owner, for each poll that polls_park accepts. */
struct poll_handler {
	void (*look_again)(void *owner);
	void (*give_up)(void *owner); /* its time is over, or its follower has gone */
};

struct poll_counts {
	size_t parked;
	uint64_t refused;
};

struct polls *polls_open(struct event_base *loop, struct workers *workers, size_t most_parked,
                         struct poll_handler handler) NEVER_NULL;
/* After polls_give_up and workers_stop. */
void polls_close(struct polls *polls);

/* A number that rises whenever an alert may have changed. */
uint64_t polls_changes(const struct polls *polls);
/* Fails if too many are parked. One that has missed a change looks again at once. */
int polls_park(struct polls *polls, struct long_poll *poll, msec wait, struct err *err);
/* Call it now and then: it drops the polls of closed connections, and sees other servers' alerts.
 */
void polls_tend(struct polls *polls, struct peers *peers);
void polls_give_up(struct polls *polls);
struct poll_counts polls_count(const struct polls *polls);
