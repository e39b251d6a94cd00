#include "server/rpc/polls.h"

#include <stdlib.h>

struct polls {
	/* Looks for alerts that another server has changed: one query for all parked polls. */
	struct job lookout; /* first, so that the job is its polls; it runs while it has an arena */
	int64_t look_after;
	bool found;

	struct event_base *loop;
	struct workers *workers;
	struct poll_handler handler;
	TAILQ_HEAD(, long_poll) parked;
	size_t most_parked;
	struct poll_counts counts;
	uint64_t changes;
};

static void
unpark(struct long_poll *poll, void (*then)(void *owner))
{
	event_free(poll->timer);
	TAILQ_REMOVE(&poll->polls->parked, poll, link);
	poll->polls->counts.parked--;
	then(poll->owner);
}

static void
unpark_all(struct polls *polls, void (*then)(void *owner))
{
	while (!TAILQ_EMPTY(&polls->parked))
		unpark(TAILQ_FIRST(&polls->parked), then);
}

static void
on_wait_over(evutil_socket_t fd, short what, void *context)
{
	struct long_poll *poll = context;

	unpark(poll, poll->polls->handler.give_up);
}

static void
on_alerts_changed(void *context)
{
	struct polls *polls = context;

	polls->changes++;
	unpark_all(polls, polls->handler.look_again);
}

int
polls_park(struct polls *polls, struct long_poll *poll, msec wait, struct err *err)
{
	struct timeval timeout = {wait / SECOND, wait % SECOND * 1000};

	if (poll->changes_seen != polls->changes) {
		polls->handler.look_again(poll->owner);
		return 0;
	}
	if (polls->counts.parked == polls->most_parked) {
		polls->counts.refused++;
		return err_set(err, ERR_UNAVAILABLE,
		               "%zu followers are waiting already; try again later",
		               polls->most_parked);
	}
	poll->polls = polls;
	poll->timer = must_have(evtimer_new(polls->loop, on_wait_over, poll));
	evtimer_add(poll->timer, &timeout);
	TAILQ_INSERT_TAIL(&polls->parked, poll, link);
	polls->counts.parked++;
	return 0;
}

static int
look_for_events(struct job *job, struct call *call, struct err *err)
{
	struct polls *polls = (struct polls *)job;
	struct paging first = {.after = polls->look_after, .limit = 1};
	struct event_page page;

	if (store_list_events(call->store, call->arena, (struct alert_filter){0}, first, &page,
	                      err) < 0)
		return -1;
	polls->found = page.events.count > 0;
	return 0;
}

/* After a failure each poll meets the error itself, and its follower can try another server. */
static void
look_done(struct job *job)
{
	struct polls *polls = (struct polls *)job;

	arena_close(job->arena);
	job->arena = NULL;
	if (job->failed || polls->found)
		on_alerts_changed(polls);
}

void
polls_tend(struct polls *polls, struct peers *peers)
{
	int64_t oldest = INT64_MAX;

	for (struct long_poll *poll = TAILQ_FIRST(&polls->parked), *next; poll; poll = next) {
		next = TAILQ_NEXT(poll, link);
		if (peers_has(peers, poll->pipe))
			oldest = MIN(oldest, poll->after);
		else
			unpark(poll, polls->handler.give_up);
	}
	if (polls->counts.parked == 0 || polls->lookout.arena)
		return;
	polls->look_after = oldest;
	polls->lookout = (struct job){.access = STORE_READ,
	                              .arena = arena_open(),
	                              .run = look_for_events,
	                              .done = look_done};
	workers_queue(polls->workers, &polls->lookout);
}

void
polls_give_up(struct polls *polls)
{
	unpark_all(polls, polls->handler.give_up);
}

uint64_t
polls_changes(const struct polls *polls)
{
	return polls->changes;
}

struct poll_counts
polls_count(const struct polls *polls)
{
	return polls->counts;
}

struct polls *
polls_open(struct event_base *loop, struct workers *workers, size_t most_parked,
           struct poll_handler handler)
{
	struct polls *polls = must_calloc(1, sizeof(*polls));

	*polls = (struct polls){
		.loop = loop, .workers = workers, .handler = handler, .most_parked = most_parked};
	TAILQ_INIT(&polls->parked);
	workers_watch_alerts(workers, on_alerts_changed, polls);
	return polls;
}

void
polls_close(struct polls *polls)
{
	free(polls);
}
