/*
 * Each slot is an nng context that serves one request at a time. nng's threads only wake the
 * slot's event; everything else happens on the loop.
 *
 *   RECEIVING -> WORKING -> SENDING -> RECEIVING
 *                 ^   v
 *                 parked (see polls.h)
 */
#include "server/rpc/front.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/supplemental/util/platform.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "server/log.h"
#include "server/rpc/listen.h"
#include "server/rpc/peers.h"
#include "server/rpc/polls.h"
#include "server/rpc/rpc.h"

enum {
	/* Bounds the search where the limit on open files is in the millions. */
	MOST_DESCRIPTORS = 65536
};

union address {
	struct sockaddr any;
	struct sockaddr_in four;
	struct sockaddr_in6 six;
};

/* 0 unless that end is a TCP address. */
static uint16_t
port_of(int fd, bool remote)
{
	union address address = {.six = {0}};
	socklen_t size = sizeof(address);

	if ((remote ? getpeername(fd, &address.any, &size) : getsockname(fd, &address.any, &size)) <
	    0)
		return 0;
	if (address.any.sa_family == AF_INET6)
		return ntohs(address.six.sin6_port);
	return address.any.sa_family == AF_INET ? ntohs(address.four.sin_port) : 0;
}

/* By what we sent, because a peer can keep dripping bytes. */
static bool
is_stalled(int fd, msec limit)
{
	struct tcp_info info = {0};
	socklen_t size = sizeof(info);

	return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
	       info.tcpi_state == TCP_ESTABLISHED && info.tcpi_last_data_sent >= limit;
}

/*
 * nng 1.5 waits for ever for a TLS handshake and shows it to no callback, so this looks among the
 * descriptors for connections to `port` that are not yet `peers` and were sent nothing for `limit`.
 * The descriptor stays nng's, which closes it once its read fails.
 */
static void
handshakes_end_stalled(uint16_t port, struct peers *peers, msec limit)
{
	long count = MIN(sysconf(_SC_OPEN_MAX), MOST_DESCRIPTORS);

	/* Listing /proc/self/fd would fail just when it matters: with no descriptor left. */
	for (int fd = 0; fd < count; fd++) {
		if (port_of(fd, false) == port && is_stalled(fd, limit) &&
		    !peers_has_port(peers, port_of(fd, true)))
			shutdown(fd, SHUT_RDWR);
	}
}

enum {
	SLOTS = 512,
	/* With every slot parked, other requests would wait and be told nothing. */
	MAX_PARKED = SLOTS / 2,
	SEND_TIMEOUT_MS = 30000,
	/* nng reports a reply as sent before it has been written. */
	LINGER_MS = 50,
	HANDSHAKE_LIMIT_MS = 10000,
};

#define MAX_BYTES_IN_FLIGHT MIB(128)
/* Requests up to this size are always taken: the number of slots bounds them. */
#define SMALL_REQUEST_BYTES KIB(256)

enum slot_state {
	RECEIVING,
	WORKING,
	SENDING,
};

struct rpc_slot {
	struct job job; /* first, so that a job is its slot */
	struct rpc_front *front;
	enum slot_state state;
	nng_ctx context;
	nng_aio *aio;
	struct event *aio_done;
	nng_pipe pipe;
	size_t bytes; /* its share of bytes_in_flight */
	struct exchange exchange;
	msec wait_until;
	struct long_poll poll;
};

struct rpc_front {
	struct workers *workers;
	nng_socket socket;
	struct peers *peers;
	struct event *tick;
	struct event *handshake_tick;
	msec handshake_limit;
	struct polls *polls;
	struct buffer url;
	struct rpc_slot slots[SLOTS];
	size_t bytes_in_flight;
	uint64_t refused_requests;
	uint64_t refusals_logged;
	msec next_refusal_warning;
	msec next_restart_warning;
	msec last_reply;
	bool draining;
};

static void
receive(struct rpc_slot *slot)
{
	slot->state = RECEIVING;
	nng_aio_set_timeout(slot->aio, NNG_DURATION_INFINITE);
	nng_ctx_recv(slot->context, slot->aio);
}

static void
reply(struct rpc_slot *slot, const Wire__Response *response)
{
	nng_msg *message = NULL;

	nng_msg_alloc(&message, wire__response__get_packed_size(response));
	wire__response__pack(response, nng_msg_body(must_have(message)));
	arena_close(slot->job.arena);
	slot->job.arena = NULL;
	slot->front->bytes_in_flight -= slot->bytes;
	slot->bytes = 0;
	slot->state = SENDING;
	slot->front->last_reply = msec_monotonic();
	nng_aio_set_msg(slot->aio, message);
	nng_aio_set_timeout(slot->aio, SEND_TIMEOUT_MS);
	nng_ctx_send(slot->context, slot->aio);
}

static void
start_work(void *context)
{
	struct rpc_slot *slot = context;

	slot->state = WORKING;
	slot->poll.changes_seen = polls_changes(slot->front->polls);
	workers_queue(slot->front->workers, &slot->job);
}

