/*
 * A round is: look (read-only), claim, send while renewing the lease, and settle. A courier has at
 * most one job with the workers, and only that job touches the round until it is done.
 */
#include "server/notify/courier.h"

#include <stdlib.h>

#include "server/log.h"
#include "server/notify/message.h"
#include "store/outbox.h"

/* How often to look for other servers' notifications, and to renew a lease. */
#define TICK SECOND
/* The longest that a killed server holds a notification up. */
#define LEASE (4 * SECOND)
#define FIRST_BACKOFF SECOND
#define LONGEST_BACKOFF MINUTE
#define SLACK_PAUSE SECOND
/* A message that is rejected at this age is given up. Until then the receiver may be mended. */
#define LONGEST_REJECTION (7 * DAY)

enum {
	HTTP_BAD_REQUEST = 400,
	HTTP_GONE = 410,
	HTTP_TOO_LARGE = 413,
	HTTP_UNPROCESSABLE = 422,
};

struct round {
	const struct receiver *receiver;
	const char *public_url;
	bool remind;
	bool has_work;
	int64_t pending;
	int64_t claimed;                 /* the notification's id, or 0 */
	int64_t incident, last_gathered; /* of a digest; or 0 */
	bool stale;                      /* it is no reminder, and older than LONGEST_REJECTION */
	struct post post;
	struct reply reply;
};

struct courier {
	struct job job; /* first, so that a job leads back here */
	struct round round;
	struct depot *depot;
	const char *name;
	const struct receiver *receiver; /* NULL when the settings no longer have it */
	const char *public_url;
	struct event *timer;
	struct transfer *transfer;
	void (*after_job)(struct courier *courier); /* NULL unless a job is out */
	struct reply reply;
	bool replied; /* `reply` is yet to be stored */
	bool woken;   /* during a round */
	bool gone;
	bool halted;
	int64_t pending;
	msec backoff;
	msec rest_until; /* this and the next are monotonic */
	msec remind_at;
};

static int
firing_alerts(struct call *call, const struct receiver *receiver, alert_list *wanted,
              struct err *err)
{
	alert_list all;

	if (store_firing_alerts(call->store, call->arena, &all, err) < 0)
		return -1;
	VEC_EACH(alert, &all) {
		if (receiver_wants(receiver, alert->series))
			*VEC_PUSH(call->arena, wanted) = *alert;
	}
	return 0;
}

static int
run_look(struct job *job, struct call *call, struct err *err)
{
	struct courier *courier = (struct courier *)job;
	struct round *round = &courier->round;
	struct notification next;
	alert_list firing = {0};
	bool stepped_back;

	if (store_has_future_holds(call->store, call->arena, courier->name, call->now,
	                           &stepped_back, err) < 0 ||
	    store_next_notification(call->store, call->arena, courier->name, call->now, &next,
	                            err) < 0 ||
	    (round->remind && firing_alerts(call, round->receiver, &firing, err) < 0))
		return -1;
	round->remind = firing.count > 0;
	round->has_work =
		round->remind || stepped_back || (next.id && next.held_until <= call->now);
	return store_count_notifications(call->store, call->arena, courier->name, &round->pending,
	                                 err);
}

static struct hold
hold_for(const struct courier *courier, const struct call *call, msec length)
{
	return (struct hold){courier->depot->holder, call->now, length};
}

/* A reminder waits its turn in the outbox, so that it cannot undo a later resolution. */
static int
run_claim(struct job *job, struct call *call, struct err *err)
{
	struct courier *courier = (struct courier *)job;
	struct round *round = &courier->round;
	struct message message = {round->receiver, round->public_url, .now = call->now};
	struct notification next;

	if (store_restart_future_holds(call->store, courier->name, call->now, err) < 0 ||
	    (round->remind &&
	     store_add_reminder(call->store, call->arena, courier->name, call->now, err) < 0) ||
	    store_next_notification(call->store, call->arena, courier->name, call->now, &next,
	                            err) < 0)
		return -1;
	if (!next.id || next.held_until > call->now)
		return 0;
	message.overdue = next.overdue;
	round->incident = next.digest ? next.alert.incident : 0;
	if (round->incident &&
	    store_gather_digest(call->store, call->arena, courier->name, round->incident,
	                        &message.alerts, &round->last_gathered, err) < 0)
		return -1;
	if (next.alert.id && !round->incident)
		*VEC_PUSH(call->arena, &message.alerts) = next.alert;
	else if (!next.alert.id && !next.overdue &&
	         round->receiver->type == RECEIVER_ALERTMANAGER &&
	         firing_alerts(call, round->receiver, &message.alerts, err) < 0)
		return -1;
	if (message.alerts.count == 0 && !next.overdue)
		return store_remove_notification(call->store, next.id, err);
	message.uid = next.uid;
	message.digest = round->incident != 0;
	round->post = message_as_post(call->arena, &message);
	round->claimed = next.id;
	round->stale =
		(next.alert.id || next.overdue) &&
		call->now - (next.overdue ? next.overdue->reported_at : next.alert.changed_at) >
			LONGEST_REJECTION;
	return store_take_lease(call->store, next.id, hold_for(courier, call, LEASE), err);
}

