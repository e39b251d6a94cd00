#include "client/rpc.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
	CONNECT_TIMEOUT_SECONDS = 3,
	ANSWER_TIMEOUT_MS = 10000,
	/* Slow links get this much more time for each MiB of a request. */
	TIMEOUT_PER_MIB_MS = 4000,
	TRIES = 2,
};

/* Never closed: nng_close can hang after a broken upload, and the process is about to end. */
struct rpc {
	nng_socket socket;
	nng_dialer dialer;
	bool connected;
};

struct dial {
	nng_dialer dialer;
	int status;
};

Wire__Request *
rpc_new_request(struct arena *arena, Wire__Request__CallCase call)
{
	Wire__Request *request = WIRE_NEW(arena, request);

	WIRE_SET(request, version, WIRE_VERSION);
	request->call_case = call;
	return request;
}

static int
open_socket(struct rpc *rpc)
{
	int status = nng_req0_open(&rpc->socket);

	/* nng would resend for ever, also a message that the server drops for its size. */
	if (status == 0)
		status = nng_socket_set_ms(rpc->socket, NNG_OPT_REQ_RESENDTIME,
		                           NNG_DURATION_INFINITE);
	if (status == 0)
		status = nng_socket_set_size(rpc->socket, NNG_OPT_RECVMAXSZ, WIRE_MAX_BYTES);
	return status;
}

static void *
dial_and_wait(void *context)
{
	struct dial *dial = context;

	dial->status = nng_dialer_start(dial->dialer, 0);
	return NULL;
}

/* Only a blocking dial tells why it failed, and it obeys no timeout: so it gets a thread. */
static int
connect_to(struct rpc *rpc, const char *url)
{
	struct timespec deadline;
	struct dial dial = {0};
	pthread_t thread;
	int status = nng_dialer_create(&dial.dialer, rpc->socket, url);

	if (status != 0)
		return status;
	if (pthread_create(&thread, NULL, dial_and_wait, &dial) != 0)
		return NNG_ENOMEM;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += CONNECT_TIMEOUT_SECONDS;
	if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
		nng_dialer_close(dial.dialer);
		pthread_join(thread, NULL);
		return NNG_ETIMEDOUT;
	}
	if (dial.status != 0)
		nng_dialer_close(dial.dialer);
	rpc->dialer = dial.dialer;
	rpc->connected = dial.status == 0;
	return dial.status;
}

static int
exchange(struct rpc *rpc, struct str bytes, msec timeout, nng_msg **answer)
{
	int status =
		nng_socket_set_ms(rpc->socket, NNG_OPT_SENDTIMEO, CONNECT_TIMEOUT_SECONDS * 1000);

	if (status == 0)
		status = nng_socket_set_ms(rpc->socket, NNG_OPT_RECVTIMEO, (nng_duration)timeout);
	if (status == 0)
		status = nng_send(rpc->socket, wire_bytes(bytes).data, bytes.len, 0);
	if (status == 0)
		status = nng_recvmsg(rpc->socket, answer, 0);
	if (status != 0) {
		nng_dialer_close(rpc->dialer);
		rpc->connected = false;
	}
	return status;
}

static int
explain(int status, const char *url, struct err *err)
{
	if (status == NNG_ENOTSUP || status == NNG_EINVAL || !str_has(str_of(url), "://"))
		return err_set(err, ERR_INVALID, "'%s' is not a server's address; write it like %s",
		               url, WIRE_DEFAULT_URL);
	return err_set(err, ERR_UNAVAILABLE,
	               "no answer from the server at %s: %s; start lapwingd, or name it with "
	               "--server or LAPWING_SERVER",
	               url,
	               status == NNG_EADDRINVAL ? "Unknown host or port" : nng_strerror(status));
}

static int
send_and_receive(struct invocation *invocation, struct str bytes, msec timeout, nng_msg **answer,
                 struct err *err)
{
	const char *url = invocation->settings.server;
	int status = 0;

	if (!invocation->rpc) {
		invocation->rpc = ARENA_NEW(invocation->arena, struct rpc);
		status = open_socket(invocation->rpc);
	}
	for (int tries_left = TRIES; status == 0; status = 0) {
		if (!invocation->rpc->connected && (status = connect_to(invocation->rpc, url)) != 0)
			break;
		status = exchange(invocation->rpc, bytes, timeout, answer);
		if (status != NNG_ECONNRESET || --tries_left == 0)
			break;
	}
	return status == 0 ? 0 : explain(status, url, err);
}

static int
check_response(const Wire__Response *response, Wire__Response__ResultCase expected, const char *url,
               struct err *err)
{
	if (response->result_case == WIRE__RESPONSE__RESULT_ERROR) {
		const Wire__Error *error = response->error;
		bool known = error->kind >= WIRE__ERROR__KIND__INVALID &&
		             error->kind <= WIRE__ERROR__KIND__INTERNAL;

		return err_set(err, known ? (enum err_kind)error->kind : ERR_INTERNAL, "%s: %s",
		               url, error->text ? error->text : "the request was refused");
	}
	if (response->result_case != expected)
		return err_set(err, ERR_INTERNAL, "%s gave an unexpected answer; is it lapwingd?",
		               url);
	return 0;
}

/* Added at the last moment, so that no spooled or printed request holds it. */
static struct str
pack_with_token(struct arena *arena, Wire__Request request, const char *token)
{
	request.token = wire_text(token);
	return wire_pack(arena, &request.base);
}

int
rpc_call(struct invocation *invocation, struct arena *arena, const Wire__Request *request,
         Wire__Response__ResultCase expected, Wire__Response **response, struct err *err)
{
	struct str bytes = pack_with_token(arena, *request, invocation->settings.token);
	msec timeout = ANSWER_TIMEOUT_MS + (msec)(bytes.len / MIB(1)) * TIMEOUT_PER_MIB_MS;
	const char *url = invocation->settings.server;
	nng_msg *answer = NULL;

	/* The server would drop the connection without a word. nng adds a few bytes of its own. */
	if (bytes.len > WIRE_MAX_BYTES - KIB(1))
		return err_set(err, ERR_LIMIT, "the request is larger than %zu MiB; split the run",
		               WIRE_MAX_BYTES >> 20);
	if (request->call_case == WIRE__REQUEST__CALL_FOLLOW_ALERTS)
		timeout += request->follow_alerts->wait_ms;
	if (send_and_receive(invocation, bytes, timeout, &answer, err) < 0)
		return -1;
	*response = wire_unpack(arena, &wire__response__descriptor,
	                        (struct str){nng_msg_body(answer), nng_msg_len(answer)}, err);
	nng_msg_free(answer);
	if (!*response)
		return err_wrap(err, "cannot read the answer from %s", url);
	return check_response(*response, expected, url, err);
}
