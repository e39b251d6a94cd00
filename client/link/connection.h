/* The connection to one address. The only part of the agent that knows nng. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/msec.h"

struct connection;

/* Checks the address and, for TLS, reads `ca` (NULL for the system's). It does not dial yet. */
int connection_open(struct arena *arena, const char *url, const char *ca, struct connection **out,
                    struct err *err);
/* Dials if need be. The answer is in `arena`; having none is ERR_UNAVAILABLE. */
int connection_exchange(struct connection *connection, struct arena *arena, struct str request,
                        msec timeout, struct str *answer, struct err *err);
