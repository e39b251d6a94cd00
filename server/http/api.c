/* The JSON API under /api/v1/: the service's operations, with the JSON of the command line. */
#include "core/base/embed.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/export/lists_json.h"
#include "core/export/renderers.h"
#include "server/http/inputs.h"
#include "server/service/compare.h"

EMBED(openapi, "server/http/openapi.json");

static struct buffer *
json_body(struct http_exchange *exchange)
{
	exchange->response.type = "application/json";
	return &exchange->response.body;
}

static int
get_openapi(struct call *call, struct http_exchange *exchange, struct err *err)
{
	buffer_puts(json_body(exchange), openapi);
	return 0;
}

static int
get_series(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct series_page list;
	struct paging page;

	if (input_page(&exchange->request, &page, err) < 0 ||
	    service_list_series(call, page, &list, err) < 0)
		return -1;
	series_as_json(json_body(exchange), &list);
	return 0;
}

static int
get_runs(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *series = exchange->request.parameters[0];
	struct run_page list;
	struct paging page;

	if (input_page(&exchange->request, &page, err) < 0 ||
	    service_list_runs(call, series, page, &list, err) < 0)
		return -1;
	runs_as_json(json_body(exchange), series, &list);
	return 0;
}

static int
get_history(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const struct http_request *request = &exchange->request;
	struct trend trend;
	struct paging page;

	if (input_page(request, &page, err) < 0 ||
	    service_get_trend(call, request->parameters[0], input_text(request, "key"), page,
	                      &trend, err) < 0)
		return -1;
	trend_as_json(json_body(exchange), &trend);
	return 0;
}

static int
get_baseline(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *series = exchange->request.parameters[0];
	struct run_page list;

	if (service_list_baseline(call, series, &list, err) < 0)
		return -1;
	runs_as_json(json_body(exchange), series, &list);
	return 0;
}

static int
post_baseline(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const struct http_request *request = &exchange->request;
	struct str runs = str_of(input_text(request, "runs"));
	enum baseline_action action;
	number_list numbers = {0};

	if (!baseline_action_parse(request->parameters[1], &action))
		return err_set(err, ERR_NOT_FOUND,
		               "a baseline takes pin, unpin, exclude or include");
	for (; runs.len > 0; str_take(&runs, ",")) {
		if (!str_take_number(&runs, VEC_PUSH(call->arena, &numbers)))
			return err_set(err, ERR_INVALID, "'runs' must be numbers, such as 1,2,5");
	}
	if (service_change_baseline(call, request->parameters[0], action, &numbers, err) < 0)
		return -1;
	return get_baseline(call, exchange, err);
}

/* HTML has pages of its own: the single file's inline script would break the security policy. */
static int
choose_renderer(struct http_exchange *exchange, const struct renderer **renderer, struct err *err)
{
	const char *name = input_text(&exchange->request, "output");

	if (renderer_find(name ? name : "json", renderer, err) < 0)
		return -1;
	if (*renderer == &html_renderer)
		return err_set(err, ERR_INVALID, "for HTML, leave /api/v1 out of the address");
	if (*renderer == &json_renderer || *renderer == &trace_renderer ||
	    *renderer == &otlp_renderer)
		json_body(exchange);
	return 0;
}

static int
get_run(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const struct renderer *renderer;
	struct show_report report;

	if (choose_renderer(exchange, &renderer, err) < 0 ||
	    service_show(call, exchange->request.parameters[0], &report, err) < 0 ||
	    input_what_if(call->arena, &exchange->request, &report, err) < 0 ||
	    renderer_check(renderer, report.profile->run, report.name, err) < 0)
		return -1;
	renderer->show(&exchange->response.body, &report, &(struct report_style){0});
	return 0;
}

static int
get_diff(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const struct http_request *request = &exchange->request;
	const struct renderer *renderer;
	struct diff_report report;

	if (choose_renderer(exchange, &renderer, err) < 0 ||
	    service_diff(call, input_text(request, "before"), input_text(request, "after"), &report,
	                 err) < 0 ||
	    renderer_check(renderer, report.diff->profile->run, report.after_name, err) < 0 ||
	    (renderer->draws_baseline && report.diff->baseline &&
	     renderer_check(renderer, report.diff->baseline->usual, "the earlier side", err) < 0))
		return -1;
	renderer->diff(&exchange->response.body, &report, &(struct report_style){0});
	return 0;
}

static int
get_alerts(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const struct http_request *request = &exchange->request;
	struct alert_filter filter = {input_text(request, "series"),
	                              str_is(str_of(input_text(request, "open")), "true")};
	struct alert_page list;
	struct paging page;

	if (input_page(request, &page, err) < 0 ||
	    (input_text(request, "incident") &&
	     input_number(input_text(request, "incident"), "'incident'", &filter.incident, err) <
	             0) ||
	    service_list_alerts(call, filter, page, &list, err) < 0)
		return -1;
	alerts_as_json(json_body(exchange), &list);
	return 0;
}

