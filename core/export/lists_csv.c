#include "core/export/lists_csv.h"

#include "core/export/csv_cells.h"

#define RUN_COLUMNS "series,number,date,verdict,outcome,commit,branch,job_url,"

static void
put_run(struct buffer *out, const char *series, const struct run_summary *run)
{
	csv_put_text(out, series);
	csv_put_number(out, run->number);
	csv_put_text(out, msec_format_date(run_date(run)).text);
	csv_put_text(out, verdict_name(run->verdict));
	csv_put_text(out, run_outcome_name(run->outcome));
	csv_put_text(out, run->commit);
	csv_put_text(out, run->branch);
	csv_put_text(out, run->job_url);
}

void
runs_as_csv(struct buffer *out, const char *series, const struct run_page *page)
{
	buffer_puts(out, RUN_COLUMNS "duration_s,step_count,in_baseline\n");
	VEC_EACH(run, &page->runs) {
		put_run(out, series, run);
		csv_put_seconds(out, run->duration);
		csv_put_number(out, run->step_count);
		csv_put_flag(out, run->in_baseline);
		csv_end_row(out);
	}
}

void
trend_as_csv(struct buffer *out, const struct trend *trend)
{
	buffer_puts(out, RUN_COLUMNS "key,duration_s,finished\n");
	VEC_EACH(point, &trend->points) {
		put_run(out, trend->series, &point->run);
		csv_put_text(out, trend->key);
		csv_put_seconds(out, point->duration);
		csv_put_flag(out, point->finished);
		csv_end_row(out);
	}
}
