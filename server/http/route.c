#include "server/http/route.h"

#include <event2/http.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "server/http/browser.h"
#include "server/http/inputs.h"
#include "server/service/access.h"

extern const struct route_table api_routes;
extern const struct route_table monitoring_routes;
extern const struct route_table page_routes;

/* Ends with NULL. Other unknown paths are refused by the last. */
static const struct route_table *const route_tables[] = {&api_routes, &monitoring_routes,
                                                         &page_routes, NULL};

static struct str
take_segment(struct str *path)
{
	struct str segment = *path;

	if (!str_take_until(path, "/", &segment))
		*path = (struct str){0};
	return segment;
}

/* NULL if it holds a NUL, which would cut it short. */
static const char *
decode(struct arena *arena, struct str segment)
{
	size_t len;
	char *decoded = must_have(evhttp_uridecode(arena_str(arena, segment), 0, &len));
	const char *copy = strlen(decoded) == len ? arena_strdup(arena, decoded) : NULL;

	free(decoded);
	return copy;
}

static bool
matches(struct http_exchange *exchange, struct str pattern, struct str path)
{
	size_t count = 0;

	while (pattern.data && path.data) {
		struct str wanted = take_segment(&pattern), given = take_segment(&path);

		if (!str_is(wanted, "*")) {
			if (!str_same(wanted, given))
				return false;
		} else if (given.len == 0 || count == ROUTE_MAX_PARAMETERS) {
			return false;
		} else {
			exchange->request.parameters[count] = decode(exchange->arena, given);
			if (!exchange->request.parameters[count++])
				return false;
		}
	}
	return !pattern.data && !path.data;
}

const struct route_table *
route_find(struct http_exchange *exchange, const char *path, const struct route **route,
           int *status)
{
	const struct route_table *refuser = NULL, *owner = NULL, *last = NULL;

	for (size_t i = 0; route_tables[i]; i++) {
		last = route_tables[i];
		if (last->prefix && str_starts(str_of(path), last->prefix))
			owner = last;
		for (*route = last->routes; (*route)->path; (*route)++) {
			if (!matches(exchange, str_of((*route)->path), str_of(path)))
				continue;
			if ((*route)->method == exchange->request.method)
				return last;
			refuser = last;
		}
	}
	*route = NULL;
	*status = refuser ? HTTP_BADMETHOD : HTTP_NOTFOUND;
	return refuser ? refuser : owner ? owner : last;
}

static int
authenticate(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct str header = str_of(label_get(&exchange->request.headers, "authorization"));
	const char *secret = str_is_nocase(str_take_word(&header), "Bearer")
	                             ? arena_str(call->arena, str_trim(header))
	                             : browser_secret(exchange);

	if (service_authenticate(call, secret, err) == 0)
		return call->caller.name ? 0 : browser_check_host(call, &exchange->request, err);
	if (err->kind == ERR_DENIED)
		exchange->response.status = 401;
	return -1;
}

int
route_serve(const struct route *route, struct call *call, struct http_exchange *exchange,
            struct err *err)
{
	if ((route->method == HTTP_METHOD_POST &&
	     browser_check_origin(call, &exchange->request, err) < 0) ||
	    (route->access == ROUTE_TOKEN && authenticate(call, exchange, err) < 0) ||
	    input_read_json(call->arena, &exchange->request, err) < 0)
		return -1;
	exchange->token_name = arena_strdup(exchange->arena, call->caller.name);
	return route->handle(call, exchange, err);
}

int
http_status_of(const struct err *err)
{
	static const int statuses[] = {
		[ERR_NONE] = 500,        [ERR_INVALID] = 400,  [ERR_NOT_FOUND] = 404,
		[ERR_CONFLICT] = 409,    [ERR_LIMIT] = 400,    [ERR_DENIED] = 403,
		[ERR_UNAVAILABLE] = 503, [ERR_INTERNAL] = 500,
	};

	return statuses[err->kind];
}

const char *
http_reason_of(struct arena *arena, const struct err *err)
{
	struct str whole = str_of(err->text), reason = whole, advice;
	bool for_shell = str_take_last(&reason, "; ", &advice) &&
	                 (str_starts(advice, "see `lapwing") || str_starts(advice, "set LAPWING_"));

	return text_clean(arena, for_shell ? reason : whole, sizeof(err->text));
}
