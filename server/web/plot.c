/* Coordinates are percentages of the drawing, so that a plot fits any width and its text does not
 * stretch. */
#include "server/web/plot.h"

#include "core/stats/spread.h"
#include "server/web/pages.h"

enum {
	MOST_TIME_TICKS = 5,
	MOST_RUN_TICKS = 8,
	MOST_DOTS = 200,     /* with more runs, only the unusual ones get a mark */
	TALLEST_MEDIANS = 8, /* a rare time above this many medians is drawn at the edge */
	LABEL_BYTES = 10,
	LABEL_PERCENT = 9, /* the width that a label of an alert or commit needs */
};

struct canvas {
	struct view *view;
	const struct plot *plot;
	const struct window_point *points;
	size_t count;
	msec top;
	msec tick;
};

static double
x_of(const struct canvas *canvas, double index)
{
	return 100 * (index + 0.5) / (double)canvas->count;
}

static double
y_of(const struct canvas *canvas, msec time)
{
	return 100 - 100 * (double)MIN(time, canvas->top) / (double)canvas->top;
}

static const char *
at(const struct canvas *canvas, double percent)
{
	return as_coordinate(canvas->view, percent);
}

/* One run that hung must not flatten all the others, but a lasting slow-down must fit. */
static msec
highest_time(const struct canvas *canvas)
{
	VEC(msec) times = {0};
	msec highest = 0, median;

	for (size_t i = 0; i < canvas->count; i++) {
		highest = msec_max(highest, canvas->points[i].duration);
		if (window_point_counts(&canvas->points[i]))
			*VEC_PUSH(canvas->view->arena, &times) = canvas->points[i].duration;
	}
	median = median_of(times.items, times.count);
	if (times.count > FEWEST_READINGS && median > 0 && highest > median * TALLEST_MEDIANS)
		highest = MIN(highest, times.items[times.count - FEWEST_READINGS] * 2);
	return canvas->plot->band.count ? msec_max(highest, canvas->plot->band.slowest) : highest;
}

static void
choose_scale(struct canvas *canvas)
{
	static const msec ticks[] = {1,           10,          50,          200,
	                             SECOND,      2 * SECOND,  5 * SECOND,  10 * SECOND,
	                             30 * SECOND, MINUTE,      2 * MINUTE,  5 * MINUTE,
	                             10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR};
	msec highest = highest_time(canvas);

	for (size_t i = 0; canvas->tick * MOST_TIME_TICKS <= highest; i++)
		canvas->tick = i < COUNT_OF(ticks) ? ticks[i] : canvas->tick * 2;
	canvas->top = (highest / MAX(canvas->tick, 1) + 1) * canvas->tick;
}

static void
put_axes(const struct canvas *canvas)
{
	size_t stride = (canvas->count + MOST_RUN_TICKS - 1) / MOST_RUN_TICKS;
	struct view *view = canvas->view;

	for (msec time = 0; time <= canvas->top; time += canvas->tick)
		PUT(view, "plot-time", {"y", at(canvas, y_of(canvas, time))},
		    {"time", as_time(view, time)});
	for (size_t back = 0; back < canvas->count; back += stride) {
		size_t i = canvas->count - 1 - back;

		PUT(view, "plot-number", {"x", at(canvas, x_of(canvas, (double)i))},
		    {"number", text_number(view->arena, canvas->points[i].run.number)},
		    {"day", arena_printf(view->arena, "%.5s",
		                         msec_format_date(run_date(&canvas->points[i].run)).text +
		                                 strlen("2000-"))},
		    {"minor", as_flag(back / stride % 2)});
	}
}

static void
put_band(const struct canvas *canvas)
{
	const struct plot *plot = canvas->plot;
	double top;

	if (plot->band.count == 0)
		return;
	top = y_of(canvas, plot->band.slowest);
	PUT(canvas->view, "plot-band", {"y", at(canvas, top)},
	    {"height", at(canvas, y_of(canvas, plot->band.fastest) - top)},
	    {"usual", at(canvas, y_of(canvas, plot->usual))});
}

/* The left edge of the first run whose number is at least `number`. */
static double
edge_before(const struct canvas *canvas, int64_t number)
{
	size_t i = 0;

	while (i < canvas->count && canvas->points[i].run.number < number)
		i++;
	return x_of(canvas, (double)i - 0.5);
}

static void
put_alert_spans(const struct canvas *canvas)
{
	double free_from = 0;

	VEC_EACH(alert, &canvas->plot->alerts) {
		double from = edge_before(canvas, alert->first_run);
		double to = alert->closed_run ? edge_before(canvas, alert->closed_run + 1) : 100;
		bool late = from > 100 - LABEL_PERCENT, labelled = from >= free_from;

		if (to <= from)
			continue;
		PUT(canvas->view, "plot-alert", {"x", at(canvas, from)},
		    {"width", at(canvas, to - from)},
		    {"id", text_number(canvas->view->arena, alert->id)},
		    {"state", alert_state_name(alert->state)}, {"labelled", as_flag(labelled)},
		    {"label_x", at(canvas, late ? 100 : from)}, {"anchor", late ? "end" : "start"});
		if (labelled)
			free_from =
				late || from > 100 - 2 * LABEL_PERCENT ? 101 : from + LABEL_PERCENT;
	}
}

static void
put_commits(const struct canvas *canvas)
{
	const char *before = canvas->points[0].run.commit;

	for (size_t i = 1; i < canvas->count && canvas->count <= MOST_DOTS; i++) {
		const char *commit = canvas->points[i].run.commit;

		if (commit && !str_is(str_of(before), commit))
			PUT(canvas->view, "plot-commit", {"x", at(canvas, x_of(canvas, (double)i))},
			    {"commit", as_commit(canvas->view, commit)},
			    {"labelled",
			     as_flag(canvas->count * LABEL_PERCENT <= 100 &&
			             strlen(as_commit(canvas->view, commit)) <= LABEL_BYTES)});
		before = commit ? commit : before;
	}
}

