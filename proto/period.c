#include "proto/period.h"

#include "proto/lists.h"

static Wire__Report__Series *
figures_to_message(struct arena *arena, const struct series_figures *series)
{
	Wire__Report__Series *item = WIRE_NEW(arena, report__series);

	item->name = wire_text(series->name);
	WIRE_SET(item, runs, series->runs);
	WIRE_SET(item, failed, series->failed);
	WIRE_SET(item, replayed, series->replayed);
	WIRE_SET_TIME(item, median_ms, series->median);
	WIRE_SET_TIME(item, p90_ms, series->p90);
	WIRE_SET_TIME(item, total_ms, series->total);
	WIRE_SET_TIME(item, lost_ms, series->lost);
	WIRE_SET_TIME(item, trend_ms, series->trend);
	return item;
}

Wire__Report *
report_to_message(struct arena *arena, const struct period_report *report)
{
	Wire__Report *message = WIRE_NEW(arena, report);

	WIRE_SET(message, sampled, report->sampled);
	message->series = ARENA_ARRAY(arena, Wire__Report__Series *, report->series.count);
	message->savings = ARENA_ARRAY(arena, Wire__Report__Saving *, report->savings.count);
	message->steps = ARENA_ARRAY(arena, Wire__Report__Row *, report->steps.count);
	VEC_EACH(series, &report->series)
		message->series[message->n_series++] = figures_to_message(arena, series);
	VEC_EACH(saving, &report->savings) {
		Wire__Report__Saving *item = message->savings[message->n_savings++] =
			WIRE_NEW(arena, report__saving);

		item->series = wire_text(saving->series);
		item->key = wire_text(saving->key);
		item->next_key = wire_text(saving->next_key);
		WIRE_SET(item, runs, saving->runs);
		WIRE_SET(item, low_ms, saving->low);
		WIRE_SET(item, high_ms, saving->high);
	}
	VEC_EACH(row, &report->steps) {
		Wire__Report__Row *item = message->steps[message->n_steps++] =
			WIRE_NEW(arena, report__row);

		item->key = wire_text(row->key);
		item->n_medians_ms = report->series.count;
		item->medians_ms = ARENA_ARRAY(arena, int64_t, report->series.count);
		for (size_t i = 0; i < report->series.count; i++)
			item->medians_ms[i] = msec_max(row->medians[i], -1);
	}
	return message;
}

/* So that sums and products of what a server sent cannot overflow. */
static int64_t
within(int64_t value, int64_t most)
{
	return msec_known(value) ? MIN(MAX(value, -most), most) : value;
}

#define TIME_OF(item, field) within(WIRE_TIME(item, field), MSEC_LONGEST)

enum {
	MOST_RUNS = 1000000
};

static const char *
text_of(struct arena *arena, const char *text)
{
	return text_from_message(arena, text ? text : "");
}

struct period_report
report_from_message(struct arena *arena, const Wire__Report *message, struct period period)
{
	struct period_report report = {period, .sampled = message->sampled};

	for (size_t i = 0;
	     i < message->n_series && (!period.side_by_side || i < SIDE_BY_SIDE_MAX_SERIES); i++) {
		const Wire__Report__Series *item = message->series[i];

		*VEC_PUSH(arena, &report.series) =
			(struct series_figures){text_of(arena, item->name),
		                                within(MAX(item->runs, 0), MOST_RUNS),
		                                within(MAX(item->failed, 0), MOST_RUNS),
		                                item->replayed,
		                                TIME_OF(item, median_ms),
		                                TIME_OF(item, p90_ms),
		                                TIME_OF(item, total_ms),
		                                TIME_OF(item, lost_ms),
		                                TIME_OF(item, trend_ms)};
	}
	for (size_t i = 0; i < message->n_savings; i++) {
		const Wire__Report__Saving *item = message->savings[i];

		*VEC_PUSH(arena, &report.savings) =
			(struct saving){text_of(arena, item->series),
		                        text_of(arena, item->key),
		                        text_from_message(arena, item->next_key),
		                        within(MAX(item->runs, 0), MOST_RUNS),
		                        within(MAX(item->low_ms, 0), MSEC_LONGEST),
		                        within(MAX(item->high_ms, 0), MSEC_LONGEST)};
	}
	for (size_t i = 0; i < message->n_steps && period.side_by_side; i++) {
		const Wire__Report__Row *item = message->steps[i];
		struct step_medians *row = VEC_PUSH(arena, &report.steps);

		row->key = text_of(arena, item->key);
		for (size_t at = 0; at < COUNT_OF(row->medians); at++)
			row->medians[at] = at < item->n_medians_ms && item->medians_ms[at] >= 0
			                           ? item->medians_ms[at]
			                           : MSEC_UNKNOWN;
	}
	return report;
}
