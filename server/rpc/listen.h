/* Opens the address that agents dial, with or without TLS. */
#pragma once

#include <nng/nng.h>

#include "server/link_settings.h"

/* Appends the address to `bound`, with the port that the system chose for port 0. */
int listen_on(nng_socket socket, const char *url, const struct link_settings *link,
              struct buffer *bound, struct err *err);
/* All that listen_on does, with the certificate and key, short of taking the port. */
int listen_check(const char *url, const struct link_settings *link, struct err *err);
