/* The addresses of the pages, signing in and out, and the page of an error. */
#include "server/http/browser.h"
#include "server/service/access.h"
#include "server/web/pages.h"

/* Browsers take "//host" and "/\host" for another site, and drop tabs and line breaks first. */
static const char *
local_path(const char *path)
{
	if (!path || path[0] != '/' || path[1] == '/')
		return "/";
	for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
		if (*c <= ' ' || *c > '~' || *c == '\\')
			return "/";
	}
	return path;
}

static void
put_sign_in(struct http_exchange *exchange, const char *next, const char *problem)
{
	struct view view = view_open(NULL, exchange);

	PUT(&view, "sign-in", {"next", local_path(next)}, {"problem", problem},
	    {"note", as_input(&view, "note")});
	view_finish(&view, TAB_NONE, "Sign in");
}

static int
serve_sign_in(struct call *call, struct http_exchange *exchange, struct err *err)
{
	put_sign_in(exchange, input_text(&exchange->request, "next"), NULL);
	return 0;
}

static int
sign_in(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const label_list *form = &exchange->request.form;
	const char *secret = arena_str(call->arena, str_trim(str_of(label_get(form, "token"))));

	if (service_authenticate(call, secret, err) < 0 ||
	    service_authorize(call, ROLE_READ, NULL, err) < 0) {
		if (err->kind == ERR_DENIED)
			exchange->response.status = 401;
		return -1;
	}
	/* A server with no tokens has not checked the secret. */
	if (call->caller.name)
		browser_sign_in(exchange, secret);
	return redirect(exchange, local_path(label_get(form, "next")));
}

static int
sign_out(struct call *call, struct http_exchange *exchange, struct err *err)
{
	browser_sign_out(exchange);
	return redirect(exchange, "/");
}

/* The series that a page or a run's name is of, unless it is what was not found. */
static const char *
series_asked(struct view *view, const char *reason)
{
	const struct http_request *request = &view->exchange->request;
	struct str target = str_of(request->target), name = str_of(request->parameters[0]);
	const char *series;

	if (str_starts(target, "/diff"))
		name = str_of(
			input_text(request, input_text(request, "series") ? "series" : "after"));
	else if (!str_starts(target, "/series/") && !str_starts(target, "/runs/"))
		return NULL;
	str_take_until(&(struct str){name.data, name.len}, "@", &name);
	series = arena_str(view->arena, name);
	return series_check_name(series, &(struct err){0}) == 0 &&
	                       !str_starts(str_of(reason), "there is no series")
	               ? series
	               : NULL;
}

/* With the form that led to it, filled in as it was. */
static void
put_error(struct view *view, const char *title, const char *reason)
{
	const struct http_request *request = &view->exchange->request;
	int status = view->exchange->response.status;
	struct str target = str_of(request->target);
	const char *series = status == 400 || status == 404 ? series_asked(view, reason) : NULL;
	bool posted = request->method == HTTP_METHOD_POST && status != 404 && status != 405;

	/* Some pages are public, so what is wrong with the database goes only to the log. */
	PUT(view, "error", {"title", title}, {"status", text_number(view->arena, status)},
	    {"reason", status < 500 ? reason : "try again, or see the server's log"},
	    {"note", as_input(view, "note")}, {"denied", as_flag(status == 403)},
	    {"next", url_encode(view->arena, local_path(request->target))},
	    {"back", posted   ? local_path(request->target)
	             : series ? arena_printf(view->arena, "/series/%s", series)
	                      : NULL},
	    {"back_to", posted ? "the page" : series});
	if (status != 400 && status != 404)
		return;
	if (str_starts(target, "/diff"))
		PUT(view, "compare", {"series", series}, {"before", as_input(view, "before")},
		    {"after", as_input(view, "after")});
	else if (str_starts(target, "/report"))
		put_report_form(view);
	else if (series && input_text(request, "q"))
		PUT(view, "find-run", {"series", series}, {"q", as_input(view, "q")});
}

static void
refuse_as_page(struct http_exchange *exchange, const struct err *err)
{
	const struct http_request *request = &exchange->request;
	const char *reason = http_reason_of(exchange->arena, err);
	int status = exchange->response.status;
	const char *title = status == 403   ? "Not allowed"
	                    : status == 404 ? "Not found"
	                    : status < 500  ? "That did not work"
	                                    : "The server cannot answer";
	struct view view;

	if (status == 401 && request->method == HTTP_METHOD_GET) {
		put_sign_in(exchange, request->target, NULL);
	} else if (status == 401) {
		put_sign_in(exchange,
		            label_get(&request->form, "token") ? label_get(&request->form, "next")
		                                               : request->target,
		            label_get(&request->form, "token") ? reason : "nothing was changed");
	} else {
		view = view_open(NULL, exchange);
		put_error(&view, title, reason);
		view_finish(&view, TAB_NONE, title);
	}
}

static const struct route routes[] = {
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/", serve_overview, ROUTE_HEAVY},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/series/*", serve_series, ROUTE_HEAVY},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/series/*/step", serve_step, ROUTE_HEAVY},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/series/*/find", serve_find},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/report", serve_report, ROUTE_HEAVY},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/runs/*", serve_run, ROUTE_HEAVY},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/runs/*", act_on_run},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/diff", serve_diff, ROUTE_HEAVY},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/alerts", serve_alerts},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/alerts/*", serve_alert, ROUTE_HEAVY},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/alerts/*", act_on_alert},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/alerts", act_on_alerts},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/incidents/*", serve_incident},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/incidents/*", act_on_incident},
	{HTTP_METHOD_GET, ROUTE_PUBLIC, "/sign-in", serve_sign_in},
	{HTTP_METHOD_POST, ROUTE_PUBLIC, "/sign-in", sign_in},
	{HTTP_METHOD_POST, ROUTE_PUBLIC, "/sign-out", sign_out},
	{HTTP_METHOD_GET, ROUTE_PUBLIC, "/assets/*", serve_asset},
	{HTTP_METHOD_GET, ROUTE_PUBLIC, "/favicon.ico", serve_icon},
	{0},
};

const struct route_table page_routes = {routes, refuse_as_page};
