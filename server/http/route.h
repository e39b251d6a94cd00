/* What an HTTP handler is given, and the tables of routes. Handlers never see libevent. */
#pragma once

#include "server/service/service.h"

enum {
	ROUTE_MAX_PARAMETERS = 2
};

enum http_method {
	HTTP_METHOD_GET, /* HEAD too */
	HTTP_METHOD_POST,
};

/* What the loop knows, copied for each request. */
struct server_counts {
	label_list gauges;   /* name and number, in Prometheus' notation */
	label_list counters; /* the same */
};

struct http_request {
	enum http_method method;
	const char *target;                           /* the path and query, as sent */
	const char *parameters[ROUTE_MAX_PARAMETERS]; /* the segments that `*` matched, decoded */
	label_list query;                             /* decoded, but not cleaned */
	label_list form;                              /* the same, of a form's body */
	label_list headers;                           /* with names in lower case */
	struct str body;
	struct server_counts counts;
};

struct http_response {
	int status;       /* 200 unless changed */
	const char *type; /* of the body */
	label_list headers;
	struct buffer body;
};

struct http_exchange {
	struct arena *arena;
	struct http_request request;
	struct http_response response;
	const char *token_name; /* once a token is known to be good; or NULL */
};

enum route_access {
	ROUTE_PUBLIC, /* nobody is authenticated; `call->caller` has no role */
	ROUTE_TOKEN,
};

enum route_weight {
	ROUTE_LIGHT,
	ROUTE_HEAVY, /* it decodes runs, or reads from many series */
	ROUTE_WEIGHT_COUNT,
};

/* `handle` runs on a worker, in a transaction that writes if the method is POST. */
struct route {
	enum http_method method;
	enum route_access access;
	const char *path; /* `*` stands for one segment */
	int (*handle)(struct call *call, struct http_exchange *exchange, struct err *err);
	enum route_weight weight;
};

struct route_table {
	const struct route *routes; /* ends with a NULL path */
	/* Writes the body of an error, whose status is set. It may run on the loop. */
	void (*refuse)(struct http_exchange *exchange, const struct err *err);
	const char *prefix; /* it refuses the unknown paths that begin so; may be NULL */
};

/* Fills the request's parameters. `*route` is NULL, and `*status` 404 or 405, if there is none. */
const struct route_table *route_find(struct http_exchange *exchange, const char *path,
                                     const struct route **route, int *status);
/* Authenticates the caller if the route needs it, and runs its handler. */
int route_serve(const struct route *route, struct call *call, struct http_exchange *exchange,
                struct err *err);
int http_status_of(const struct err *err);
/* The error as clean text, without the service's advice for the command line. */
const char *http_reason_of(struct arena *arena, const struct err *err);
