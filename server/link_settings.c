#include "server/link_settings.h"

#include "core/base/config_values.h"

enum {
	MOST_CONNECTIONS = 10000
};

const struct flag tls_cert_flag = {"tls-cert", "FILE", "the PEM certificate chain for tls+tcp://"};
const struct flag tls_key_flag = {"tls-key", "FILE", "its PEM private key"};
const struct flag max_connections_flag = {"max-connections", "N",
                                          "agents connected at once (default 1000)"};
const struct flag idle_timeout_flag = {"idle-timeout", "TIME",
                                       "the wait for an agent's whole request (default 60s)"};

int
link_settings_read(struct arena *arena, const struct config_node *root, struct link_settings *link,
                   struct err *err)
{
	if (config_get_path(arena, root, "tls_cert", &link->tls_cert, err) < 0 ||
	    config_get_path(arena, root, "tls_key", &link->tls_key, err) < 0 ||
	    config_get_integer(root, "max_connections", 1, MOST_CONNECTIONS, &link->max_connections,
	                       err) < 0 ||
	    config_get_duration(root, "idle_timeout", &link->idle_timeout, err) < 0)
		return -1;
	if (link->idle_timeout < SECOND)
		return config_fail(config_find(root, "idle_timeout"), err,
		                   "'idle_timeout' must be 1s or more");
	return 0;
}

static int
read_idle_flag(const struct args *args, msec *timeout, struct err *err)
{
	const char *text = args_get(args, &idle_timeout_flag);
	struct str rest = str_of(text);

	if (text && (!msec_take_duration(&rest, timeout) || rest.len > 0 || *timeout < SECOND))
		return err_set(err, ERR_INVALID,
		               "--idle-timeout takes a time of 1s or more, such as 90s, not '%s'",
		               text);
	return 0;
}

int
link_settings_finish(const struct args *args, const char *url, struct link_settings *link,
                     struct err *err)
{
	bool uses_tls = str_starts(str_of(url), "tls+");

	if (args_get(args, &tls_cert_flag))
		link->tls_cert = args_get(args, &tls_cert_flag);
	if (args_get(args, &tls_key_flag))
		link->tls_key = args_get(args, &tls_key_flag);
	if (uses_tls && (!link->tls_cert || !link->tls_key))
		return err_set(
			err, ERR_INVALID,
			"%s needs --tls-cert and --tls-key (tls_cert and tls_key in the file)",
			url);
	if (!uses_tls && (link->tls_cert || link->tls_key))
		return err_set(err, ERR_INVALID,
		               "%s would not use the TLS certificate or key; listen on "
		               "tls+tcp://HOST:PORT",
		               url);
	if (read_idle_flag(args, &link->idle_timeout, err) < 0)
		return -1;
	return args_get_integer(args, &max_connections_flag, 1, MOST_CONNECTIONS,
	                        &link->max_connections, err);
}

bool
link_settings_same(const struct link_settings *a, const struct link_settings *b)
{
	return str_same(str_of(a->tls_cert), str_of(b->tls_cert)) &&
	       str_same(str_of(a->tls_key), str_of(b->tls_key)) &&
	       a->max_connections == b->max_connections && a->idle_timeout == b->idle_timeout;
}
