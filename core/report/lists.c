#include "core/report/lists.h"

#include <inttypes.h>

#include "core/report/terminal.h"

enum {
	SHORT_COMMIT = 12,
	BAR_COLUMNS = 30,
};

static struct time_text
to_the_second(msec instant)
{
	return msec_format_date(msec_known(instant) ? instant / SECOND * SECOND : instant);
}

static void
put_list(struct page *page, const struct table *table, const char *if_empty)
{
	if (table->rows.count == 0)
		buffer_puts(page->out, if_empty);
	page_table(page, table);
	arena_close(page->arena);
}

static const char *
commit_cell(struct page *page, const struct run_summary *run)
{
	return run->commit ? arena_str(page->arena, commit_short(run->commit, SHORT_COMMIT)) : "-";
}

void
series_as_text(struct buffer *out, const struct series_page *list)
{
	struct page page = terminal_plain_page(out);
	struct table table = {.headings = {"SERIES", "RUNS", "ALERTS", "LATEST", "TOOK", "DATE"},
	                      .widths = {-1, 6, 6, -9, 9, -1}};

	VEC_EACH(series, &list->series)
		TABLE_ADD_CELLS(&page, &table, series->name,
		                text_number(page.arena, series->run_count),
		                text_number(page.arena, series->open_alerts),
		                series->latest.number ? verdict_name(series_verdict(series)) : "-",
		                msec_format(series->standing.duration).text,
		                to_the_second(run_date(&series->standing)).text);
	put_list(&page, &table,
	         "No series yet. Begin one with `lapwing submit --series NAME LOG`.\n");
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
runs_as_text(struct buffer *out, const char *series, const struct run_page *list)
{
	struct page page = terminal_plain_page(out);
	struct table table = {.headings = {"RUN", "VERDICT", "OUTCOME", "TOOK", "STEPS", "DATE",
	                                   "BASELINE", "COMMIT"},
	                      .widths = {-1, -9, -10, 9, 6, -20, -1, -1}};

	VEC_EACH(run, &list->runs)
		TABLE_ADD_CELLS(
			&page, &table, run_name_text(page.arena, series, run->number),
			verdict_name(run->verdict), run_outcome_name(run->outcome),
			msec_format(run->duration).text, text_number(page.arena, run->step_count),
			to_the_second(run_date(run)).text, standing(run), commit_cell(&page, run));
	put_list(&page, &table, "No runs.\n");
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

static void
write_bars(struct buffer *out, const struct trend *trend, msec longest)
{
	struct page page = terminal_plain_page(out);
	struct table table = {.headings = {"RUN", "TOOK", "", "VERDICT", "DATE", "COMMIT"},
	                      .widths = {6, 9, -BAR_COLUMNS, -9, -1, -1}};

	VEC_EACH(point, &trend->points) {
		char bar[BAR_COLUMNS + 1] = "";

		if (point->finished && msec_known(point->duration))
			memset(bar, '#', (size_t)(point->duration * BAR_COLUMNS / longest));
		TABLE_ADD_CELLS(&page, &table, text_number(page.arena, point->run.number),
		                msec_format(point->duration).text,
		                point->finished || !msec_known(point->duration)
		                        ? bar
		                        : "(did not finish its work)",
		                verdict_name(point->run.verdict),
		                to_the_second(run_date(&point->run)).text,
		                commit_cell(&page, &point->run));
	}
	put_list(&page, &table, "");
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
	buffer_putc(out, '\n');
	write_bars(out, trend, longest);
}

static void
write_present(struct buffer *out, const struct alert *alert)
{
	if ((!alert_is_live(alert) && alert->state != ALERT_ACCEPTED) ||
	    !msec_known(alert->current) || alert->current == alert->now)
		return;
	buffer_printf(out, "\n  %s %s", alert_is_live(alert) ? "now takes" : "last took",
	              msec_format(alert->current).text);
	if (msec_known(alert->cost))
		buffer_printf(out, ", and costs %s a run",
		              msec_format(alert_current_cost(alert)).text);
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
	write_present(out, alert);
	buffer_printf(out, "\n  since %s@%" PRId64, alert->series, alert->first_run);
	if (alert->good_commit && alert->slow_commit)
		buffer_printf(out, " (commits %.*s..%.*s)",
		              STR_ARG(commit_short(alert->good_commit, SHORT_COMMIT)),
		              STR_ARG(commit_short(alert->slow_commit, SHORT_COMMIT)));
	buffer_printf(out, ", confirmed by run %" PRId64, alert->opened_run);
	if (alert->closed_run)
		buffer_printf(out, ", ended at run %" PRId64, alert->closed_run);
	buffer_printf(out, "\n  %s\n", alert->reason);
	if (alert->onset_at)
		buffer_printf(out, "  the first slow run was at %s\n",
		              to_the_second(alert->onset_at).text);
	if (alert->incident && alert->incident != alert->id)
		buffer_printf(out, "  part of incident %" PRId64 "\n", alert->incident);
	VEC_EACH(entry, &alert->entries) {
		if (entry->by || entry->note)
			buffer_printf(out, "  %s%s%s%s%s\n", alert_action_name(entry->action),
			              entry->by ? " by " : "", entry->by ? entry->by : "",
			              entry->note ? ", note: " : "",
			              entry->note ? entry->note : "");
	}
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

void
replay_as_text(struct buffer *out, const struct replay_report *report)
{
	size_t counts[VERDICT_COUNT] = {0};
	const char *separator = ": ";

	VEC_EACH(run, &report->runs)
		counts[run->verdict]++;
	buffer_printf(out, "Replayed %zu run%s", report->runs.count,
	              report->runs.count == 1 ? "" : "s");
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		if (counts[verdict] == 0)
			continue;
		buffer_printf(out, "%s%zu %s", separator, counts[verdict],
		              verdict == VERDICT_UNKNOWN ? "not compared" : verdict_name(verdict));
		separator = ", ";
	}
	buffer_puts(out, report->alerts.count ? ".\n" : ". No alerts.\n");
	VEC_EACH(alert, &report->alerts) {
		buffer_putc(out, '\n');
		alerts_as_text(out, &(struct alert_page){.alerts = {alert, 1}});
		buffer_printf(out, "  first slow run: %s\n",
		              report->runs.items[alert->first_run - 1].name);
	}
}
