/* The body of `show`: how a run ended, its timeline, and its longest steps and waits. */
#include "core/html/timeline.h"

static const char *
describe_run(struct html *html, const struct run *run)
{
	const char *wall = arena_strdup(html->arena, msec_format(run->duration).text);

	if (run->outcome == RUN_OK && run->steps.count == 0)
		return "Nothing to do";
	if (!msec_known(run->duration))
		return run->outcome == RUN_OK ? "Succeeded; no wall time, as the log has no clock"
		                              : "No wall time: the log has no clock";
	return arena_printf(html->arena, "%s %s",
	                    run->outcome == RUN_OK       ? "Succeeded in"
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
	/* A green "ok" would read as a verdict, and a run that succeeded may still be slower. */
	if (run->outcome != RUN_OK) {
		html_element(html, "span", "badge bad", run_outcome_name(run->outcome));
		buffer_putc(html->out, ' ');
	}
	html_escape(html->out, describe_run(html, run));
	html_escape(html->out, phrase_unnamed(&html->page, report->profile));
	buffer_puts(html->out, "</h1><dl class=\"facts\">");
	html_fact(html, "run", report->name);
	html_fact(html, "steps", arena_printf(html->arena, "%zu", steps));
	if (periodic > 0)
		html_fact(html, "periodic", arena_printf(html->arena, "%zu", periodic));
	if (report->runs_in_file > 1)
		html_fact(html, "the log holds",
		          text_count(html->arena, report->runs_in_file, "run"));
	html_run_facts(html, run);
	buffer_puts(html->out, "</dl>");
	html_warnings(html, &run->warnings);
	buffer_puts(html->out, "</header>\n");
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
	content_what_if(&html.page, report);
	content_root_causes(&html.page, report->profile, NULL);
	html_timeline(&html, timeline);
	buffer_puts(out, "<div class=\"columns\">");
	content_show_lists(&html.page, report->profile);
	buffer_puts(out, "</div>\n");
	html_close(&html);
}