static int
get_alert(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct alert_page list = {0};
	int64_t id;

	if (input_number(exchange->request.parameters[0], "an alert's id", &id, err) < 0 ||
	    service_get_alert(call, id, VEC_PUSH(call->arena, &list.alerts), err) < 0)
		return -1;
	alerts_as_json(json_body(exchange), &list);
	return 0;
}

static int
change_alerts(struct call *call, struct http_exchange *exchange, const number_list *ids,
              int64_t incident, struct err *err)
{
	const struct http_request *request = &exchange->request;
	struct alert_page list = {0};
	enum alert_state state;

	if (!alert_verb_parse(request->parameters[1], &state))
		return err_set(err, ERR_NOT_FOUND, "an alert takes ack, accept, dismiss or reopen");
	if (service_change_alerts(call, ids, incident, state, input_text(request, "note"),
	                          input_text(request, "by"), &list.alerts, err) < 0)
		return -1;
	alerts_as_json(json_body(exchange), &list);
	return 0;
}

static int
post_alert(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct str rest = str_of(exchange->request.parameters[0]);
	number_list ids = {0};

	do {
		if (!str_take_number(&rest, VEC_PUSH(call->arena, &ids)) ||
		    (rest.len > 0 && !str_starts(rest, ",")))
			return err_set(err, ERR_INVALID, "an alert's id must be a whole number");
	} while (str_take(&rest, ","));
	return change_alerts(call, exchange, &ids, 0, err);
}

static int
post_incident(struct call *call, struct http_exchange *exchange, struct err *err)
{
	int64_t id = 0;

	if (input_number(exchange->request.parameters[0], "an incident's id", &id, err) < 0)
		return -1;
	return change_alerts(call, exchange, &(number_list){0}, id ? id : -1, err);
}

static int
get_report(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const struct renderer *renderer;
	struct period_report report;
	struct period period;

	if (choose_renderer(exchange, &renderer, err) < 0 ||
	    input_period(&exchange->request, call->now, &period, err) < 0)
		return -1;
	if (!renderer->period)
		return err_set(err, ERR_INVALID, "a report is json, csv, markdown or text");
	if (service_report(call, period, &report, err) < 0)
		return -1;
	renderer->period(&exchange->response.body, &report, &(struct report_style){0});
	return 0;
}

static int
post_delete_run(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *run = exchange->request.parameters[0];
	struct run_name name;

	if (!run_name_parse(call->arena, run, &name) || name.selector != SELECT_NUMBER)
		return err_set(err, ERR_INVALID, "name the run by its number, as SERIES@7");
	done_as_json(json_body(exchange), "deleted", run);
	return service_delete_run(call, name.series, name.number, err);
}

static int
post_delete_series(struct call *call, struct http_exchange *exchange, struct err *err)
{
	if (service_delete_series(call, exchange->request.parameters[0], err) < 0)
		return -1;
	done_as_json(json_body(exchange), "deleted", exchange->request.parameters[0]);
	return 0;
}

static int
post_rename(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *name = input_text(&exchange->request, "to");

	if (service_rename_series(call, exchange->request.parameters[0], name, err) < 0)
		return -1;
	done_as_json(json_body(exchange), "renamed", name);
	return 0;
}

static void
refuse_in_json(struct http_exchange *exchange, const struct err *err)
{
	struct json *json = json_open(json_body(exchange));

	json_integer(json, "schema", JSON_SCHEMA);
	json_integer(json, "status", exchange->response.status);
	json_text(json, "error", http_reason_of(exchange->arena, err));
	json_close(json);
}

static const struct route routes[] = {
	{HTTP_METHOD_GET, ROUTE_PUBLIC, "/api/v1/openapi.json", get_openapi},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/series", get_series},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/series/*/runs", get_runs},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/series/*/history", get_history, ROUTE_HEAVY},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/series/*/baseline", get_baseline},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/api/v1/series/*/baseline/*", post_baseline},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/api/v1/series/*/rename", post_rename},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/api/v1/series/*/delete", post_delete_series},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/runs/*", get_run, ROUTE_HEAVY},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/api/v1/runs/*/delete", post_delete_run},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/diff", get_diff, ROUTE_HEAVY},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/alerts", get_alerts},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/alerts/*", get_alert},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/api/v1/alerts/*/*", post_alert},
	{HTTP_METHOD_POST, ROUTE_TOKEN, "/api/v1/incidents/*/*", post_incident},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/api/v1/report", get_report, ROUTE_HEAVY},
	{0},
};

const struct route_table api_routes = {routes, refuse_in_json, "/api/"};
