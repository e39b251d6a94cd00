/* The loop copies a request, a worker handles the copy, and the loop replies exactly once. */
#include "server/http/front.h"

#include <ctype.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/http/browser.h"
#include "server/http/connections.h"
#include "server/log.h"

#define MAX_HEADER_BYTES KIB(16)
#define MAX_BODY_BYTES KIB(64)

enum {
	MAX_CONNECTIONS = 256,
	/* Of each weight, so that a pile of heavy pages fails no health check. */
	MAX_PENDING = 128,
};

struct http_front {
	struct evhttp *http;
	struct http_connections *connections;
	struct workers *workers;
	struct counts_source counts;
	struct buffer url;
	size_t pending[ROUTE_WEIGHT_COUNT];
	uint64_t requests;
};

struct pending {
	struct job job; /* first, so that a job is its request */
	struct http_front *front;
	struct evhttp_request *request;
	const struct route_table *table;
	const struct route *route;
	struct http_exchange exchange;
};

void
counts_add(struct arena *arena, label_list *list, const char *name, uint64_t number)
{
	*VEC_PUSH(arena, list) = (struct label){name, arena_printf(arena, "%" PRIu64, number)};
}

static void
copy_pairs(struct arena *arena, const struct evkeyvalq *pairs, label_list *list, bool lower_case)
{
	for (const struct evkeyval *pair = pairs->tqh_first; pair; pair = pair->next.tqe_next) {
		char *name = arena_str(arena, str_of(pair->key));

		for (char *c = name; lower_case && *c; c++)
			*c = (char)tolower((unsigned char)*c);
		*VEC_PUSH(arena, list) = (struct label){name, arena_strdup(arena, pair->value)};
	}
}

static bool
decode_pairs(struct arena *arena, const char *text, label_list *list)
{
	struct evkeyvalq pairs;

	if (evhttp_parse_query_str(text ? text : "", &pairs) != 0)
		return false;
	copy_pairs(arena, &pairs, list, false);
	evhttp_clear_headers(&pairs);
	return true;
}

static bool
copy_request(struct arena *arena, struct evhttp_request *from, struct http_request *to)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(from);
	struct str type;

	to->method = evhttp_request_get_command(from) == EVHTTP_REQ_POST ? HTTP_METHOD_POST
	                                                                 : HTTP_METHOD_GET;
	to->target = arena_strdup(arena, evhttp_request_get_uri(from));
	to->body = (struct str){(const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body)};
	to->body.data = arena_str(arena, to->body);
	copy_pairs(arena, evhttp_request_get_input_headers(from), &to->headers, true);
	type = str_of(label_get(&to->headers, "content-type"));
	return decode_pairs(arena, evhttp_uri_get_query(evhttp_request_get_evhttp_uri(from)),
	                    &to->query) &&
	       (!str_starts(type, "application/x-www-form-urlencoded") ||
	        decode_pairs(arena, to->body.data, &to->form));
}

