#include "client/link/connection.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>
#include <nng/supplemental/tls/tls.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "proto/wire.h"

#define SYSTEM_CA_FILE "/etc/ssl/certs/ca-certificates.crt"

enum {
	CONNECT_TIMEOUT_SECONDS = 3,
	TRIES = 2,
};

/* Never closed: nng_close can hang after a broken upload, and the process is about to end. */
struct connection {
	const char *url;
	const char *host;
	const char *ca; /* NULL without TLS */
	nng_socket socket;
	nng_dialer dialer;
	enum {
		NO_DIALER,
		READY,
		CONNECTED
	} state;
};

static int
refuse_address(const struct connection *connection, struct err *err)
{
	return err_set(err, ERR_INVALID, "'%s' is not a server's address; write it like %s",
	               connection->url, WIRE_DEFAULT_URL);
}

static int
read_address(struct arena *arena, struct connection *connection, struct err *err)
{
	bool lacks_port;
	nng_url *parts;

	if (nng_url_parse(&parts, connection->url) != 0)
		return refuse_address(connection, err);
	connection->host = arena_strdup(arena, parts->u_hostname);
	lacks_port = str_has(str_of(parts->u_scheme), "tcp") && str_of(parts->u_port).len == 0;
	nng_url_free(parts);
	return lacks_port ? refuse_address(connection, err) : 0;
}

static int
require_certificate(struct connection *connection, struct err *err)
{
	nng_tls_config *config;
	int status = nng_tls_config_alloc(&config, NNG_TLS_MODE_CLIENT);

	if (status != 0)
		return err_set(err, ERR_INVALID, "cannot use TLS: %s", nng_strerror(status));
	status = nng_tls_config_ca_file(config, connection->ca);
	if (status == 0)
		status = nng_tls_config_auth_mode(config, NNG_TLS_AUTH_MODE_REQUIRED);
	/* Without this, any certificate from the authority would pass. */
	if (status == 0)
		status = nng_tls_config_server_name(config, connection->host);
	if (status == 0)
		status = nng_dialer_set_ptr(connection->dialer, NNG_OPT_TLS_CONFIG, config);
	nng_tls_config_free(config);
	if (status != 0)
		return err_set(err, ERR_INVALID,
		               "cannot read certificates from '%s': %s; name a PEM file with --ca "
		               "or LAPWING_CA",
		               connection->ca,
		               status == NNG_ENOENT ? "No such file" : nng_strerror(status));
	return 0;
}

static int
make_dialer(struct connection *connection, struct err *err)
{
	int status = nng_dialer_create(&connection->dialer, connection->socket, connection->url);

	if (status != 0)
		return refuse_address(connection, err);
	if (connection->ca && require_certificate(connection, err) < 0) {
		nng_dialer_close(connection->dialer);
		return -1;
	}
	connection->state = READY;
	return 0;
}

static const char *
system_authorities(void)
{
	const char *path = getenv("SSL_CERT_FILE");

	return path && path[0] ? path : SYSTEM_CA_FILE;
}

int
connection_open(struct arena *arena, const char *url, const char *ca, struct connection **out,
                struct err *err)
{
	struct connection *connection = ARENA_NEW(arena, struct connection);
	int status;

	*out = connection;
	connection->url = url;
	if (read_address(arena, connection, err) < 0)
		return -1;
	if (str_starts(str_of(url), "tls+"))
		connection->ca = ca ? ca : system_authorities();
	status = nng_req0_open(&connection->socket);
	/* nng would resend for ever, also a message that the server drops for its size. */
	if (status == 0)
		status = nng_socket_set_ms(connection->socket, NNG_OPT_REQ_RESENDTIME,
		                           NNG_DURATION_INFINITE);
	if (status == 0)
		status = nng_socket_set_ms(connection->socket, NNG_OPT_SENDTIMEO,
		                           CONNECT_TIMEOUT_SECONDS * 1000);
	if (status == 0)
		status = nng_socket_set_size(connection->socket, NNG_OPT_RECVMAXSZ, WIRE_MAX_BYTES);
	if (status != 0)
		return err_set(err, ERR_INTERNAL, "cannot open a socket: %s", nng_strerror(status));
	return make_dialer(connection, err);
}

