#include "server/notify/notifier.h"

#include <inttypes.h>

#include "server/notify/courier.h"
#include "store/outbox.h"

#define DRAIN_TIME (2 * SECOND)

/* Long enough to undo a mistake in the settings. */
enum {
	ORPHAN_DAYS = 7
};

struct notifier {
	struct arena *arena;
	struct depot depot;
	VEC(struct courier *) couriers;
	bool draining;
};

/* Deals with the notifications of receivers that the settings no longer have. */
static int
run_sweep(struct job *job, struct call *call, struct err *err)
{
	backlog_list backlogs;

	if (store_list_backlogs(call->store, call->arena, &backlogs, err) < 0)
		return -1;
	VEC_EACH(backlog, &backlogs) {
		if (receiver_named(&call->settings->notify, backlog->receiver))
			continue;
		if (backlog->count > 0)
			call_log(
				call,
				"%s is not in the settings, but has notifications waiting (%" PRId64
				"); those older than %d days are dropped",
				backlog->receiver, backlog->count, ORPHAN_DAYS);
		if (store_expire_notifications(call->store, backlog->receiver,
		                               call->now - ORPHAN_DAYS * DAY, err) < 0)
			return -1;
	}
	return 0;
}

static void
end_sweep(struct job *job)
{
	arena_close(job->arena);
}

static void
sweep(struct workers *workers)
{
	struct arena *arena = arena_open();
	struct job *job = ARENA_NEW(arena, struct job);

	*job = (struct job){STORE_WRITE, arena, run_sweep, end_sweep};
	workers_queue(workers, job);
}

static void
on_alerts_changed(void *context)
{
	struct notifier *notifier = context;

	VEC_EACH(courier, &notifier->couriers)
		courier_wake(*courier);
}

struct notifier *
notifier_open(struct event_base *loop, struct workers *workers,
              const struct notify_settings *settings)
{
	struct arena *arena = arena_open();
	struct notifier *notifier = ARENA_NEW(arena, struct notifier);

	notifier->arena = arena;
	notifier->depot = (struct depot){loop, workers, sender_open(loop)};
	evutil_secure_rng_get_bytes(&notifier->depot.holder, sizeof(notifier->depot.holder));
	workers_watch_alerts(workers, on_alerts_changed, notifier);
	notifier_use_settings(notifier, settings);
	return notifier;
}

static bool
has_courier(const struct notifier *notifier, const char *name)
{
	VEC_EACH(courier, &notifier->couriers) {
		if (strcmp(courier_name(*courier), name) == 0)
			return true;
	}
	return false;
}

void
notifier_use_settings(struct notifier *notifier, const struct notify_settings *settings)
{
	if (notifier->draining)
		return;
	VEC_EACH(receiver, &settings->receivers) {
		if (!has_courier(notifier, receiver->name))
			*VEC_PUSH(notifier->arena, &notifier->couriers) =
				courier_open(&notifier->depot, receiver->name);
	}
	VEC_EACH(courier, &notifier->couriers)
		courier_use_settings(*courier, settings);
	sweep(notifier->depot.workers);
}

struct notifier_counts
notifier_counts(const struct notifier *notifier)
{
	struct notifier_counts counts = {.failures = notifier->depot.failures};

	VEC_EACH(courier, &notifier->couriers)
		counts.pending += courier_pending(*courier);
	return counts;
}

/* A busy courier has a job or a timer out, so each turn of the loop ends. */
void
notifier_drain(struct notifier *notifier)
{
	msec deadline = msec_monotonic() + DRAIN_TIME;

	notifier->draining = true;
	VEC_EACH(courier, &notifier->couriers)
		courier_use_settings(*courier, &(struct notify_settings){0});
	VEC_EACH(courier, &notifier->couriers) {
		while (courier_is_busy(*courier) && msec_monotonic() < deadline)
			event_base_loop(notifier->depot.loop, EVLOOP_ONCE);
		courier_halt(*courier);
	}
}

void
notifier_close(struct notifier *notifier)
{
	VEC_EACH(courier, &notifier->couriers)
		courier_close(*courier);
	sender_close(notifier->depot.sender);
	arena_close(notifier->arena);
}
