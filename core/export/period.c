#include "core/export/period.h"

#include "core/base/json.h"
#include "core/base/map.h"
#include "core/export/csv_cells.h"

static void
write_series(struct json *json, const struct series_figures *series)
{
	json_begin_object(json, NULL);
	json_text(json, "name", series->name);
	json_integer(json, "runs", series->runs);
	json_integer(json, "failed", series->failed);
	json_seconds(json, "median_s", series->median);
	json_seconds(json, "p90_s", series->p90);
	json_seconds(json, "total_s", series->total);
	json_seconds(json, "lost_s", series->lost);
	json_seconds(json, "trend_s", series->trend);
	json_integer(json, "replayed", series->replayed);
	json_end_object(json);
}

static void
write_saving(struct json *json, const struct saving *saving)
{
	json_begin_object(json, NULL);
	json_text(json, "series", saving->series);
	json_text(json, "key", saving->key);
	json_seconds(json, "per_run_s", saving_per_run(saving));
	json_seconds(json, "total_s", saving_total(saving));
	json_text(json, "next_key", saving->next_key);
	json_seconds(json, "low_s", saving->low);
	json_seconds(json, "high_s", saving->high);
	json_integer(json, "runs", saving->runs);
	json_end_object(json);
}

void
period_as_json(struct buffer *out, const struct period_report *report,
               const struct report_style *style)
{
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_date(json, "since", report->period.since);
	json_date(json, "until", report->period.until);
	json_bool(json, "sampled", report->sampled);
	json_begin_array(json, "series");
	VEC_EACH(series, &report->series)
		write_series(json, series);
	json_end_array(json);
	json_begin_array(json, "savings");
	VEC_EACH(saving, &report->savings)
		write_saving(json, saving);
	json_end_array(json);
	json_begin_array(json, "steps");
	VEC_EACH(row, &report->steps) {
		json_begin_object(json, NULL);
		json_text(json, "key", row->key);
		json_begin_object(json, "median_s");
		for (size_t i = 0; i < report->series.count; i++)
			json_seconds(json, report->series.items[i].name, row->medians[i]);
		json_end_object(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_close(json);
}

static void
put_steps(struct buffer *out, const struct period_report *report)
{
	buffer_puts(out, "key,");
	VEC_EACH(series, &report->series)
		csv_put_text(out, series->name);
	csv_end_row(out);
	VEC_EACH(row, &report->steps) {
		csv_put_text(out, row->key);
		for (size_t i = 0; i < report->series.count; i++)
			csv_put_seconds(out, row->medians[i]);
		csv_end_row(out);
	}
}

static void
put_series(struct buffer *out, const struct series_figures *series, const struct saving *saving)
{
	csv_put_text(out, series->name);
	csv_put_number(out, series->runs);
	csv_put_number(out, series->failed);
	csv_put_seconds(out, series->median);
	csv_put_seconds(out, series->p90);
	csv_put_seconds(out, series->total);
	csv_put_seconds(out, series->lost);
	csv_put_seconds(out, series->trend);
	csv_put_text(out, saving ? saving->key : NULL);
	csv_put_seconds(out, saving ? saving_per_run(saving) : MSEC_UNKNOWN);
	csv_put_seconds(out, saving ? saving_total(saving) : MSEC_UNKNOWN);
	csv_put_text(out, saving ? saving->next_key : NULL);
	csv_end_row(out);
}

void
period_as_csv(struct buffer *out, const struct period_report *report,
              const struct report_style *style)
{
	struct map largest = {0};
	struct arena *scratch;

	if (report->period.side_by_side) {
		put_steps(out, report);
		return;
	}
	scratch = arena_open();
	for (size_t i = report->savings.count; i-- > 0;)
		*map_slot_borrowed(scratch, &largest, str_of(report->savings.items[i].series)) =
			&report->savings.items[i];
	buffer_puts(out, "name,runs,failed,median_s,p90_s,total_s,lost_s,trend_s,saving_key,saving_"
	                 "per_run_s,saving_total_s,next_key\n");
	VEC_EACH(series, &report->series)
		put_series(out, series, map_get(&largest, str_of(series->name)));
	arena_close(scratch);
}
