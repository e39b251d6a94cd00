#include "server/retention.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/removal.h"

enum {
	SWEEP_SECONDS = 3600,
	RUNS_PER_JOB = 500,
};

struct retention {
	struct job job; /* first, so that a job is its retention */
	struct workers *workers;
	struct event *timer;
	int64_t after; /* the cursor of the last series that is done */
	bool more;     /* the sweep goes on after this job */
	bool sweeping;
	bool draining;
};

static int
expire_series(struct call *call, const char *name, int64_t *deleted, struct err *err)
{
	struct keep keep = settings_keep(call->settings, name);
	struct expiry expiry = {msec_sub(call->now, keep.time), keep.runs,
	                        settings_policy(call->arena, call->settings, name).baseline_runs};
	struct series_record series;

	if (!msec_known(keep.time) && keep.runs == 0)
		return 0;
	if (store_find_series(call->store, call->arena, name, &series, err) < 0 ||
	    store_expire_runs(call->store, call->arena, &series, expiry, RUNS_PER_JOB, deleted,
	                      err) < 0)
		return -1;
	if (*deleted > 0)
		call_log(call, "deleted %" PRId64 " old runs of %s", *deleted, name);
	return 0;
}

static int
sweep_one_series(struct job *job, struct call *call, struct err *err)
{
	struct retention *retention = (struct retention *)job;
	struct series_page page;
	int64_t deleted = 0;

	if (store_list_series(call->store, call->arena, (struct paging){retention->after, 1}, &page,
	                      err) < 0 ||
	    (page.series.count > 0 &&
	     expire_series(call, page.series.items[0].name, &deleted, err) < 0))
		return -1;
	if (deleted < RUNS_PER_JOB)
		retention->after = page.next;
	retention->more = deleted == RUNS_PER_JOB || page.next != 0;
	return 0;
}

static void
go_on(struct job *job)
{
	struct retention *retention = (struct retention *)job;

	arena_close(job->arena);
	retention->sweeping = retention->more && !job->failed && !retention->draining;
	*job = (struct job){.access = STORE_WRITE, .run = sweep_one_series, .done = go_on};
	if (retention->sweeping) {
		job->arena = arena_open();
		workers_queue(retention->workers, job);
	}
}

static void
begin_sweep(evutil_socket_t fd, short what, void *context)
{
	struct retention *retention = context;

	if (retention->sweeping)
		return;
	retention->after = 0;
	retention->more = true;
	go_on(&retention->job);
}

struct retention *
retention_open(struct event_base *loop, struct workers *workers)
{
	struct retention *retention = must_calloc(1, sizeof(*retention));

	retention->workers = workers;
	retention->timer = must_have(event_new(loop, -1, EV_PERSIST, begin_sweep, retention));
	return retention;
}

void
retention_schedule(struct retention *retention, const struct settings *settings)
{
	evtimer_del(retention->timer);
	if (!settings->limits_retention)
		return;
	evtimer_add(retention->timer, &(struct timeval){.tv_sec = SWEEP_SECONDS});
	begin_sweep(-1, 0, retention);
}

void
retention_drain(struct retention *retention)
{
	retention->draining = true;
}

void
retention_close(struct retention *retention)
{
	event_free(retention->timer);
	free(retention);
}
