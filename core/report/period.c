/* What the report of a period says, in any layout. */
#include <inttypes.h>

#include "core/base/text.h"
#include "core/report/content.h"

enum {
	MOST_SERIES = 30,
	MOST_SAVINGS = 10,
	MOST_STEPS = 25,
};

_Static_assert((int)SIDE_BY_SIDE_MAX_SERIES <= TABLE_CELLS, "a column for each series");

static const char *
time_cell(struct arena *arena, msec time)
{
	return arena_strdup(arena, msec_format(time).text);
}

const char *
phrase_period(struct arena *arena, const struct period_report *report)
{
	struct period period = report->period;
	const char *when = "";
	msec total = 0, lost = 0;
	int64_t runs = 0;

	VEC_EACH(series, &report->series) {
		runs += series->runs;
		total += msec_max(series->total, 0);
		lost += msec_max(series->lost, 0);
	}
	if (msec_known(period.since))
		when = arena_printf(arena, " since %.10s", msec_format_date(period.since).text);
	if (msec_known(period.until))
		when = arena_printf(arena, "%s before %.10s", when,
		                    msec_format_date(period.until).text);
	if (runs == 0)
		return arena_printf(
			arena, "No runs%s; pull requests and other branches are left out", when);
	return arena_printf(arena, "%s of %zu series%s took %s; %s lost to regressions",
	                    text_count(arena, (size_t)runs, "run"), report->series.count, when,
	                    msec_format(total).text,
	                    lost ? arena_printf(arena, "%s was", msec_format(lost).text)
	                         : "nothing was");
}

const char *
phrase_failures(struct arena *arena, const struct series_figures *series)
{
	return series->failed
	               ? arena_printf(arena, "%" PRId64 " (%.0f%%)", series->failed,
	                              100.0 * (double)series->failed / (double)MAX(series->runs, 1))
	               : "0";
}

const char *
phrase_trend(struct arena *arena, const struct series_figures *series)
{
	return msec_known(series->trend)
	               ? arena_strdup(arena, msec_format_change(series->trend).text)
	               : "-";
}

static int
compare_costs(const void *left, const void *right)
{
	const struct series_figures *a = left, *b = right;

	if (a->lost != b->lost)
		return COMPARE(b->lost, a->lost);
	return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

const struct series_figures *
series_by_cost(struct arena *arena, const struct period_report *report)
{
	struct series_figures *all =
		arena_copy(arena, report->series.items, report->series.count, sizeof(*all));

	sort_items(all, report->series.count, sizeof(*all), compare_costs);
	return all;
}

static void
put_series(struct page *page, const struct period_report *report)
{
	struct arena *arena = page->arena;
	const struct series_figures *series = series_by_cost(arena, report);
	struct table table = {"Time lost to regressions",
	                      {"runs", "failed", "median", "p90", "trend", "total"}};

	for (size_t i = 0; i < report->series.count &&
	                   !table_is_full(page, &table, MOST_SERIES, report->series.count);
	     i++, series++) {
		const char *cells[] = {
			text_number(arena, series->runs), phrase_failures(arena, series),
			time_cell(arena, series->median), time_cell(arena, series->p90),
			phrase_trend(arena, series),      time_cell(arena, series->total)};

		memcpy(table_add(page, &table, series->lost ? msec_format(series->lost).text : "-",
		                 series->name)
		               ->cells,
		       cells, sizeof(cells));
	}
	page_table(page, &table);
}

static void
put_savings(struct page *page, const struct period_report *report)
{
	struct table table = {"Halving a step would have saved", {"a run", "runs"}};

	VEC_EACH(saving, &report->savings) {
		struct row *row;

		if (table_is_full(page, &table, MOST_SAVINGS, report->savings.count))
			break;
		row = table_add(page, &table, msec_format(saving_total(saving)).text, saving->key);
		row->cells[0] =
			phrase_range(page->arena, (struct time_range){saving->low, saving->high});
		row->cells[1] = text_number(page->arena, saving->runs);
		row_remark(page, row, "in %s", saving->series);
		if (saving->next_key)
			row_remark(page, row, "then limited by %s", saving->next_key);
	}
	page_table(page, &table);
}

static void
put_steps(struct page *page, const struct period_report *report)
{
	struct table table = {"Medians side by side"};

	for (size_t i = 0; i < report->series.count; i++)
		table.headings[i] = report->series.items[i].name;
	VEC_EACH(step, &report->steps) {
		struct row *row;

		if (table_is_full(page, &table, MOST_STEPS, report->steps.count))
			break;
		row = table_add(page, &table, "", step->key);
		for (size_t i = 0; i < report->series.count; i++)
			row->cells[i] = time_cell(page->arena, step->medians[i]);
	}
	page_table(page, &table);
}

void
content_period(struct page *page, const struct period_report *report)
{
	page_headline(page, TONE_STRONG, "report", phrase_period(page->arena, report));
	put_series(page, report);
	if (report->period.side_by_side)
		put_steps(page, report);
	put_savings(page, report);
	if (report->sampled)
		page_paragraph(page, TONE_FAINT, SAMPLED_REMARK);
}
