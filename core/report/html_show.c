/* The body of `show`: how a run ended, its timeline, and its longest steps and waits. */
#include "core/report/html_timeline.h"

enum {
	/* A gap is listed if it is this fraction of the run. */
	GAP_DIVISOR = 20
};

static const char *
describe_run(struct html *html, const struct run *run)
{
	const char *wall = arena_strdup(html->arena, msec_format(run->duration).text);

	if (run->outcome == RUN_OK && run->steps.count == 0)
		return "Nothing to do";
	if (!msec_known(run->duration))
		return "No wall time: the log has no clock";
	return arena_printf(html->arena, "%s %s",
	                    run->outcome == RUN_OK       ? "Took"
	                    : run->outcome == RUN_FAILED ? "Failed after"
	                                                 : "Breaks off after",
	                    wall);
}

static void
put_header(struct html *html, const struct show_report *report)
{
	const struct run *run = report->profile->run;
	size_t steps = 0, periodic = 0;

	VEC_EACH(step, &run->steps) {
		steps += !step->background && !step->group;
		periodic += step->background && !step->group;
	}
	buffer_puts(html->out, "<header class=\"headline\"><h1>");
	html_element(html, "span", run->outcome == RUN_OK ? "badge good" : "badge bad",
	             run_outcome_name(run->outcome));
	buffer_putc(html->out, ' ');
	html_escape(html->out, describe_run(html, run));
	buffer_puts(html->out, "</h1><dl class=\"facts\">");
	html_fact(html, "run", report->name);
	html_fact(html, "steps", arena_printf(html->arena, "%zu", steps));
	if (periodic > 0)
		html_fact(html, "periodic", arena_printf(html->arena, "%zu", periodic));
	if (report->runs_in_file > 1)
		html_fact(html, "the log holds",
		          phrase_count(&html->page, report->runs_in_file, "run"));
	html_run_facts(html, run);
	buffer_puts(html->out, "</dl>");
	html_warnings(html, &run->warnings);
	buffer_puts(html->out, "</header>\n");
}

static void
put_longest(struct html *html, const struct profile *profile)
{
	struct page *page = &html->page;
	struct table table = {.title = "Longest steps"};

	VEC_EACH(index, &profile->longest) {
		const struct step *step = &profile->run->steps.items[*index];
		const struct timing *timing = &profile->timings[*index];
		const char *remarks[] = {timing->leaf ? NULL : "time outside its nested steps",
		                         timing->critical ? "critical" : phrase_slack(page, timing),
		                         phrase_place(page, profile->run, step)};
		struct row *row;

		if (table_is_full(page, &table, HTML_MOST_LISTED, profile->longest.count))
			break;
		row = table_add(page, &table,
		                timing->leaf ? phrase_duration(page, step)
		                             : msec_format(timing->own).text,
		                step->key);
		for (size_t i = 0; i < COUNT_OF(remarks); i++) {
			if (remarks[i])
				row_remark(page, row, "%s", remarks[i]);
		}
	}
	html_table(html, &table);
}

static void
put_waits(struct html *html, const struct profile *profile)
{
	struct page *page = &html->page;
	struct table table = {.title = "Longest waits"};

	VEC_EACH(wait, &profile->waits) {
		const struct step *steps = profile->run->steps.items;
		struct row *row;

		if (table_is_full(page, &table, HTML_MOST_LISTED, profile->waits.count))
			break;
		row = table_add(page, &table, msec_format(wait->time).text, steps[wait->step].key);
		if (wait->blocker == NO_STEP)
			continue;
		if (msec_known(wait->held))
			row_remark(page, row, "the lock was held for %s by %s",
			           msec_format(wait->held).text, steps[wait->blocker].key);
		else
			row_remark(page, row, "waited for %s", steps[wait->blocker].key);
	}
	html_table(html, &table);
}

static void
put_gaps(struct html *html, const struct profile *profile)
{
	struct table table = {.title = "Gaps in the critical path"};

	VEC_EACH(gap, &profile->gaps) {
		msec length = gap->to - gap->from;

		if (length < MAX(msec_max(profile->run->duration, 0) / GAP_DIVISOR, SECOND))
			break;
		row_remark(&html->page,
		           table_add(&html->page, &table, msec_format(length).text,
		                     profile->run->steps.items[gap->step].key),
		           "came next, after a gap from %s to %s", msec_format(gap->from).text,
		           msec_format(gap->to).text);
	}
	html_table(html, &table);
}

static void
put_notes(struct html *html, const struct run *run)
{
	struct page *page = &html->page;
	struct table table = {.title = "Warnings and retries in the log"};

	VEC_EACH(note, &run->notes) {
		const char *key = note->step == NO_STEP ? NULL : run->steps.items[note->step].key;
		struct row *row;

		if (table_is_full(page, &table, HTML_MOST_LISTED, run->notes.count))
			break;
		row = table_add(page, &table, arena_printf(html->arena, "%ux", MAX(note->count, 1)),
		                key);
		if (msec_known(note->at))
			row_remark(page, row, "%s into the run", msec_format(note->at).text);
		if (note->line > 0)
			row_remark(page, row, "line %u", note->line);
		row_detail(page, row, "%s", note->text);
	}
	html_table(html, &table);
}

void
html_show_body(struct buffer *out, const struct show_report *report,
               const struct html_options *options)
{
	const struct timeline *timeline;
	struct html html;

	html_open(&html, out, options);
	timeline = html_timeline_plan(&html, report->profile, NULL);
	put_header(&html, report);
	html_root_causes(&html, report->profile, NULL);
	html_timeline(&html, timeline);
	buffer_puts(out, "<div class=\"columns\">");
	put_longest(&html, report->profile);
	put_waits(&html, report->profile);
	put_gaps(&html, report->profile);
	put_notes(&html, report->profile->run);
	buffer_puts(out, "</div>\n");
	html_close(&html);
}
