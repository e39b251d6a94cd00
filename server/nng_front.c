/*
 * Each slot is an nng context that serves one request at a time. nng's threads only wake the
 * slot's event; everything else happens on the loop.
 *
 *   RECEIVING -> WORKING -> SENDING -> RECEIVING
 *                 ^   v
 *                 PARKED (a long poll with nothing to report yet)
 */
#include "server/nng_front.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/supplemental/util/platform.h>
#include <stdlib.h>

#include "core/base/buffer.h"
#include "server/rpc.h"

enum {
	SLOTS = 512,
	/* With every slot parked, other requests would wait and be told nothing. */
	MAX_PARKED = SLOTS / 2,
	SEND_TIMEOUT_MS = 30000,
	/* nng reports a reply as sent before it has been written. */
	LINGER_MS = 50,
};

enum slot_state {
	RECEIVING,
	WORKING,
	PARKED,
	SENDING,
};

struct slot {
	struct job job; /* first, so that a job is its slot */
	struct nng_front *front;
	enum slot_state state;
	nng_ctx context;
	nng_aio *aio;
	struct event *aio_done;
	struct event *wait_over;
	Wire__Request *request;
	Wire__Response *response;
	msec wait_until;
	uint64_t alert_changes_seen;
};

struct nng_front {
	struct workers *workers;
	nng_socket socket;
	struct buffer url;
	struct slot slots[SLOTS];
	size_t parked;
	uint64_t alert_changes;
	msec last_reply;
	bool draining;
};

static void
receive(struct slot *slot)
{
	slot->state = RECEIVING;
	nng_aio_set_timeout(slot->aio, NNG_DURATION_INFINITE);
	nng_ctx_recv(slot->context, slot->aio);
}

static void
reply(struct slot *slot, const Wire__Response *response)
{
	nng_msg *message = NULL;

	nng_msg_alloc(&message, wire__response__get_packed_size(response));
	wire__response__pack(response, nng_msg_body(must_have(message)));
	arena_close(slot->job.arena);
	slot->job.arena = NULL;
	slot->state = SENDING;
	slot->front->last_reply = msec_monotonic();
	nng_aio_set_msg(slot->aio, message);
	nng_aio_set_timeout(slot->aio, SEND_TIMEOUT_MS);
	nng_ctx_send(slot->context, slot->aio);
}

static void
start_work(struct slot *slot)
{
	slot->state = WORKING;
	slot->alert_changes_seen = slot->front->alert_changes;
	workers_queue(slot->front->workers, &slot->job);
}

static int
serve(struct job *job, struct call *call, struct err *err)
{
	struct slot *slot = (struct slot *)job;

	return rpc_serve(call, slot->request, &slot->response, err);
}

static void
park(struct slot *slot, msec wait)
{
	struct timeval timeout = {wait / SECOND, wait % SECOND * 1000};

	/* From here on the poll must also see an alert that opens and ends between two looks. */
	WIRE_SET(slot->request->follow_alerts, after, slot->response->events->cursor);
	if (slot->alert_changes_seen != slot->front->alert_changes) {
		start_work(slot);
	} else if (slot->front->parked < MAX_PARKED) {
		slot->state = PARKED;
		slot->front->parked++;
		evtimer_add(slot->wait_over, &timeout);
	} else {
		struct err err;

		err_fill(&err, ERR_UNAVAILABLE, "%d followers are waiting already; try again later",
		         MAX_PARKED);
		reply(slot, rpc_refusal(slot->job.arena, &err));
	}
}

static void
unpark(struct slot *slot)
{
	evtimer_del(slot->wait_over);
	slot->front->parked--;
}

static void
work_done(struct job *job)
{
	struct slot *slot = (struct slot *)job;
	msec wait = slot->wait_until - msec_monotonic();

	if (job->failed)
		reply(slot, rpc_refusal(job->arena, &job->err));
	else if (slot->response->result_case == WIRE__RESPONSE__RESULT_EVENTS &&
	         slot->response->events->n_events == 0 && wait > 0 && !slot->front->draining)
		park(slot, wait);
	else
		reply(slot, slot->response);
}

static void
on_wait_over(evutil_socket_t fd, short what, void *context)
{
	struct slot *slot = context;

	unpark(slot);
	reply(slot, slot->response);
}

static void
on_alerts_changed(void *context)
{
	struct nng_front *front = context;

	front->alert_changes++;
	for (size_t i = 0; i < SLOTS && front->parked > 0; i++) {
		if (front->slots[i].state == PARKED) {
			unpark(&front->slots[i]);
			start_work(&front->slots[i]);
		}
	}
}

