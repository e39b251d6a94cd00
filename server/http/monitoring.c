/* /healthz for load balancers, and /metrics for Prometheus. */
#include <inttypes.h>

#include "core/base/version.h"
#include "server/http/route.h"
#include "store/bodies.h"

/* It reads a table, so that "ok" means that the database answers. Damaged runs stop no request. */
static int
serve_health(struct call *call, struct http_exchange *exchange, struct err *err)
{
	series_damage_list damage;

	if (store_count_damaged(call->store, call->arena, &damage, err) < 0)
		return -1;
	buffer_puts(&exchange->response.body, "ok\n");
	if (damage.count > 0)
		buffer_puts(&exchange->response.body,
		            "warning: some stored runs are damaged; see `lapwingd check`\n");
	return 0;
}

static void
write_counts(struct buffer *out, const char *type, const label_list *counts)
{
	VEC_EACH(count, counts)
		buffer_printf(out, "# TYPE lapwing_%s %s\nlapwing_%s %s\n", count->name, type,
		              count->name, count->value);
}

/* A series' name has no character that needs escaping. */
static void
write_series(struct buffer *out, const struct series_page *all)
{
	buffer_puts(out, "# TYPE lapwing_runs gauge\n");
	VEC_EACH(series, &all->series)
		buffer_printf(out, "lapwing_runs{series=\"%s\"} %" PRId64 "\n", series->name,
		              series->run_count);
	buffer_puts(out, "# TYPE lapwing_open_alerts gauge\n");
	VEC_EACH(series, &all->series)
		buffer_printf(out, "lapwing_open_alerts{series=\"%s\"} %" PRId64 "\n", series->name,
		              series->open_alerts);
	buffer_puts(out, "# TYPE lapwing_latest_run_timestamp_seconds gauge\n");
	VEC_EACH(series, &all->series) {
		if (series->latest.number)
			buffer_printf(
				out, "lapwing_latest_run_timestamp_seconds{series=\"%s\"} %s\n",
				series->name, msec_format_seconds(series->latest.received_at).text);
	}
	buffer_puts(out, "# TYPE lapwing_latest_run_duration_seconds gauge\n");
	VEC_EACH(series, &all->series) {
		if (msec_known(series->latest.duration))
			buffer_printf(
				out, "lapwing_latest_run_duration_seconds{series=\"%s\"} %s\n",
				series->name, msec_format_seconds(series->latest.duration).text);
	}
}

static void
write_damage(struct buffer *out, const struct token *caller, const series_damage_list *damage)
{
	buffer_puts(out, "# TYPE lapwing_damaged_runs gauge\n");
	VEC_EACH(count, damage) {
		if (count->series && token_allows(caller, ROLE_READ, count->series))
			buffer_printf(out, "lapwing_damaged_runs{series=\"%s\"} %" PRId64 "\n",
			              count->series, count->runs);
	}
}

static int
serve_metrics(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct buffer *out = &exchange->response.body;
	series_damage_list damage;
	struct series_page all;

	if (service_list_all_series(call, &all, err) < 0 ||
	    store_count_damaged(call->store, call->arena, &damage, err) < 0)
		return -1;
	exchange->response.type = "text/plain; version=0.0.4; charset=utf-8";
	buffer_puts(out, "# TYPE lapwing_build_info gauge\n"
	                 "lapwing_build_info{version=\"" LAPWING_VERSION "\"} 1\n");
	write_counts(out, "gauge", &exchange->request.counts.gauges);
	write_counts(out, "counter", &exchange->request.counts.counters);
	write_series(out, &all);
	write_damage(out, &call->caller, &damage);
	return 0;
}

/* Anyone may ask for /healthz, so what is wrong with the database goes only to the log. */
static void
refuse_in_text(struct http_exchange *exchange, const struct err *err)
{
	exchange->response.type = "text/plain; charset=utf-8";
	buffer_printf(&exchange->response.body, "%s\n",
	              exchange->response.status >= 500 ? "unavailable; see the server's log"
	                                               : http_reason_of(exchange->arena, err));
}

static const struct route routes[] = {
	{HTTP_METHOD_GET, ROUTE_PUBLIC, "/healthz", serve_health},
	{HTTP_METHOD_GET, ROUTE_TOKEN, "/metrics", serve_metrics},
	{0},
};

const struct route_table monitoring_routes = {routes, refuse_in_text};
