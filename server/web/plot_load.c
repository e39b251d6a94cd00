/* Gathers what a plot shows: a window of runs, its alerts, and the baseline. */
#include "server/web/pages.h"
#include "server/web/plot.h"

static int
load_band(struct call *call, struct plot *plot, struct err *err)
{
	const char *series = plot->request.series, *key = plot->request.key;
	const struct baseline *baseline;
	const struct step *step;
	struct run_page runs;

	plot->usual = MSEC_UNKNOWN;
	if (service_list_baseline(call, series, &runs, err) < 0)
		return -1;
	plot->pinned = runs.runs.count > 0 && runs.runs.items[0].pinned;
	if (service_get_baseline(call, series, plot->window.kind, &baseline, err) < 0)
		return err->kind == ERR_NOT_FOUND ? 0 : -1;
	if (baseline->usual->kind != plot->window.kind)
		return 0;
	if (!key) {
		plot->usual = baseline->usual->duration;
		plot->band = baseline->wall;
		return 0;
	}
	step = run_find_step(baseline->usual, key);
	if (step) {
		plot->usual = step->duration;
		plot->band = baseline->steps[step - baseline->usual->steps.items];
	}
	return 0;
}

static int
load_alerts(struct call *call, const struct plot *plot, bool live_only, alert_list *alerts,
            struct err *err)
{
	struct alert_filter filter = {plot->request.series, live_only, plot->request.key};
	struct alert_page page;

	if (service_list_alerts(call, filter,
	                        (struct paging){.limit = PAGE_MAX_ITEMS, .last = true}, &page,
	                        err) < 0)
		return -1;
	*alerts = page.alerts;
	return 0;
}

int
plot_load(struct call *call, struct plot *plot, struct err *err)
{
	if (service_get_window(call, plot->request, &plot->window, err) < 0 ||
	    load_alerts(call, plot, false, &plot->alerts, err) < 0 ||
	    load_alerts(call, plot, true, &plot->live, err) < 0)
		return -1;
	return load_band(call, plot, err);
}

int
plot_load_asked(struct call *call, const struct http_exchange *exchange, struct plot *plot,
                struct err *err)
{
	plot->request.limit = WINDOW_RUNS;
	if (query_number(exchange, "to", &plot->request.last, err) < 0 ||
	    query_number(exchange, "runs", &plot->request.limit, err) < 0 ||
	    plot_load(call, plot, err) < 0)
		return -1;
	if (plot->window.points.count == 0)
		return err_set(err, ERR_NOT_FOUND, "the series '%s' has no such runs any more",
		               plot->request.series);
	return 0;
}

bool
plot_has_times(const struct plot *plot)
{
	VEC_EACH(point, &plot->window.points) {
		if (msec_known(point->duration))
			return true;
	}
	return false;
}