static void
take_request(struct slot *slot, nng_msg *message)
{
	struct str bytes = {nng_msg_body(message), nng_msg_len(message)};
	struct err err;

	slot->job = (struct job){.arena = arena_open(), .run = serve, .done = work_done};
	slot->wait_until = msec_monotonic();
	if (rpc_read(slot->job.arena, bytes, &slot->request, &slot->job.access, &err) < 0) {
		reply(slot, rpc_refusal(slot->job.arena, &err));
		return;
	}
	if (slot->request->call_case == WIRE__REQUEST__CALL_FOLLOW_ALERTS)
		slot->wait_until +=
			MIN(MAX(slot->request->follow_alerts->wait_ms, 0), WIRE_MAX_WAIT);
	start_work(slot);
}

/* After an operation, the message that is ours to free, if any. */
static nng_msg *
take_message(struct slot *slot)
{
	bool succeeded = nng_aio_result(slot->aio) == 0;
	nng_msg *message = nng_aio_get_msg(slot->aio);

	nng_aio_set_msg(slot->aio, NULL);
	return succeeded == (slot->state == RECEIVING) ? message : NULL;
}

static void
on_aio_done(evutil_socket_t fd, short what, void *context)
{
	struct slot *slot = context;
	nng_msg *message = take_message(slot);

	if (message && slot->state == RECEIVING)
		take_request(slot, message);
	else
		receive(slot);
	nng_msg_free(message);
}

static void
wake_loop(void *context)
{
	struct slot *slot = context;

	event_active(slot->aio_done, 0, 0);
}

static int
listen_on(struct nng_front *front, const char *url)
{
	struct str without_port = str_of(url);
	nng_listener listener;
	int status, port;

	/* The default is no limit, and a peer's claim of a size is allocated at once. */
	status = nng_socket_set_size(front->socket, NNG_OPT_RECVMAXSZ, WIRE_MAX_BYTES);
	if (status == 0)
		status = nng_listen(front->socket, url, &listener, 0);
	if (status == 0 && str_take_suffix(&without_port, ":0") &&
	    nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port) == 0)
		buffer_printf(&front->url, "%.*s:%d", STR_ARG(without_port), port);
	else
		buffer_puts(&front->url, url);
	return status;
}

int
nng_front_open(struct event_base *loop, struct workers *workers, const char *url,
               struct nng_front **out, struct err *err)
{
	struct nng_front *front = must_calloc(1, sizeof(*front));
	int status = nng_rep0_open(&front->socket);

	if (status == 0)
		status = listen_on(front, url);
	if (status != 0) {
		buffer_free(&front->url);
		free(front);
		return err_set(err, ERR_INVALID, "cannot listen on %s: %s; %s", url,
		               nng_strerror(status),
		               status == NNG_EADDRINUSE
		                       ? "stop the other server, or pass another --listen"
		                       : "--listen takes an address such as " WIRE_DEFAULT_URL);
	}
	front->workers = workers;
	workers_watch_alerts(workers, on_alerts_changed, front);
	for (size_t i = 0; i < SLOTS; i++) {
		struct slot *slot = &front->slots[i];

		slot->front = front;
		slot->aio_done = must_have(event_new(loop, -1, 0, on_aio_done, slot));
		slot->wait_over = must_have(evtimer_new(loop, on_wait_over, slot));
		if (nng_aio_alloc(&slot->aio, wake_loop, slot) != 0 ||
		    nng_ctx_open(&slot->context, front->socket) != 0)
			must_have(NULL);
		receive(slot);
	}
	*out = front;
	return 0;
}

const char *
nng_front_url(const struct nng_front *front)
{
	return front->url.data;
}

void
nng_front_drain(struct nng_front *front)
{
	front->draining = true;
	for (size_t i = 0; i < SLOTS; i++) {
		if (front->slots[i].state == PARKED)
			on_wait_over(-1, 0, &front->slots[i]);
	}
}

/* The socket stays open until the process ends: nng_close can hang after a peer died mid-message.
 */
void
nng_front_close(struct nng_front *front)
{
	if (msec_monotonic() - front->last_reply < LINGER_MS)
		nng_msleep(LINGER_MS);
	for (size_t i = 0; i < SLOTS; i++) {
		struct slot *slot = &front->slots[i];

		nng_aio_stop(slot->aio);
		nng_msg_free(take_message(slot));
		nng_aio_free(slot->aio);
		event_free(slot->aio_done);
		event_free(slot->wait_over);
	}
	buffer_free(&front->url);
	free(front);
}
