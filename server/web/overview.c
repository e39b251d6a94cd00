/* The front page: every series, worst first. */
#include "server/web/pages.h"
#include "server/web/plot.h"

enum {
	SERIES_ON_A_PAGE = 100,
	TREND_RUNS = 30,
};

static int
severity(const struct series_summary *series)
{
	static const int ranks[VERDICT_COUNT] = {
		[VERDICT_REGRESSED] = 3, [VERDICT_FAILED] = 2, [VERDICT_SLOWER] = 1};

	return ranks[series_verdict(series)] + (series->open_alerts > 0 ? VERDICT_COUNT : 0);
}

static int
worst_first(const void *left, const void *right)
{
	const struct series_summary *a = left, *b = right;

	return severity(a) != severity(b) ? COMPARE(severity(b), severity(a))
	                                  : strcmp(a->name, b->name);
}

static void
put_row(struct view *view, const struct series_summary *series, const struct run_window *window)
{
	msec times[TREND_RUNS];
	size_t count = 0;

	VEC_EACH(point, &window->points) {
		if (window_point_counts(point))
			times[count++] = point->duration;
	}
	PUT(view, "overview-row", {"series", series->name},
	    {"verdict", verdict_name(series_verdict(series))},
	    {"number",
	     series->standing.number ? text_number(view->arena, series->standing.number) : NULL},
	    {"emptied", as_flag(!series->standing.number)},
	    {"took", as_time(view, series->standing.duration)},
	    {"no_clock",
	     as_flag(series->standing.number && !msec_known(series->standing.duration))});
	put_sparkline(view, times, count);
	PUT(view, "overview-row-end", {"series", series->name},
	    {"alerts", series->open_alerts
	                       ? text_count(view->arena, (size_t)series->open_alerts, "open alert")
	                       : NULL},
	    {"runs", text_number(view->arena, series->run_count)},
	    {"date", as_date(view, run_date(&series->standing))});
}

static void
put_headline(struct view *view, const struct series_page *all)
{
	size_t alerts = 0, troubled = 0;

	VEC_EACH(series, &all->series) {
		alerts += (size_t)series->open_alerts;
		troubled += severity(series) > 0;
	}
	PUT(view, "overview", {"count", text_number(view->arena, (int64_t)all->series.count)},
	    {"troubled", troubled ? text_number(view->arena, (int64_t)troubled) : NULL},
	    {"calm", as_flag(!troubled)},
	    {"alerts", alerts ? text_count(view->arena, alerts, "open alert") : NULL});
	PUT(view, "overview-search", {"q", as_input(view, "q")});
	PUT_PLAIN(view, "overview-table");
}

static void
keep_matching(struct series_page *all, const char *part)
{
	size_t kept = 0;

	VEC_EACH(series, &all->series) {
		if (!part || strcasestr(series->name, part))
			all->series.items[kept++] = *series;
	}
	all->series.count = kept;
}

/* One that listens on every address is reached by the name in the browser's address. */
static const char *
agent_address(struct view *view)
{
	struct str listen = str_of(view->call->settings->bound_url), scheme, port;
	struct str host = str_of(label_get(&view->exchange->request.headers, "host")), web_port;
	const char *whole = listen.data;

	if (!str_take_until(&listen, "://", &scheme) || !str_take_last(&listen, ":", &port) ||
	    !(listen.len == 0 || str_is(listen, "*") || str_is(listen, "0.0.0.0") ||
	      str_is(listen, "[::]")))
		return whole;
	if (!str_ends(host, "]"))
		str_take_last(&host, ":", &web_port);
	return text_clean(view->arena,
	                  str_of(arena_printf(view->arena, "%.*s://%.*s:%.*s", STR_ARG(scheme),
	                                      STR_ARG(host), STR_ARG(port))),
	                  TEXT_MAX_BYTES);
}

int
serve_overview(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct run_window windows[SERIES_ON_A_PAGE];
	struct series_page all;
	size_t first, count;
	struct view view;
	int64_t page = 1;
	const char *part = input_text(&exchange->request, "q");

	if (query_number(exchange, "page", &page, err) < 0 ||
	    service_list_all_series(call, &all, err) < 0)
		return -1;
	keep_matching(&all, part);
	if (page < 1 || (size_t)page - 1 > (MAX(all.series.count, 1) - 1) / SERIES_ON_A_PAGE)
		return err_set(err, ERR_NOT_FOUND, "there is no such page of series");
	VEC_SORT(&all.series, worst_first);
	first = (size_t)(page - 1) * SERIES_ON_A_PAGE;
	count = MIN(all.series.count - first, SERIES_ON_A_PAGE);
	for (size_t i = 0; i < count; i++) {
		struct window_request request = {all.series.items[first + i].name,
		                                 .limit = TREND_RUNS};

		if (service_get_window(call, request, &windows[i], err) < 0)
			return -1;
	}
	view = view_open(call, exchange);
	if (count == 0 && part) {
		PUT(&view, "overview-none", {"q", as_input(&view, "q")});
		PUT(&view, "overview-search", {"q", as_input(&view, "q")});
	} else if (count == 0) {
		PUT(&view, "overview-empty", {"token", call->caller.name},
		    {"server", agent_address(&view)});
	} else {
		put_headline(&view, &all);
		for (size_t i = 0; i < count; i++)
			put_row(&view, &all.series.items[first + i], &windows[i]);
		PUT(&view, "overview-end", {"q", part ? url_encode(view.arena, part) : NULL},
		    {"previous", page > 1 ? text_number(view.arena, page - 1) : NULL},
		    {"next",
		     first + count < all.series.count ? text_number(view.arena, page + 1) : NULL});
	}
	view_finish(&view, TAB_SERIES, "Series");
	return 0;
}
