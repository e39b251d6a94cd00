/* The text of `series`, `runs` and `alerts`. */
#include <inttypes.h>

#include "core/report/lists.h"

enum {
	SHORT_COMMIT = 12,
	BAR_COLUMNS = 30,
};

static struct time_text
to_the_second(msec instant)
{
	return msec_format_date(msec_known(instant) ? instant / SECOND * SECOND : instant);
}

/* Only a hash is shortened: a commit label may be any text. */
static struct str
short_commit(const char *commit)
{
	struct str text = str_of(commit);

	return str_only(text, "0123456789abcdef") ? str_first(text, SHORT_COMMIT) : text;
}

void
series_as_text(struct buffer *out, const struct series_page *page)
{
	int width = (int)strlen("SERIES");

	if (page->series.count == 0) {
		buffer_puts(out,
		            "No series yet. Begin one with `lapwing submit --series NAME LOG`.\n");
		return;
	}
	VEC_EACH(series, &page->series)
		width = MAX(width, (int)strlen(series->name));
	buffer_printf(out, "%-*s  %6s  %6s  %-9s  %9s  %s\n", width, "SERIES", "RUNS", "ALERTS",
	              "LATEST", "TOOK", "RECEIVED");
	VEC_EACH(series, &page->series)
		buffer_printf(out, "%-*s  %6" PRId64 "  %6" PRId64 "  %-9s  %9s  %s\n", width,
		              series->name, series->run_count, series->open_alerts,
		              series->latest.number ? verdict_name(series->latest.verdict) : "-",
		              msec_format(series->latest.duration).text,
		              to_the_second(series->latest.received_at).text);
}

static const char *
standing(const struct run_summary *run)
{
	return run->pinned        ? "pinned"
	       : run->excluded    ? "excluded"
	       : run->in_baseline ? "yes"
	                          : "no";
}

void
runs_as_text(struct buffer *out, const char *series, const struct run_page *page)
{
	int width = (int)strlen("RUN");
	struct arena *scratch;

	if (page->runs.count == 0) {
		buffer_puts(out, "No runs.\n");
		return;
	}
	scratch = arena_open();
	VEC_EACH(run, &page->runs)
		width = MAX(width, (int)strlen(run_name_text(scratch, series, run->number)));
	buffer_printf(out, "%-*s  %-9s  %-10s  %9s  %6s  %-20s  %-8s  %s\n", width, "RUN",
	              "VERDICT", "OUTCOME", "TOOK", "STEPS", "RECEIVED", "BASELINE", "COMMIT");
	VEC_EACH(run, &page->runs)
		buffer_printf(out, "%-*s  %-9s  %-10s  %9s  %6" PRId64 "  %-20s  %-8s  %.*s\n",
		              width, run_name_text(scratch, series, run->number),
		              verdict_name(run->verdict), run_outcome_name(run->outcome),
		              msec_format(run->duration).text, run->step_count,
		              to_the_second(run->received_at).text, standing(run),
		              STR_ARG(short_commit(run->commit ? run->commit : "-")));
	arena_close(scratch);
}

void
baseline_as_text(struct buffer *out, const char *series, const struct run_page *page)
{
	if (page->runs.count == 0) {
		buffer_printf(out, "%s has no baseline; its next successful run will begin one.\n",
		              series);
		return;
	}
	buffer_printf(out, "The baseline of %s is %s, and has %zu run%s.\n\n", series,
	              page->runs.items[0].pinned ? "pinned" : "rolling", page->runs.count,
	              page->runs.count == 1 ? "" : "s");
	runs_as_text(out, series, page);
}

/* Scaled from zero, so that noise looks small. A gap is a run with no finished time. */
static void
write_sparkline(struct buffer *out, const struct trend *trend, msec longest)
{
	static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

	VEC_EACH(point, &trend->points) {
		if (point->finished && msec_known(point->duration))
			buffer_puts(out, levels[MIN(point->duration * 8 / longest, 7)]);
		else
			buffer_putc(out, ' ');
	}
	buffer_putc(out, '\n');
}

void
trend_as_text(struct buffer *out, const struct trend *trend)
{
	msec shortest = MSEC_UNKNOWN, longest = MSEC_UNKNOWN;

	if (trend->points.count == 0) {
		buffer_puts(out, "No runs.\n");
		return;
	}
	VEC_EACH(point, &trend->points) {
		if (point->finished) {
			shortest = msec_min(shortest, point->duration);
			longest = msec_max(longest, point->duration);
		}
	}
	buffer_printf(out, "%s in %s", trend->key ? trend->key : "Wall time", trend->series);
	if (msec_known(longest))
		buffer_printf(out, ": fastest %s, slowest %s", msec_format(shortest).text,
		              msec_format(longest).text);
	buffer_putc(out, '\n');
	longest = msec_max(longest, 1);
	write_sparkline(out, trend, longest);
	buffer_printf(out, "\n%6s  %9s  %-*s  %-9s  %s\n", "RUN", "TOOK", BAR_COLUMNS, "",
	              "VERDICT", "COMMIT");
	VEC_EACH(point, &trend->points) {
		char bar[BAR_COLUMNS + 1] = "";

		if (point->finished && msec_known(point->duration))
			memset(bar, '#', (size_t)(point->duration * BAR_COLUMNS / longest));
		buffer_printf(out, "%6" PRId64 "  %9s  %-*s  %-9s  %.*s\n", point->run.number,
		              msec_format(point->duration).text, BAR_COLUMNS,
		              point->finished || !msec_known(point->duration)
		                      ? bar
		                      : "(did not finish its work)",
		              verdict_name(point->run.verdict),
		              STR_ARG(short_commit(point->run.commit ? point->run.commit : "-")));
	}
}

static void
write_alert(struct buffer *out, const struct alert *alert)
{
	buffer_printf(out, "Alert %" PRId64 " %s  %s  %s\n", alert->id,
	              alert_state_name(alert->state), alert->series,
	              alert->key ? alert->key : "(the whole run)");
	if (msec_known(alert->usual))
		buffer_printf(out, "  took %s, usually %s", msec_format(alert->now).text,
		              msec_format(alert->usual).text);
	else
		buffer_printf(out, "  a new step of %s", msec_format(alert->now).text);
	if (msec_known(alert->cost))
		buffer_printf(out, "; costs %s a run", msec_format(alert->cost).text);
	buffer_printf(out, "\n  since %s@%" PRId64, alert->series, alert->first_run);
	if (alert->good_commit && alert->slow_commit)
		buffer_printf(out, " (commits %.*s..%.*s)",
		              STR_ARG(short_commit(alert->good_commit)),
		              STR_ARG(short_commit(alert->slow_commit)));
	buffer_printf(out, ", confirmed by run %" PRId64, alert->opened_run);
	if (alert->closed_run)
		buffer_printf(out, ", ended at run %" PRId64, alert->closed_run);
	buffer_printf(out, "\n  %s\n", alert->reason);
	if (alert->note)
		buffer_printf(out, "  note: %s\n", alert->note);
}

void
alerts_as_text(struct buffer *out, const struct alert_page *page)
{
	if (page->alerts.count == 0)
		buffer_puts(out, "No alerts.\n");
	VEC_EACH(alert, &page->alerts) {
		if (alert != page->alerts.items)
			buffer_putc(out, '\n');
		write_alert(out, alert);
	}
}

void
event_as_text(struct buffer *out, const struct alert_event *event)
{
	write_alert(out, &event->alert);
	buffer_printf(out, "  at %s, cursor %" PRId64 "\n",
	              to_the_second(event->alert.changed_at).text, event->cursor);
}