static void
reply(struct pending *pending)
{
	struct http_response *response = &pending->exchange.response;
	struct evhttp_request *request = pending->request;
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	evhttp_add_header(headers, "Content-Type", response->type);
	evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
	evhttp_add_header(headers, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
	evhttp_add_header(headers, "Referrer-Policy", "same-origin");
	if (response->status == 401)
		evhttp_add_header(headers, "WWW-Authenticate", "Bearer");
	if (!label_get(&response->headers, "Cache-Control"))
		evhttp_add_header(headers, "Cache-Control", "no-store");
	VEC_EACH(header, &response->headers)
		evhttp_add_header(headers, header->name, header->value);
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add(evhttp_request_get_output_buffer(request),
		             buffer_str(&response->body).data, response->body.len);
	http_connections_set_busy(pending->front->connections,
	                          evhttp_request_get_connection(request), false);
	evhttp_send_reply(request, response->status, NULL, NULL);
	buffer_free(&response->body);
	arena_close(pending->job.arena);
}

static void
refuse(struct pending *pending, int status, const struct err *err)
{
	struct http_response *response = &pending->exchange.response;

	response->status = status;
	response->headers = (label_list){0};
	buffer_truncate(&response->body, 0);
	pending->table->refuse(&pending->exchange, err);
	reply(pending);
}

static int
handle(struct job *job, struct call *call, struct err *err)
{
	struct pending *pending = (struct pending *)job;

	return route_serve(pending->route, call, &pending->exchange, err);
}

static void
handled(struct job *job)
{
	struct pending *pending = (struct pending *)job;
	int status = pending->exchange.response.status;

	pending->front->pending[pending->route->weight]--;
	if (job->failed)
		refuse(pending, status >= HTTP_BADREQUEST ? status : http_status_of(&job->err),
		       &job->err);
	else
		reply(pending);
}

/* The series that the address names, alone or in a run's name; or whatever else it is about. */
static const char *
subject_of(const struct http_exchange *exchange)
{
	const struct http_request *request = &exchange->request;
	const char *text = request->parameters[0] ? request->parameters[0]
	                                          : label_get(&request->query, "after");

	return text ? arena_str(exchange->arena, (struct str){text, strcspn(text, "@")}) : "";
}

static void
start_work(struct http_front *front, struct pending *pending)
{
	struct server_counts *counts = &pending->exchange.request.counts;
	struct arena *arena = pending->job.arena;

	counts_add(arena, &counts->gauges, "http_connections",
	           http_connections_count(front->connections));
	counts_add(arena, &counts->counters, "http_requests_total", front->requests);
	front->counts.add(front->counts.context, arena, counts);
	pending->job.access = pending->route->method == HTTP_METHOD_POST ? STORE_WRITE : STORE_READ;
	pending->job.heavy = pending->route->weight == ROUTE_HEAVY;
	pending->job.series = pending->job.heavy ? subject_of(&pending->exchange) : NULL;
	front->pending[pending->route->weight]++;
	http_connections_set_busy(front->connections,
	                          evhttp_request_get_connection(pending->request), true);
	workers_queue(front->workers, &pending->job);
}

static void
on_request(struct evhttp_request *request, void *context)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	struct arena *arena = arena_open();
	struct pending *pending = ARENA_NEW(arena, struct pending);
	struct http_front *front = context;
	int status = 0;
	bool readable;

	*pending =
		(struct pending){{.arena = arena, .run = handle, .done = handled}, front, request};
	pending->exchange.arena = arena;
	pending->exchange.response = (struct http_response){HTTP_OK, "text/plain; charset=utf-8"};
	readable = copy_request(arena, request, &pending->exchange.request);
	pending->table = route_find(&pending->exchange, path ? path : "", &pending->route, &status);
	front->requests++;
	if (status == HTTP_BADMETHOD)
		refuse(pending, status,
		       &(struct err){ERR_INVALID, "this address takes another method"});
	else if (!pending->route)
		refuse(pending, status,
		       &(struct err){ERR_NOT_FOUND, "there is nothing at this address"});
	else if (!readable)
		refuse(pending, HTTP_BADREQUEST,
		       &(struct err){ERR_INVALID, "the query or form is malformed"});
	else if (front->pending[pending->route->weight] >= MAX_PENDING)
		refuse(pending, HTTP_SERVUNAVAIL,
		       &(struct err){ERR_UNAVAILABLE, "the server is busy; try again"});
	else
		start_work(front, pending);
}

static void
resume_accepting(evutil_socket_t fd, short what, void *listener)
{
	evconnlistener_enable(listener);
}

/* Out of descriptors, the listener would spin and flood the log. */
static void
pause_accepting(struct evconnlistener *listener, void *context)
{
	log_line(LOG_AT_WARNING, "cannot accept an HTTP connection: %s", strerror(errno));
	evconnlistener_disable(listener);
	event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting,
	                listener, &(struct timeval){.tv_sec = 1});
}

static int
listen_on(struct http_front *front, const char *address, struct err *err)
{
	struct str host, bare;
	struct evhttp_bound_socket *bound;
	struct sockaddr_storage name;
	socklen_t len = sizeof(name);
	char text[NI_MAXHOST];
	uint16_t port = 0;

	address_split(address, &host, &port); /* the settings have checked its form */
	bare = host;
	if (str_take(&bare, "["))
		str_take_suffix(&bare, "]");
	snprintf(text, sizeof(text), "%.*s", STR_ARG(bare));
	errno = EADDRNOTAVAIL; /* a name that does not resolve sets none */
	bound = evhttp_bind_socket_with_handle(front->http, text[0] ? text : NULL, port);
	if (!bound ||
	    getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&name, &len) != 0 ||
	    getnameinfo((struct sockaddr *)&name, len, NULL, 0, text, sizeof(text),
	                NI_NUMERICSERV) != 0)
		return err_set(err, ERR_UNAVAILABLE,
		               "cannot serve HTTP on %s: %s; pass another --http", address,
		               strerror(errno));
	evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), pause_accepting);
	buffer_printf(&front->url, "http://%.*s:%s", STR_ARG(host), text);
	return 0;
}

int
http_front_open(struct event_base *loop, struct workers *workers, const struct settings *settings,
                struct counts_source counts, struct http_front **out, struct err *err)
{
	struct http_front *front = must_calloc(1, sizeof(*front));

	front->workers = workers;
	front->counts = counts;
	front->http = must_have(evhttp_new(loop));
	front->connections =
		http_connections_open(front->http, MAX_CONNECTIONS, settings->http_timeout);
	evhttp_set_max_headers_size(front->http, MAX_HEADER_BYTES);
	evhttp_set_max_body_size(front->http, MAX_BODY_BYTES);
	evhttp_set_allowed_methods(front->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
	evhttp_set_gencb(front->http, on_request, front);
	if (listen_on(front, settings->http, err) < 0) {
		http_front_close(front);
		return -1;
	}
	*out = front;
	return 0;
}

const char *
http_front_url(const struct http_front *front)
{
	return front->url.data;
}

void
http_front_close(struct http_front *front)
{
	evhttp_free(front->http);
	http_connections_close(front->connections);
	buffer_free(&front->url);
	free(front);
}
