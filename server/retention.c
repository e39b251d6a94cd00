#include "server/retention.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/removal.h"

enum {
	SWEEP_SECONDS = 3600,
	RUNS_PER_JOB = 500,
};

struct retention {
	struct job job; /* first, so that a job is its retention; it has an arena during a sweep */
	struct workers *workers;
	struct event *timer;
	int64_t after;   /* the cursor before the job's series */
	int64_t next;    /* and after it; 0 at the end, or if the job could not read the list */
	bool unfinished; /* the series has more to delete */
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

/* The cursor moves on whatever becomes of this series, so that a failure costs no other its turn.
 */
static int
sweep_one_series(struct job *job, struct call *call, struct err *err)
{
	struct retention *retention = (struct retention *)job;
	struct series_page page;
	int64_t deleted = 0;
	const char *name;

	if (store_list_series(call->store, call->arena, NULL, (struct paging){retention->after, 1},
	                      &page, err) < 0)
		return -1;
	if (page.series.count == 0)
		return 0;
	name = page.series.items[0].name;
	retention->next = page.next;
	if (expire_series(call, name, &deleted, err) < 0)
		return err_wrap(err, "cannot delete the old runs of %s", name);
	retention->unfinished = deleted == RUNS_PER_JOB;
	return 0;
}

static void go_on(struct job *job);

static void
queue_series(struct retention *retention, int64_t after)
{
	retention->after = after;
	retention->next = 0;
	retention->unfinished = false;
	retention->job = (struct job){STORE_WRITE, arena_open(), sweep_one_series, go_on};
	workers_queue(retention->workers, &retention->job);
}

static void
go_on(struct job *job)
{
	struct retention *retention = (struct retention *)job;

	arena_close(job->arena);
	job->arena = NULL;
	if (retention->draining)
		return;
	if (retention->unfinished && !job->failed)
		queue_series(retention, retention->after);
	else if (retention->next)
		queue_series(retention, retention->next);
}

static void
begin_sweep(evutil_socket_t fd, short what, void *context)
{
	struct retention *retention = context;

	if (!retention->job.arena && !retention->draining)
		queue_series(retention, 0);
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
