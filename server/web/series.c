/* The page of a series: its wall time, the steps that matter, and its runs. */
#include "server/web/pages.h"
#include "server/web/plot.h"

static void
put_ranked(struct view *view, const struct plot *plot, const char *fragment,
           const struct story *step)
{
	const struct move *move = &step->standing;

	PUT(view, fragment, {"key", step->key}, {"series", plot->request.series},
	    {"url", url_of_step(view->arena, plot->request.series, step->key, 0)},
	    {"median", as_time(view, step->present)}, {"before", as_time(view, move->before)},
	    {"after", as_time(view, move->after)}, {"new", as_flag(move->kind == MOVE_NEW)},
	    {"change", as_change(view, move->after - msec_max(move->before, 0))},
	    {"tone", move->after > move->before ? "warning" : "good"},
	    {"how", move->kind == MOVE_GRADUAL ? "gradually since" : "since"},
	    {"since", text_number(view->arena, move->first_run)},
	    {"deviation", as_time(view, step->spread.deviation)},
	    {"fastest", as_time(view, step->spread.fastest)},
	    {"slowest", as_time(view, step->spread.slowest)},
	    {"critical", as_flag(step->critical)});
	put_sparkline(view, step->times.items, step->times.count);
	PUT_PLAIN(view, "ranked-end");
}

static void
put_ranking(struct view *view, const struct plot *plot, const struct ranking *ranking)
{
	const struct {
		const char *heading, *row;
		const story_list *steps;
	} lists[] = {{"longest", "longest-row", &ranking->longest},
	             {"moved", "moved-row", &ranking->moved},
	             {"varied", "varied-row", &ranking->varied}};

	if (ranking->longest.count == 0)
		return;
	PUT_PLAIN(view, "rankings");
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		PUT(view, lists[i].heading, {"none", as_flag(lists[i].steps->count == 0)});
		VEC_EACH(step, lists[i].steps)
			put_ranked(view, plot, lists[i].row, step);
		PUT_PLAIN(view, "ranking-end");
	}
	PUT_PLAIN(view, "rankings-end");
}

static void
put_runs(struct view *view, const struct plot *plot)
{
	size_t count = plot->window.points.count;

	PUT(view, "runs", {"series", plot->request.series});
	for (size_t i = count; i-- > 0;) {
		const struct window_point *point = &plot->window.points.items[i];
		const struct run_summary *run = &point->run;

		PUT(view, "runs-row", {"series", plot->request.series},
		    {"number", text_number(view->arena, run->number)},
		    {"before", as_flag(i + 2 == count)}, {"after", as_flag(i + 1 == count)},
		    {"verdict", verdict_name(run->verdict)},
		    {"took", msec_format(run->duration).text},
		    {"steps", text_number(view->arena, run->step_count)},
		    {"remark", run->pinned ? "pinned" : point->aside}, {"branch", run->branch},
		    {"commit", as_commit(view, run->commit)},
		    {"date", as_date(view, run_date(run))});
	}
	PUT_PLAIN(view, "runs-end");
}

static int
serve_emptied(struct call *call, struct http_exchange *exchange, const char *series)
{
	struct view view = view_open(call, exchange);

	PUT(&view, "series-emptied", {"series", series});
	view_finish(&view, TAB_NONE, series);
	return 0;
}

int
serve_series(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *series = exchange->request.parameters[0];
	struct plot plot = {{series}};
	struct run_record *latest;
	struct series_summary summary;
	struct ranking ranking;
	struct run_page any;
	struct view view;

	if (service_list_runs(call, series, (struct paging){.limit = 1}, &any, err) < 0)
		return -1;
	if (any.runs.count == 0)
		return serve_emptied(call, exchange, series);
	if (plot_load_asked(call, exchange, &plot, err) < 0 ||
	    service_find_standing(call, series, &latest, err) < 0 ||
	    service_rank_steps(call, series, plot.window.kind, &ranking, err) < 0)
		return -1;
	summary = (struct series_summary){.open_alerts = (int64_t)plot.live.count,
	                                  .standing = latest->summary};
	view = view_open(call, exchange);
	PUT(&view, "series", {"series", series},
	    {"verdict", verdict_name(series_verdict(&summary))},
	    {"number", text_number(view.arena, latest->summary.number)},
	    {"took", as_time(&view, latest->summary.duration)},
	    {"reason", series_verdict(&summary) == latest->summary.verdict
	                       ? latest->reason
	                       : "the alert that it was under has ended"},
	    {"alerts", as_flag(plot.alerts.count > 0)});
	put_alerts(&view, &plot.live, false);
	PUT(&view, "history", {"title", "Wall time"});
	put_window_links(&view, &plot, arena_printf(call->arena, "/series/%s?", series));
	put_plot(&view, &plot);
	PUT_PLAIN(&view, "section-end");
	put_ranking(&view, &plot, &ranking);
	PUT(&view, "find-run", {"series", series});
	put_runs(&view, &plot);
	PUT(&view, "compare", {"series", series});
	view_finish(&view, TAB_NONE, series);
	return 0;
}
