#include "client/link/batch.h"

#include <stdio.h>

#include "client/output.h"

enum {
	BAR_COLUMNS = 30
};

struct run_batch
batch_begin(size_t total)
{
	return (struct run_batch){total, .first = MSEC_UNKNOWN, .last = MSEC_UNKNOWN,
	                          .draws = output_can_redraw()};
}

void
batch_count(struct run_batch *batch, const struct run *run, enum verdict verdict, bool duplicate)
{
	char bar[BAR_COLUMNS + 1] = "";
	size_t done = batch->stored + batch->known + 1;

	batch->known += duplicate;
	batch->stored += !duplicate;
	batch->verdicts[verdict] += !duplicate;
	batch->out_of_order +=
		!duplicate && msec_known(run->started_at) && run->started_at < batch->last;
	batch->first = msec_min(batch->first, run->started_at);
	batch->last = msec_max(batch->last, run->started_at);
	if (!batch->draws || msec_monotonic() < batch->next_draw_at)
		return;
	batch->next_draw_at = msec_monotonic() + REDRAW_INTERVAL;
	memset(bar, '#', MIN(done, batch->total) * BAR_COLUMNS / MAX(batch->total, 1));
	fprintf(stderr, CLEAR_LINE "[%-*s] %zu of %zu runs", BAR_COLUMNS, bar, done, batch->total);
}

void
batch_end(const struct run_batch *batch, const char *series, struct buffer *out)
{
	const char *separator = ": ";

	if (batch->draws)
		fputs(CLEAR_LINE, stderr);
	buffer_printf(out, "Stored %zu of %zu runs in %s", batch->stored, batch->total, series);
	if (msec_known(batch->first))
		buffer_printf(out, ", from %.10s to %.10s", msec_format_date(batch->first).text,
		              msec_format_date(batch->last).text);
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		if (batch->verdicts[verdict] == 0)
			continue;
		buffer_printf(out, "%s%zu %s", separator, batch->verdicts[verdict],
		              verdict == VERDICT_UNKNOWN ? "not compared" : verdict_name(verdict));
		separator = ", ";
	}
	buffer_puts(out, ".\n");
	if (batch->known > 0)
		buffer_printf(out, "Stored before: %zu.\n", batch->known);
	if (batch->out_of_order > 0)
		output_notice("warning: runs are judged in the order given, and %zu came after a "
		              "later one",
		              batch->out_of_order);
	if (batch->stored > 0)
		buffer_printf(out, "See `lapwing report --series %s`%s.\n", series,
		              batch->verdicts[VERDICT_REGRESSED] ? " and `lapwing alerts`" : "");
}