/* Shared with a thread that may be left behind, so the last to let go frees it. */
struct dialling {
	nng_dialer dialer;
	int status;
	atomic_int users;
};

static void
let_go(struct dialling *dialling)
{
	if (atomic_fetch_sub(&dialling->users, 1) == 1)
		free(dialling);
}

static void *
dial_and_wait(void *context)
{
	struct dialling *dialling = context;

	dialling->status = nng_dialer_start(dialling->dialer, 0);
	let_go(dialling);
	return NULL;
}

/*
 * Only a blocking dial tells why it failed, and it obeys no timeout: so it gets a thread. That is
 * not waited for past the deadline, since a dial that is closed just as it starts never returns.
 */
static int
dial(struct connection *connection)
{
	struct dialling *dialling = must_calloc(1, sizeof(*dialling));
	int status = NNG_ETIMEDOUT;
	struct timespec deadline;
	pthread_t thread;

	dialling->dialer = connection->dialer;
	atomic_init(&dialling->users, 2);
	if (pthread_create(&thread, NULL, dial_and_wait, dialling) != 0) {
		free(dialling);
		return NNG_ENOMEM;
	}
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += CONNECT_TIMEOUT_SECONDS;
	if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) == 0)
		status = dialling->status;
	else
		pthread_detach(thread);
	let_go(dialling);
	return status;
}

static int
try_once(struct connection *connection, struct str request, msec timeout, nng_msg **answer)
{
	int status = connection->state == CONNECTED ? 0 : dial(connection);

	if (status == 0)
		status = nng_socket_set_ms(connection->socket, NNG_OPT_RECVTIMEO,
		                           (nng_duration)timeout);
	if (status == 0)
		status = nng_send(connection->socket, wire_bytes(request).data, request.len, 0);
	if (status == 0)
		status = nng_recvmsg(connection->socket, answer, 0);
	if (status != 0)
		nng_dialer_close(connection->dialer);
	connection->state = status == 0 ? CONNECTED : NO_DIALER;
	return status;
}

static int
explain(const struct connection *connection, int status, struct err *err)
{
	const char *advice = "start lapwingd, or name it with --server or LAPWING_SERVER";

	if (connection->ca && (status == NNG_ECRYPTO || status == NNG_EPEERAUTH))
		return err_set(
			err, ERR_UNAVAILABLE,
			"no trusted TLS connection to %s: the server needs a current certificate "
			"for the name '%s', signed by an authority in '%s' (--ca)",
			connection->url, connection->host, connection->ca);
	if (status == NNG_ECONNRESET || status == NNG_ECONNSHUT || status == NNG_ECLOSED ||
	    status == NNG_EPROTO)
		advice = "it may be stopping or out of connections, or TLS is on at one end only";
	if (status == NNG_ETIMEDOUT)
		advice = "start lapwingd, or check that this is its --listen port and not that of "
			 "its pages";
	return err_set(
		err, ERR_UNAVAILABLE, "no answer from the server at %s: %s; %s", connection->url,
		status == NNG_EADDRINVAL ? "Unknown host or port" : nng_strerror(status), advice);
}

int
connection_exchange(struct connection *connection, struct arena *arena, struct str request,
                    msec timeout, struct str *answer, struct err *err)
{
	int status = NNG_ECONNRESET;
	nng_msg *message = NULL;

	for (int tries = 0; tries < TRIES && status == NNG_ECONNRESET; tries++) {
		if (connection->state == NO_DIALER && make_dialer(connection, err) < 0)
			return -1;
		status = try_once(connection, request, timeout, &message);
	}
	if (status != 0)
		return explain(connection, status, err);
	answer->len = nng_msg_len(message);
	answer->data = arena_copy(arena, nng_msg_body(message), answer->len, 1);
	nng_msg_free(message);
	return 0;
}
