/* The page of a period: what to fix first, and what each series cost. */
#include "core/report/content.h"
#include "server/web/pages.h"

#define USUAL_PERIOD "30d"

enum {
	MOST_SAVINGS = 10
};

void
put_report_form(struct view *view)
{
	PUT(view, "report-form", {"series", as_input(view, "series")},
	    {"since", as_input(view, "since")}, {"until", as_input(view, "until")},
	    {"side_by_side", as_input(view, "side_by_side")});
}

static void
put_savings(struct view *view, const struct period_report *report)
{
	struct arena *arena = view->arena;

	if (report->savings.count == 0)
		return;
	PUT_PLAIN(view, "savings");
	for (size_t i = 0; i < MIN(report->savings.count, MOST_SAVINGS); i++) {
		const struct saving *saving = &report->savings.items[i];

		PUT(view, "savings-row", {"total", as_time(view, saving_total(saving))},
		    {"series", saving->series}, {"key", saving->key},
		    {"url", url_of_step(arena, saving->series, saving->key, 0)},
		    {"per_run",
		     phrase_range(arena, (struct time_range){saving->low, saving->high})},
		    {"runs", text_count(arena, (size_t)saving->runs, "run")},
		    {"next_key", saving->next_key});
	}
	PUT(view, "savings-end", {"sampled", report->sampled ? SAMPLED_REMARK : NULL});
}

static void
put_costs(struct view *view, const struct period_report *report)
{
	const struct series_figures *series = series_by_cost(view->arena, report);

	PUT_PLAIN(view, "costs");
	for (size_t i = 0; i < report->series.count; i++, series++)
		PUT(view, "costs-row", {"series", series->name},
		    {"lost", series->lost ? as_time(view, series->lost) : NULL},
		    {"runs", text_number(view->arena, series->runs)},
		    {"failed", phrase_failures(view->arena, series)},
		    {"median", as_time(view, series->median)}, {"p90", as_time(view, series->p90)},
		    {"trend", as_change(view, series->trend)},
		    {"total", as_time(view, series->total)});
	PUT_PLAIN(view, "table-end");
}

static void
put_side_by_side(struct view *view, const struct period_report *report)
{
	PUT_PLAIN(view, "beside");
	VEC_EACH(series, &report->series)
		PUT(view, "beside-heading", {"series", series->name});
	PUT_PLAIN(view, "beside-body");
	VEC_EACH(step, &report->steps) {
		PUT(view, "beside-row", {"key", step->key});
		for (size_t i = 0; i < report->series.count; i++)
			PUT(view, "beside-cell", {"time", as_time(view, step->medians[i])},
			    {"url",
			     url_of_step(view->arena, report->series.items[i].name, step->key, 0)});
		PUT_PLAIN(view, "beside-row-end");
	}
	PUT_PLAIN(view, "table-end");
}

int
serve_report(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct http_request *request = &exchange->request;
	struct arena *arena = exchange->arena;
	struct period_report report;
	struct period period;
	struct view view;

	if (!label_get(&request->query, "since") && !input_text(request, "until"))
		label_set(arena, &request->query, "since", USUAL_PERIOD);
	if (input_period(request, call->now, &period, err) < 0 ||
	    service_report(call, period, &report, err) < 0)
		return -1;
	view = view_open(call, exchange);
	PUT(&view, "report", {"headline", phrase_period(arena, &report)},
	    {"query", arena_printf(arena, "series=%s&since=%s&until=%s&side_by_side=%s",
	                           url_encode(arena, period.pattern),
	                           url_encode(arena, input_text(request, "since")),
	                           url_encode(arena, input_text(request, "until")),
	                           period.side_by_side ? "true" : "")});
	put_report_form(&view);
	if (report.steps.count > 0)
		put_side_by_side(&view, &report);
	put_savings(&view, &report);
	if (report.series.count > 0)
		put_costs(&view, &report);
	view_finish(&view, TAB_REPORT, "Report");
	return 0;
}
