/*
 * The limits that evhttp lacks: on open connections, and on the whole time that one may take to
 * send a request. Its own timeout counts only silence, which a byte now and then defeats.
 */
#pragma once

#include <event2/event.h>
#include <event2/http.h>

#include "core/base/msec.h"

struct http_connections;

struct http_connections *http_connections_open(struct evhttp *http, size_t most, msec patience);
/* After evhttp_free. */
void http_connections_close(struct http_connections *connections);

/* While a connection is busy it is never closed, and afterwards its time starts anew. */
void http_connections_set_busy(struct http_connections *connections,
                               const struct evhttp_connection *connection, bool busy);
size_t http_connections_count(const struct http_connections *connections);