static int
prepare(struct job *job, struct call *call, struct err *err)
{
	struct exchange *exchange = &((struct rpc_slot *)job)->exchange;

	if (rpc_prepare(call, exchange, err) < 0)
		return -1;
	job->within = rpc_stays_within(exchange);
	return 0;
}

static int
serve(struct job *job, struct call *call, struct err *err)
{
	struct exchange *exchange = &((struct rpc_slot *)job)->exchange;
	int result = rpc_serve(call, exchange, err);

	job->prepare_again = exchange->outdated;
	return result;
}

static void
send_response(void *context)
{
	struct rpc_slot *slot = context;

	reply(slot, slot->exchange.response);
}

static void
park(struct rpc_slot *slot, msec wait)
{
	struct err err;

	slot->poll.pipe = slot->pipe;
	slot->poll.after = slot->exchange.response->events->cursor;
	/* From here on the poll must also see an alert that opens and ends between two looks. */
	WIRE_SET(slot->exchange.request->follow_alerts, after, slot->poll.after);
	if (polls_park(slot->front->polls, &slot->poll, wait, &err) < 0)
		reply(slot, rpc_refusal(slot->job.arena, &err));
}

static void
work_done(struct job *job)
{
	struct rpc_slot *slot = (struct rpc_slot *)job;
	msec wait = slot->wait_until - msec_monotonic();

	if (job->failed)
		reply(slot, rpc_refusal(job->arena, &job->err));
	else if (slot->exchange.response->result_case == WIRE__RESPONSE__RESULT_EVENTS &&
	         slot->exchange.response->events->n_events == 0 && wait > 0 &&
	         !slot->front->draining)
		park(slot, wait);
	else
		send_response(slot);
}

static bool
may_warn(msec *next)
{
	if (msec_monotonic() < *next)
		return false;
	*next = msec_monotonic() + MINUTE;
	return true;
}

static void
log_trouble(struct rpc_front *front)
{
	struct rpc_front_counts counts = rpc_front_count(front);
	uint64_t total =
		counts.refused_connections + counts.refused_polls + counts.refused_requests;

	if (counts.needs_restart && may_warn(&front->next_restart_warning))
		log_line(LOG_AT_ERROR, "nng no longer frees closed connections; restart lapwingd "
		                       "before it runs out of open files");
	if (total == front->refusals_logged || !may_warn(&front->next_refusal_warning))
		return;
	front->refusals_logged = total;
	log_line(LOG_AT_WARNING,
	         "at a limit; refused so far: connections %" PRIu64 ", followers %" PRIu64
	         ", requests %" PRIu64,
	         counts.refused_connections, counts.refused_polls, counts.refused_requests);
}

static void
on_tick(evutil_socket_t fd, short what, void *context)
{
	struct rpc_front *front = context;

	peers_close_idle(front->peers);
	polls_tend(front->polls, front->peers);
	log_trouble(front);
}

static void
on_handshake_tick(evutil_socket_t fd, short what, void *context)
{
	struct rpc_front *front = context;
	struct str url = buffer_str(&front->url), digits;
	int64_t port;

	if (str_take_last(&url, ":", &digits) && str_take_number(&digits, &port))
		handshakes_end_stalled((uint16_t)port, front->peers, front->handshake_limit);
}

/* A run counts at its decompressed size. A lone request is taken whatever its size. */
static int
reserve_bytes(struct rpc_slot *slot, struct err *err)
{
	struct rpc_front *front = slot->front;
	const Wire__Request *request = slot->exchange.request;
	size_t bytes = arena_size(slot->job.arena);

	if (request->call_case == WIRE__REQUEST__CALL_SUBMIT &&
	    request->submit->body_case == WIRE__SUBMIT__BODY_RUN_ZSTD)
		bytes += wire_zstd_size(wire_str(request->submit->run_zstd));
	if (bytes <= SMALL_REQUEST_BYTES)
		return 0;
	if (front->bytes_in_flight > 0 && front->bytes_in_flight + bytes > MAX_BYTES_IN_FLIGHT) {
		front->refused_requests++;
		return err_set(
			err, ERR_UNAVAILABLE,
			"the server is busy with large requests (%zu MiB at most); try again later",
			MAX_BYTES_IN_FLIGHT >> 20);
	}
	slot->bytes = bytes;
	front->bytes_in_flight += bytes;
	return 0;
}

