#include "server/exposure.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "server/log.h"
#include "store/tokens.h"

bool
address_is_loopback(const char *address)
{
	struct str host = str_of(address), scheme = {0}, port;
	char text[INET6_ADDRSTRLEN + 1];
	struct in6_addr six;
	struct in_addr four;

	if (str_take_until(&host, "://", &scheme) &&
	    (str_is(scheme, "ipc") || str_is(scheme, "unix")))
		return true;
	if (!str_ends(host, "]"))
		str_take_last(&host, ":", &port);
	if (str_take(&host, "["))
		str_take_suffix(&host, "]");
	snprintf(text, sizeof(text), "%.*s", STR_ARG(host));
	if (inet_pton(AF_INET, text, &four) == 1)
		return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	if (inet_pton(AF_INET6, text, &six) == 1)
		return IN6_IS_ADDR_LOOPBACK(&six);
	return str_is_nocase(host, "localhost");
}

static int
has_tokens(const char *database, bool *any, struct err *err)
{
	struct arena *arena;
	struct store *store;
	int result;

	if (store_open(database, &store, err) < 0)
		return -1;
	arena = arena_open();
	result = store_has_tokens(store, arena, any, err);
	arena_close(arena);
	store_close(store);
	return result;
}

int
exposure_check(const struct settings *settings, const char *address, struct err *err)
{
	bool guarded;

	if (address_is_loopback(address))
		return 0;
	if (has_tokens(settings->database, &guarded, err) < 0)
		return -1;
	if (guarded)
		return 0;
	if (!settings->allow_anonymous)
		return err_set(
			err, ERR_DENIED,
			"anyone who reaches %s could read and change everything; make a token with "
			"`lapwingd token create`, or pass --allow-anonymous",
			address);
	log_line(LOG_AT_WARNING, "anyone who reaches %s can read and change everything", address);
	return 0;
}
