/* The page of a step: its history, where that changed, and its spread. */
#include "core/base/text.h"
#include "core/stats/spread.h"
#include "server/web/pages.h"
#include "server/web/plot.h"

enum {
	BINS = 24
};

/* The points of a window that count. */
struct sample {
	VEC(const struct window_point *) points;
	VEC(msec) times;
	level_list levels;
};

static struct sample
take_sample(struct call *call, const struct plot *plot)
{
	struct policy policy = settings_policy(call->arena, call->settings, plot->request.series);
	struct sample sample = {0};

	VEC_EACH(point, &plot->window.points) {
		if (!window_point_counts(point))
			continue;
		*VEC_PUSH(call->arena, &sample.points) = point;
		*VEC_PUSH(call->arena, &sample.times) = point->duration;
	}
	sample.levels =
		levels_find(call->arena, sample.times.items, sample.times.count, policy.thresholds);
	return sample;
}

static void
put_changes(struct view *view, const char *series, const struct sample *sample)
{
	PUT(view, "changes", {"none", as_flag(sample->levels.count < 2)});
	for (size_t i = sample->levels.count; i-- > 1;) {
		const struct level *level = &sample->levels.items[i];
		const struct run_summary *last = &sample->points.items[level->first - 1]->run;
		const struct run_summary *first = &sample->points.items[level->first]->run;
		bool commits =
			last->commit && first->commit && strcmp(last->commit, first->commit) != 0;

		PUT(view, "changes-row", {"series", series},
		    {"change", as_change(view, level->median - level[-1].median)},
		    {"tone", level->median > level[-1].median ? "warning" : "good"},
		    {"before", as_time(view, level[-1].median)},
		    {"after", as_time(view, level->median)},
		    {"last", text_number(view->arena, last->number)},
		    {"first", text_number(view->arena, first->number)},
		    {"runs", text_count(view->arena, level->spread.count, "run")},
		    {"old_commit", commits ? as_commit(view, last->commit) : NULL},
		    {"new_commit", as_commit(view, first->commit)});
	}
	PUT_PLAIN(view, "changes-end");
}

/* Sorts the sample's times. */
static void
put_spread(struct view *view, struct sample *sample)
{
	size_t count = sample->times.count, bins[BINS] = {0}, fullest = 1;
	const msec *times = sample->times.items;
	msec median = median_of(sample->times.items, count);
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
		    {"received", as_date(view, point->run.received_at)});
	}
	PUT_PLAIN(view, "table-end");
}

int
serve_step(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *series = exchange->request.parameters[0],
		   *key = input_text(&exchange->request, "key");
	struct plot plot = {{series, key}};
	struct sample sample;
	struct view view;

	if (!key || strlen(key) > KEY_MAX_BYTES || !text_is_clean(str_of(key)))
		return err_set(err, ERR_INVALID, "name a step with ?key=");
	if (plot_load_asked(call, exchange, &plot, err) < 0)
		return -1;
	sample = take_sample(call, &plot);
	view = view_open(call, exchange);
	PUT(&view, "step", {"series", series}, {"key", key});
	put_alerts(&view, &plot.live, false);
	PUT(&view, "history", {"title", "History"});
	put_window_links(
		&view, &plot,
		arena_printf(call->arena, "%s&", url_of_step(call->arena, series, key, 0)));
	put_plot(&view, &plot);
	PUT_PLAIN(&view, "section-end");
	if (sample.times.count > 0) {
		put_changes(&view, series, &sample);
		put_spread(&view, &sample);
	}
	if (plot_has_times(&plot))
		put_times(&view, &plot);
	view_finish(&view, TAB_NONE, arena_printf(call->arena, "%s in %s", key, series));
	return 0;
}
