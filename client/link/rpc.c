#include "client/link/rpc.h"

#include "client/link/connection.h"
#include "client/output.h"

enum {
	ANSWER_TIMEOUT_MS = 10000,
	/* Slow links get this much more time for each MiB of a request. */
	TIMEOUT_PER_MIB_MS = 4000,
};

struct rpc {
	VEC(struct connection *) connections; /* one for each of the settings' servers */
	size_t current;                       /* the last that answered */
};

Wire__Request *
rpc_new_request(struct arena *arena, Wire__Request__CallCase call)
{
	Wire__Request *request = WIRE_NEW(arena, request);

	WIRE_SET(request, version, WIRE_VERSION);
	request->call_case = call;
	return request;
}

int
rpc_check_size(const Wire__Request *request, struct err *err)
{
	/* The server would drop the connection without a word. nng adds a few bytes of its own. */
	if (wire__request__get_packed_size(request) > WIRE_MAX_BYTES - KIB(1))
		return err_set(err, ERR_LIMIT, "the request is larger than %zu MiB; split the run",
		               WIRE_MAX_BYTES >> 20);
	return 0;
}

/* All at once, so that a mistake in a spare address does not wait for an outage to show. */
static int
open_connections(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	struct rpc *rpc = ARENA_NEW(arena, struct rpc);

	VEC_EACH(url, &invocation->settings.servers) {
		if (connection_open(arena, *url, invocation->settings.ca,
		                    VEC_PUSH(arena, &rpc->connections), err) < 0)
			return -1;
	}
	invocation->rpc = rpc;
	return 0;
}

const char *
rpc_server(const struct invocation *invocation)
{
	return invocation->settings.servers.items[invocation->rpc ? invocation->rpc->current : 0];
}

static int
read_answer(struct arena *arena, struct str answer, Wire__Response__ResultCase expected,
            const char *url, Wire__Response **out, struct err *err)
{
	Wire__Response *response = wire_unpack(arena, &wire__response__descriptor, answer, err);

	if (!response && err->kind == ERR_LIMIT)
		return err_wrap(err, "cannot read the answer from %s", url);
	if (response && response->result_case == WIRE__RESPONSE__RESULT_ERROR) {
		const Wire__Error *error = response->error;
		bool known = error->kind >= WIRE__ERROR__KIND__INVALID &&
		             error->kind <= WIRE__ERROR__KIND__INTERNAL;

		*out = response;
		return err_set(err, known ? (enum err_kind)error->kind : ERR_INTERNAL, "%s: %s",
		               url, error->text ? error->text : "the request was refused");
	}
	if (!response || response->result_case != expected)
		return err_set(err, ERR_UNAVAILABLE,
		               "%s gave an unexpected answer; is it lapwingd?", url);
	*out = response;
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
	struct str bytes = pack_with_token(arena, *request, invocation->settings.token), answer;
	msec timeout = ANSWER_TIMEOUT_MS + (msec)(bytes.len / MIB(1)) * TIMEOUT_PER_MIB_MS;
	const char *failures = NULL;
	struct rpc *rpc;

	*response = NULL;
	if (rpc_check_size(request, err) < 0 ||
	    (!invocation->rpc && open_connections(invocation, err) < 0))
		return -1;
	if (request->call_case == WIRE__REQUEST__CALL_FOLLOW_ALERTS)
		timeout += request->follow_alerts->wait_ms;
	rpc = invocation->rpc;
	for (size_t tried = 0; tried < rpc->connections.count; tried++) {
		const char *url = rpc_server(invocation);

		if (connection_exchange(rpc->connections.items[rpc->current], arena, bytes, timeout,
		                        &answer, err) == 0 &&
		    read_answer(arena, answer, expected, url, response, err) == 0) {
			if (failures)
				output_notice("warning: %s; using %s", failures, url);
			return 0;
		}
		if (err->kind != ERR_UNAVAILABLE)
			return -1;
		*response = NULL;
		failures = arena_printf(arena, "%s%s%s", failures ? failures : "",
		                        failures ? "; " : "", err->text);
		rpc->current = (rpc->current + 1) % rpc->connections.count;
	}
	return err_set(err, ERR_UNAVAILABLE, "%s", failures);
}