static void
put_line(const struct canvas *canvas)
{
	struct buffer points = {0};

	for (size_t i = 0; i < canvas->count; i++) {
		if (window_point_counts(&canvas->points[i]))
			buffer_printf(&points, "%.2f,%.2f ", x_of(canvas, (double)i),
			              y_of(canvas, canvas->points[i].duration));
	}
	PUT(canvas->view, "plot-line", {"points", points.data});
	buffer_free(&points);
}

/* The id of a shape in the template, or NULL. A run's verdict says nothing of one of its steps. */
static const char *
mark_of(const struct canvas *canvas, const struct window_point *point)
{
	enum verdict verdict = canvas->plot->request.key ? VERDICT_OK : point->run.verdict;

	if (point->failed)
		return "failed";
	if (!msec_known(point->duration))
		return NULL;
	if (!window_point_counts(point))
		return "aside";
	if (verdict == VERDICT_SLOWER || verdict == VERDICT_REGRESSED || verdict == VERDICT_FASTER)
		return verdict_name(verdict);
	return canvas->count <= MOST_DOTS ? "ok" : NULL;
}

static void
put_point(const struct canvas *canvas, size_t i)
{
	const struct window_point *point = &canvas->points[i];
	struct view *view = canvas->view;

	PUT(view, "plot-point", {"series", canvas->plot->request.series},
	    {"number", text_number(view->arena, point->run.number)},
	    {"left", at(canvas, x_of(canvas, (double)i - 0.5))},
	    {"width", at(canvas, 100.0 / (double)canvas->count)},
	    {"x", at(canvas, x_of(canvas, (double)i))},
	    {"y", at(canvas, y_of(canvas, msec_max(point->duration, 0)))},
	    {"mark", mark_of(canvas, point)}, {"time", as_time(view, point->duration)},
	    {"above", as_flag(point->duration > canvas->top)},
	    {"verdict", verdict_name(point->run.verdict)}, {"aside", point->aside},
	    {"commit", as_commit(view, point->run.commit)},
	    {"date", as_date(view, run_date(&point->run))});
}

void
put_plot(struct view *view, const struct plot *plot)
{
	struct canvas canvas = {view, plot, plot->window.points.items, plot->window.points.count};

	if (!plot_has_times(plot)) {
		PUT_PLAIN(view, canvas.count == 0   ? "plot-no-runs"
		                : plot->request.key ? "plot-no-step"
		                                    : "plot-no-clock");
		return;
	}
	choose_scale(&canvas);
	PUT(view, "plot", {"what", plot->request.key ? plot->request.key : "Wall time"},
	    {"runs", text_count(view->arena, canvas.count, "run")});
	put_band(&canvas);
	put_axes(&canvas);
	put_alert_spans(&canvas);
	put_line(&canvas);
	put_commits(&canvas);
	for (size_t i = 0; i < canvas.count; i++)
		put_point(&canvas, i);
	PUT(view, "plot-end", {"wall", as_flag(!plot->request.key)},
	    {"commits", as_flag(canvas.count <= MOST_DOTS)},
	    {"usual", plot->band.count ? as_time(view, plot->usual) : NULL},
	    {"fastest", as_time(view, plot->band.fastest)},
	    {"slowest", as_time(view, plot->band.slowest)},
	    {"kind", plot->pinned ? "pinned" : "current"},
	    {"runs", text_count(view->arena, plot->band.count, "run")});
}

void
put_window_links(struct view *view, const struct plot *plot, const char *base)
{
	static const int64_t lengths[] = {WINDOW_RUNS, MOST_DOTS, PAGE_MAX_ITEMS};
	const struct run_window *window = &plot->window;
	const char *last =
		text_number(view->arena, window->points.items[window->points.count - 1].run.number);

	PUT(view, "window", {"first", text_number(view->arena, window->points.items[0].run.number)},
	    {"last", last}, {"base", base}, {"runs", text_number(view->arena, plot->request.limit)},
	    {"older", window->older ? text_number(view->arena, window->older) : NULL},
	    {"newer", window->newer ? text_number(view->arena, window->newer) : NULL});
	if (window->older || window->newer || window->points.count > WINDOW_RUNS) {
		for (size_t i = 0; i < COUNT_OF(lengths); i++)
			PUT(view, "window-length", {"base", base}, {"first", as_flag(i == 0)},
			    {"runs", text_number(view->arena, lengths[i])},
			    {"to", window->newer ? last : NULL},
			    {"current", as_flag(lengths[i] == plot->request.limit)});
	}
	PUT_PLAIN(view, "window-end");
}

void
put_sparkline(struct view *view, const msec *times, size_t count)
{
	msec highest = 1, shortest = MSEC_UNKNOWN;
	struct buffer points = {0};
	size_t known = 0;

	for (size_t i = 0; i < count; i++) {
		highest = msec_max(highest, times[i]);
		shortest = msec_min(shortest, times[i]);
		known += msec_known(times[i]);
	}
	if (known < 2)
		return;
	for (size_t i = 0, drawn = 0; i < count; i++) {
		if (msec_known(times[i]))
			buffer_printf(&points, "%.1f,%.1f ",
			              100.0 * (double)drawn++ / (double)(known - 1),
			              100 - 100 * (double)times[i] / (double)highest);
	}
	PUT(view, "sparkline", {"points", points.data},
	    {"runs", text_count(view->arena, known, "run")}, {"shortest", as_time(view, shortest)},
	    {"longest", as_time(view, highest)});
	buffer_free(&points);
}
