#include "server/rpc/listen.h"

#include <errno.h>
#include <event2/util.h>
#include <mbedtls/pk.h>
#include <mbedtls/version.h>
#include <mbedtls/x509_crt.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/supplemental/tls/tls.h>
#include <stdio.h>

#include "proto/wire.h"

#define PEM_MAX_BYTES KIB(256)

static int
read_pem(struct arena *arena, const char *path, const char **pem, struct err *err)
{
	char *text = arena_alloc(arena, PEM_MAX_BYTES + 1, 1);
	FILE *file = fopen(path, "re");
	bool failed = !file || (fread(text, 1, PEM_MAX_BYTES, file) == 0 && ferror(file));

	if (failed)
		err_fill(err, ERR_INVALID, "cannot read '%s': %s", path, strerror(errno));
	if (file)
		fclose(file);
	*pem = text;
	return failed ? -1 : 0;
}

/* From version 3 on, the calls that use a private key also take a source of random bytes. */
#if MBEDTLS_VERSION_MAJOR >= 3
static int
fill_randomly(void *context, unsigned char *bytes, size_t count)
{
	evutil_secure_rng_get_bytes(bytes, count);
	return 0;
}

#define WITH_RANDOMNESS(call, ...) call(__VA_ARGS__, fill_randomly, NULL)
#else
#define WITH_RANDOMNESS(call, ...) call(__VA_ARGS__)
#endif

/* nng takes any key with any certificate, and every handshake then fails without a cause. */
static bool
is_wrong_key(const char *chain_pem, const char *key_pem)
{
	bool wrong;
	mbedtls_x509_crt chain;
	mbedtls_pk_context key;

	mbedtls_x509_crt_init(&chain);
	mbedtls_pk_init(&key);
	wrong = mbedtls_x509_crt_parse(&chain, (const uint8_t *)chain_pem, strlen(chain_pem) + 1) ==
	                0 &&
	        WITH_RANDOMNESS(mbedtls_pk_parse_key, &key, (const uint8_t *)key_pem,
	                        strlen(key_pem) + 1, NULL, 0) == 0 &&
	        WITH_RANDOMNESS(mbedtls_pk_check_pair, &chain.pk, &key) != 0;
	mbedtls_pk_free(&key);
	mbedtls_x509_crt_free(&chain);
	return wrong;
}

static int
use_certificate(struct arena *arena, nng_listener listener, const struct link_settings *link,
                struct err *err)
{
	const char *chain, *key;
	nng_tls_config *config;
	int status;

	if (read_pem(arena, link->tls_cert, &chain, err) < 0 ||
	    read_pem(arena, link->tls_key, &key, err) < 0)
		return -1;
	if (is_wrong_key(chain, key))
		return err_set(err, ERR_INVALID, "'%s' is not the key of the certificate '%s'",
		               link->tls_key, link->tls_cert);
	status = nng_tls_config_alloc(&config, NNG_TLS_MODE_SERVER);
	if (status == 0) {
		status = nng_tls_config_own_cert(config, chain, key, NULL);
		if (status == 0)
			status = nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, config);
		nng_tls_config_free(config);
	}
	if (status != 0)
		return err_set(
			err, ERR_INVALID,
			"cannot use the certificate '%s' with the key '%s': %s; both must be "
			"PEM, and the key must have no passphrase",
			link->tls_cert, link->tls_key, nng_strerror(status));
	return 0;
}

static int
explain(int status, const char *url, struct err *err)
{
	return err_set(err, ERR_INVALID, "cannot listen on %s: %s; %s", url, nng_strerror(status),
	               status == NNG_EADDRINUSE
	                       ? "stop the other server, or pass another --listen"
	                       : "--listen takes an address such as " WIRE_DEFAULT_URL);
}

static int
make_listener(nng_socket socket, const char *url, const struct link_settings *link,
              nng_listener *listener, struct err *err)
{
	/* The default is no limit, and a peer's claim of a size is allocated at once. */
	int status = nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, WIRE_MAX_BYTES);
	struct arena *arena;
	int result;

	if (status == 0)
		status = nng_listener_create(listener, socket, url);
	if (status != 0)
		return explain(status, url, err);
	if (!link->tls_cert)
		return 0;
	arena = arena_open();
	result = use_certificate(arena, *listener, link, err);
	arena_close(arena);
	return result;
}

int
listen_check(const char *url, const struct link_settings *link, struct err *err)
{
	nng_listener listener;
	nng_socket socket;
	int result = nng_rep0_open(&socket);

	if (result != 0)
		return err_set(err, ERR_INTERNAL, "cannot open a socket: %s", nng_strerror(result));
	result = make_listener(socket, url, link, &listener, err);
	nng_close(socket);
	return result;
}

int
listen_on(nng_socket socket, const char *url, const struct link_settings *link,
          struct buffer *bound, struct err *err)
{
	struct str without_port = str_of(url);
	nng_listener listener;
	int status, port;

	if (make_listener(socket, url, link, &listener, err) < 0)
		return -1;
	status = nng_listener_start(listener, 0);
	if (status != 0)
		return explain(status, url, err);
	if (str_take_suffix(&without_port, ":0") &&
	    nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port) == 0)
		buffer_printf(bound, "%.*s:%d", STR_ARG(without_port), port);
	else
		buffer_puts(bound, url);
	return 0;
}
