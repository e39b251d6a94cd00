/* The page of a step: its history, where that changed, and its spread. */
#include "core/base/text.h"
#include "core/stats/spread.h"
#include "server/web/pages.h"
#include "server/web/plot.h"

enum {
	BINS = 24
};

typedef VEC(msec) time_list;

/* The latest point before the run that counts, or else that run's own; NULL if neither. */
static const struct run_summary *
find_run(const struct plot *plot, int64_t number, bool before)
{
	const struct run_summary *found = NULL;

	VEC_EACH(point, &plot->window.points) {
		if (before ? point->run.number < number && window_point_counts(point)
		           : point->run.number == number)
			found = &point->run;
	}
	return found;
}

static void
put_changes(struct view *view, const struct plot *plot, const struct story *story)
{
	static const char *const words[] = {[MOVE_NEW] = "a new step",
	                                    [MOVE_GRADUAL] = "gradually",
	                                    [MOVE_PARTIAL_FIX] = "fixed in part",
	                                    [MOVE_RECOVERY] = "recovered"};

	PUT(view, "changes", {"none", as_flag(story->moves.count == 0)});
	for (size_t i = story->moves.count; i-- > 0;) {
		const struct move *move = &story->moves.items[i];
		const struct run_summary *first = find_run(plot, move->first_run, false);
		const struct run_summary *last = first && move->kind != MOVE_GRADUAL
		                                         ? find_run(plot, move->first_run, true)
		                                         : NULL;
		bool commits = last && last->commit && first->commit &&
		               strcmp(last->commit, first->commit) != 0;

		PUT(view, "changes-row", {"series", plot->request.series},
		    {"change", as_change(view, move->after - msec_max(move->before, 0))},
		    {"tone", move->after > move->before || move->kind == MOVE_PARTIAL_FIX
		                     ? "warning"
		                     : "good"},
		    {"before", as_time(view, move->before)}, {"after", as_time(view, move->after)},
		    {"how", words[move->kind]},
		    {"last", last ? text_number(view->arena, last->number) : NULL},
		    {"from", as_flag(!last)}, {"first", text_number(view->arena, move->first_run)},
		    {"alert", move->alert_id ? text_number(view->arena, move->alert_id) : NULL},
		    {"old_commit", commits ? as_commit(view, last->commit) : NULL},
		    {"new_commit", commits ? as_commit(view, first->commit) : NULL});
	}
	PUT_PLAIN(view, "changes-end");
}

/* Sorts the times. */
static void
put_spread(struct view *view, time_list *sample)
{
	size_t count = sample->count, bins[BINS] = {0}, fullest = 1;
	const msec *times = sample->items;
	msec median = median_of(sample->items, count);
	msec fastest = times[0], range = times[count - 1] - fastest;

	PUT(view, "spread", {"runs", text_count(view->arena, count, "run")},
	    {"median", as_time(view, median)}, {"fastest", as_time(view, fastest)},
	    {"slowest", as_time(view, fastest + range)},
	    {"high", as_time(view, times[(count * 9 + 9) / 10 - 1])},
	    {"varies", as_flag(range > 0)});
	for (size_t i = 0; i < count && range > 0; i++) {
		size_t *bin = &bins[MIN((times[i] - fastest) * BINS / range, BINS - 1)];

		++*bin;
		fullest = MAX(fullest, *bin);
	}
	for (msec i = 0; i < BINS; i++) {
		double height = 100.0 * (double)bins[i] / (double)fullest;

		if (bins[i] > 0)
			PUT(view, "spread-bin",
			    {"x", as_coordinate(view, 100.0 * (double)i / BINS)},
			    {"width", as_coordinate(view, 90.0 / BINS)},
			    {"middle", as_coordinate(view, (100.0 * (double)i + 45) / BINS)},
			    {"y", as_coordinate(view, 100 - height)},
			    {"height", as_coordinate(view, height)},
			    {"count", text_number(view->arena, (int64_t)bins[i])},
			    {"from", as_time(view, fastest + range * i / BINS)},
			    {"to", as_time(view, fastest + range * (i + 1) / BINS)});
	}
	PUT(view, "spread-end", {"varies", as_flag(range > 0)});
}

static void
put_times(struct view *view, const struct plot *plot)
{
	PUT_PLAIN(view, "times");
	for (size_t i = plot->window.points.count; i-- > 0;) {
		const struct window_point *point = &plot->window.points.items[i];
		bool timed = msec_known(point->duration);
		const char *remark = point->failed      ? "the step failed"
		                     : point->damaged   ? "the run is damaged"
		                     : !timed           ? "no time in this run"
		                     : !point->finished ? "at least this long"
		                                        : point->aside;

		PUT(view, "times-row", {"series", plot->request.series},
		    {"number", text_number(view->arena, point->run.number)},
		    {"took", msec_format(point->duration).text},
		    {"change", point->finished && plot->band.count
		                       ? as_change(view, msec_sub(point->duration, plot->usual))
		                       : NULL},
		    {"remark", remark}, {"verdict", verdict_name(point->run.verdict)},
		    {"commit", as_commit(view, point->run.commit)},
		    {"date", as_date(view, run_date(&point->run))});
	}
	PUT_PLAIN(view, "table-end");
}

int
serve_step(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *series = exchange->request.parameters[0],
		   *key = input_text(&exchange->request, "key");
	struct plot plot = {{series, key}};
	time_list times = {0};
	bool known = false;
	struct story story;
	struct view view;

	if (!key || strlen(key) > KEY_MAX_BYTES || !text_is_clean(str_of(key)))
		return err_set(err, ERR_INVALID, "name a step with ?key=");
	if (plot_load_asked(call, exchange, &plot, err) < 0 ||
	    service_get_story(call, series, plot.window.kind, key, &story, err) < 0)
		return -1;
	VEC_EACH(point, &plot.window.points) {
		known |= point->present;
		if (window_point_counts(point))
			*VEC_PUSH(call->arena, &times) = point->duration;
	}
	/* Paging may well lead past the runs that have it. */
	if (!known && !story.last_run && plot.alerts.count == 0 && !plot.request.last)
		return err_set(err, ERR_NOT_FOUND, "no recent run of %s has the step '%s'", series,
		               key);
	view = view_open(call, exchange);
	PUT(&view, "step", {"series", series}, {"key", key});
	put_alerts(&view, &plot.live, false);
	PUT(&view, "history", {"title", "History"});
	put_window_links(
		&view, &plot,
		arena_printf(call->arena, "%s&", url_of_step(call->arena, series, key, 0)));
	put_plot(&view, &plot);
	PUT_PLAIN(&view, "section-end");
	if (times.count > 0) {
		put_changes(&view, &plot, &story);
		put_spread(&view, &times);
	}
	if (plot_has_times(&plot))
		put_times(&view, &plot);
	view_finish(&view, TAB_NONE, arena_printf(call->arena, "%s in %s", key, series));
	return 0;
}