static int
run_renew(struct job *job, struct call *call, struct err *err)
{
	const struct courier *courier = (struct courier *)job;

	return store_move_lease(call->store, courier->round.claimed, hold_for(courier, call, LEASE),
	                        err);
}

/* These blame the message, so the receiver may well take another. */
static bool
is_rejection(const struct reply *reply)
{
	return reply->status == HTTP_BAD_REQUEST || reply->status == HTTP_TOO_LARGE ||
	       reply->status == HTTP_UNPROCESSABLE;
}

static int
run_settle(struct job *job, struct call *call, struct err *err)
{
	struct courier *courier = (struct courier *)job;
	const struct round *round = &courier->round;
	bool rejected = is_rejection(&round->reply);

	if (round->reply.delivered || (rejected && round->stale))
		return round->incident
		               ? store_remove_digest(call->store, courier->name, round->incident,
		                                     round->last_gathered, err)
		               : store_remove_notification(call->store, round->claimed, err);
	if (rejected)
		return store_set_aside(
			call->store, round->claimed,
			hold_for(courier, call, MAX(LONGEST_BACKOFF, round->reply.retry_after)),
			err);
	return store_move_lease(call->store, round->claimed,
	                        hold_for(courier, call, round->reply.retry_after), err);
}

static void
on_job_done(struct job *job)
{
	struct courier *courier = (struct courier *)job;
	void (*next)(struct courier *) = courier->after_job;
	struct arena *arena = job->arena;

	courier->after_job = NULL;
	if (!courier->halted)
		next(courier);
	arena_close(arena);
}

static void
start_job(struct courier *courier, enum store_access access,
          int (*run)(struct job *, struct call *, struct err *), void (*next)(struct courier *))
{
	courier->job = (struct job){access, arena_open(), run, on_job_done};
	courier->after_job = next;
	evtimer_del(courier->timer);
	workers_queue(courier->depot->workers, &courier->job);
}

static void
sleep_for(struct courier *courier, msec time)
{
	evtimer_add(courier->timer, (&(struct timeval){time / SECOND, time % SECOND * 1000}));
}

static void
end_round(struct courier *courier)
{
	msec rest = courier->rest_until - msec_monotonic();

	sleep_for(courier, courier->woken ? 0 : rest > 0 ? MIN(rest, TICK) : TICK);
}

/* If the store failed, the next tick tries it again: sending again would be a repeat. */
static void
after_settle(struct courier *courier)
{
	if (courier->job.failed) {
		sleep_for(courier, TICK);
		return;
	}
	courier->replied = false;
	courier->woken = true;
	end_round(courier);
}

static void
settle(struct courier *courier)
{
	courier->round.reply = courier->reply;
	start_job(courier, STORE_WRITE, run_settle, after_settle);
}

static void
after_renew(struct courier *courier)
{
	if (courier->replied)
		settle(courier);
	else
		sleep_for(courier, TICK);
}

static msec
back_off(struct courier *courier, const struct reply *reply)
{
	msec wait;

	courier->depot->failures++;
	courier->backoff = MIN(MAX(2 * courier->backoff, FIRST_BACKOFF), LONGEST_BACKOFF);
	/* An answer from before a reload says nothing of the new address. */
	courier->gone = reply->status == HTTP_GONE && courier->round.receiver == courier->receiver;
	wait = MAX(courier->backoff, reply->retry_after);
	if (courier->gone)
		log_line(LOG_AT_ERROR, "cannot notify %s: %s; its notifications wait for a reload",
		         courier->name, reply->text);
	else
		log_line(LOG_AT_WARNING, "cannot notify %s: %s; trying again in %s", courier->name,
		         reply->text, msec_format(wait).text);
	return wait;
}