static void
take_request(struct rpc_slot *slot, nng_msg *message)
{
	struct str bytes = {nng_msg_body(message), nng_msg_len(message)};
	struct err err;

	slot->job = (struct job){.arena = arena_open(), .run = serve, .done = work_done};
	slot->exchange = (struct exchange){0};
	slot->wait_until = msec_monotonic();
	if (rpc_read(slot->job.arena, bytes, &slot->exchange.request, &slot->job.access, &err) <
	            0 ||
	    reserve_bytes(slot, &err) < 0) {
		reply(slot, rpc_refusal(slot->job.arena, &err));
		return;
	}
	if (slot->exchange.request->call_case == WIRE__REQUEST__CALL_SUBMIT)
		slot->job.prepare = prepare;
	slot->job.series = rpc_series_decoded(slot->exchange.request);
	slot->job.heavy = slot->job.prepare ? slot->bytes > 0 : slot->job.series != NULL;
	/* A padded poll is not parked: it would hold its bytes for the whole wait. */
	if (slot->exchange.request->call_case == WIRE__REQUEST__CALL_FOLLOW_ALERTS &&
	    slot->bytes == 0)
		slot->wait_until +=
			MIN(MAX(slot->exchange.request->follow_alerts->wait_ms, 0), WIRE_MAX_WAIT);
	start_work(slot);
}

/* After an operation, the message that is ours to free, if any. */
static nng_msg *
take_message(struct rpc_slot *slot)
{
	bool succeeded = nng_aio_result(slot->aio) == 0;
	nng_msg *message = nng_aio_get_msg(slot->aio);

	nng_aio_set_msg(slot->aio, NULL);
	return succeeded == (slot->state == RECEIVING) ? message : NULL;
}

static void
on_aio_done(evutil_socket_t fd, short what, void *context)
{
	struct rpc_slot *slot = context;
	struct peers *peers = slot->front->peers;
	nng_msg *message = take_message(slot);
	bool received = message && slot->state == RECEIVING;

	if (slot->state == SENDING)
		peers_end_request(peers, slot->pipe);
	if (received)
		slot->pipe = nng_msg_get_pipe(message);
	if (received && peers_begin_request(peers, slot->pipe))
		take_request(slot, message);
	else
		receive(slot);
	nng_msg_free(message);
}

static void
wake_loop(void *context)
{
	struct rpc_slot *slot = context;

	event_active(slot->aio_done, 0, 0);
}

int
rpc_front_open(struct event_base *loop, struct workers *workers, const struct settings *settings,
               struct rpc_front **out, struct err *err)
{
	struct rpc_front *front = must_calloc(1, sizeof(*front));

	if (nng_rep0_open(&front->socket) != 0)
		must_have(NULL);
	front->peers = peers_watch(front->socket, &settings->link);
	if (listen_on(front->socket, settings->url, &settings->link, &front->url, err) < 0) {
		free(front);
		return -1;
	}
	front->tick = must_have(event_new(loop, -1, EV_PERSIST, on_tick, front));
	evtimer_add(front->tick, &(struct timeval){.tv_sec = 1});
	front->handshake_limit = MIN(settings->link.idle_timeout, HANDSHAKE_LIMIT_MS);
	front->handshake_tick =
		must_have(event_new(loop, -1, EV_PERSIST, on_handshake_tick, front));
	if (settings->link.tls_cert)
		evtimer_add(front->handshake_tick,
		            &(struct timeval){.tv_sec = front->handshake_limit / SECOND});
	front->workers = workers;
	front->polls = polls_open(
		loop, workers, MAX_PARKED,
		(struct poll_handler){.look_again = start_work, .give_up = send_response});
	for (size_t i = 0; i < SLOTS; i++) {
		struct rpc_slot *slot = &front->slots[i];

		slot->front = front;
		slot->poll.owner = slot;
		slot->aio_done = must_have(event_new(loop, -1, 0, on_aio_done, slot));
		if (nng_aio_alloc(&slot->aio, wake_loop, slot) != 0 ||
		    nng_ctx_open(&slot->context, front->socket) != 0)
			must_have(NULL);
		receive(slot);
	}
	*out = front;
	return 0;
}

const char *
rpc_front_url(const struct rpc_front *front)
{
	return front->url.data;
}

struct rpc_front_counts
rpc_front_count(const struct rpc_front *front)
{
	struct peer_counts peers = peers_count(front->peers);
	struct poll_counts polls = polls_count(front->polls);

	return (struct rpc_front_counts){
		.connections = peers.open,
		.parked_polls = polls.parked,
		.bytes_in_flight = front->bytes_in_flight,
		.needs_restart = peers.stuck,
		.refused_connections = peers.refused,
		.expired_connections = peers.expired,
		.refused_polls = polls.refused,
		.refused_requests = front->refused_requests + peers.dropped_requests,
	};
}

void
rpc_front_drain(struct rpc_front *front)
{
	front->draining = true;
	polls_give_up(front->polls);
}

/* The socket stays open until the process ends: nng_close can hang after a peer died mid-message.
 */
void
rpc_front_close(struct rpc_front *front)
{
	if (msec_monotonic() - front->last_reply < LINGER_MS)
		nng_msleep(LINGER_MS);
	for (size_t i = 0; i < SLOTS; i++) {
		struct rpc_slot *slot = &front->slots[i];

		nng_aio_stop(slot->aio);
		nng_msg_free(take_message(slot));
		nng_aio_free(slot->aio);
		event_free(slot->aio_done);
	}
	polls_close(front->polls);
	event_free(front->tick);
	event_free(front->handshake_tick);
	buffer_free(&front->url);
	free(front);
}
