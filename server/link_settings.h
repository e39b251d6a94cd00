/* The settings of the agents' link: TLS, and the limits on connections. */
#pragma once

#include "core/base/config.h"
#include "core/base/flags.h"
#include "core/base/msec.h"

struct link_settings {
	const char *tls_cert; /* paths; NULL without TLS */
	const char *tls_key;
	int64_t max_connections;
	msec idle_timeout;
};

#define DEFAULT_LINK_SETTINGS                                                                      \
	((struct link_settings){.max_connections = 1000, .idle_timeout = MINUTE})
#define LINK_KEYS "tls_cert", "tls_key", "max_connections", "idle_timeout"
#define LINK_FLAGS &tls_cert_flag, &tls_key_flag, &max_connections_flag, &idle_timeout_flag

extern const struct flag tls_cert_flag;
extern const struct flag tls_key_flag;
extern const struct flag max_connections_flag;
extern const struct flag idle_timeout_flag;

int link_settings_read(struct arena *arena, const struct config_node *root,
                       struct link_settings *link, struct err *err);
/* Puts the flags on top, and checks that the result suits the address `url`. */
int link_settings_finish(const struct args *args, const char *url, struct link_settings *link,
                         struct err *err);
bool link_settings_same(const struct link_settings *a, const struct link_settings *b);