static void
on_reply(void *context, const struct reply *reply)
{
	struct courier *courier = context;
	msec rest = courier->round.receiver->type == RECEIVER_SLACK ? SLACK_PAUSE : 0;

	if (is_rejection(reply)) {
		courier->depot->failures++;
		log_line(LOG_AT_ERROR, "%s rejects a message: %s; it is %s", courier->name,
		         reply->text,
		         courier->round.stale ? "too old to keep, and is dropped"
		                              : "set aside, to be tried again");
	} else if (!reply->delivered) {
		rest = back_off(courier, reply);
	} else if (courier->backoff) {
		log_line(LOG_AT_INFO, "%s takes notifications again", courier->name);
		courier->backoff = 0;
	}
	courier->rest_until = msec_monotonic() + rest;
	courier->transfer = NULL;
	courier->reply = *reply;
	courier->replied = true;
	if (!courier->after_job)
		settle(courier);
}

static void
after_claim(struct courier *courier)
{
	if (courier->job.failed || !courier->round.claimed) {
		end_round(courier);
		return;
	}
	courier->transfer =
		sender_post(courier->depot->sender, &courier->round.post, on_reply, courier);
	sleep_for(courier, TICK);
}

static bool
may_send(const struct courier *courier)
{
	return courier->receiver && !courier->gone && courier->rest_until <= msec_monotonic();
}

static void
after_look(struct courier *courier)
{
	if (!courier->job.failed)
		courier->pending = courier->round.pending;
	if (!courier->job.failed && courier->round.has_work && may_send(courier) &&
	    courier->round.receiver == courier->receiver)
		start_job(courier, STORE_WRITE, run_claim, after_claim);
	else
		end_round(courier);
}

static void
begin_round(struct courier *courier)
{
	const struct receiver *receiver = courier->receiver;
	msec now = msec_monotonic();

	courier->woken = false;
	courier->round = (struct round){receiver, courier->public_url};
	if (receiver->type == RECEIVER_ALERTMANAGER && may_send(courier) &&
	    courier->remind_at <= now) {
		courier->round.remind = true;
		courier->remind_at = now + receiver->resend_every;
	}
	start_job(courier, STORE_READ, run_look, after_look);
}

static void
on_tick(evutil_socket_t fd, short what, void *context)
{
	struct courier *courier = context;

	if (courier->transfer)
		start_job(courier, STORE_WRITE, run_renew, after_renew);
	else if (courier->replied)
		settle(courier);
	else if (courier->receiver)
		begin_round(courier);
}

struct courier *
courier_open(struct depot *depot, const char *name)
{
	struct courier *courier = must_calloc(1, sizeof(*courier));

	courier->depot = depot;
	courier->name = name;
	courier->timer = must_have(evtimer_new(depot->loop, on_tick, courier));
	return courier;
}

void
courier_close(struct courier *courier)
{
	event_free(courier->timer);
	free(courier);
}

void
courier_use_settings(struct courier *courier, const struct notify_settings *settings)
{
	courier->receiver = receiver_named(settings, courier->name);
	courier->public_url = settings->public_url;
	courier->gone = false;
	courier->backoff = courier->rest_until = courier->remind_at = 0;
	courier_wake(courier);
}

void
courier_wake(struct courier *courier)
{
	courier->woken = true;
	if (!courier->halted && !courier_is_busy(courier))
		sleep_for(courier, 0);
}

void
courier_halt(struct courier *courier)
{
	courier->halted = true;
	evtimer_del(courier->timer);
	if (courier->transfer)
		sender_cancel(courier->depot->sender, courier->transfer);
	courier->transfer = NULL;
}

const char *
courier_name(const struct courier *courier)
{
	return courier->name;
}

bool
courier_is_busy(const struct courier *courier)
{
	return courier->after_job || courier->transfer || courier->replied;
}

int64_t
courier_pending(const struct courier *courier)
{
	return courier->receiver ? courier->pending : 0;
}
