/* The body of `diff`: the verdict, a waterfall of the causes, the timeline and the evidence. */
#include "core/html/timeline.h"

static const char *
verdict_class(enum verdict verdict)
{
	if (verdict == VERDICT_UNKNOWN)
		return "badge";
	if (verdict == VERDICT_OK || verdict == VERDICT_FASTER)
		return "badge good";
	return verdict == VERDICT_SLOWER ? "badge warning" : "badge bad";
}

static const char *
describe_result(struct html *html, const struct diff *diff)
{
	const struct run *run = diff->profile->run;
	const char *verb = run->outcome == RUN_FAILED ? "Failed" : "Breaks off";

	if (run->outcome != RUN_OK)
		return msec_known(run->duration) ? arena_printf(html->arena, "%s after %s", verb,
		                                                msec_format(run->duration).text)
		                                 : verb;
	if (!msec_known(diff->delta))
		return msec_known(run->duration) ? arena_printf(html->arena, "Took %s",
		                                                msec_format(run->duration).text)
		                                 : "Not compared";
	return arena_printf(
		html->arena, "%s: %s went from %s to %s", phrase_change(&html->page, diff),
		diff->basis == BASIS_WALL ? "wall time"
					  : text_count(html->arena, diff->compared, "shared step"),
		msec_format(diff->before).text, msec_format(diff->after).text);
}

static void
put_header(struct html *html, const struct diff_report *report)
{
	const struct diff *diff = report->diff;
	uint32_t earlier = diff->baseline ? diff->baseline->run_count : 0;

	buffer_puts(html->out, "<header class=\"headline\"><h1>");
	html_element(html, "span", verdict_class(report->judgement.verdict),
	             verdict_name(report->judgement.verdict));
	buffer_putc(html->out, ' ');
	html_escape(html->out, describe_result(html, diff));
	html_escape(html->out, phrase_unnamed(&html->page, diff->profile));
	buffer_puts(html->out, "</h1>");
	content_diff_remarks(&html->page, report);
	buffer_puts(html->out, "<dl class=\"facts\">");
	if (earlier > 1)
		html_fact(html, "usual",
		          arena_printf(html->arena, "the median of %u runs", earlier));
	else if (earlier == 1)
		html_fact(html, "before", report->before_name ? report->before_name : "1 run");
	html_fact(html, "now", report->stored_as ? report->stored_as : report->after_name);
	html_run_facts(html, diff->profile->run);
	buffer_puts(html->out, "</dl>");
	html_warnings(html, &diff->warnings);
	html_warnings(html, &diff->profile->run->warnings);
	buffer_puts(html->out, "</header>\n");
}

static struct scale
waterfall_scale(const struct table *causes, msec level)
{
	msec lowest = 0, highest = level;

	VEC_EACH(row, &causes->rows) {
		level += row->cost;
		lowest = MIN(lowest, level);
		highest = MAX(highest, level);
	}
	return (struct scale){lowest, highest - lowest};
}

/* Ends a row with its bar, and a thread from the bar's end down to the next. */
static void
put_fall(struct html *html, struct scale scale, const char *class, msec from, msec to)
{
	double x = scale_percent(scale, to);

	buffer_printf(html->out,
	              "</td><td class=\"fall\"><svg class=\"thread\" aria-hidden=\"true\">"
	              "<line x1=\"%.4f%%\" x2=\"%.4f%%\" y2=\"100%%\"/></svg>"
	              "<svg aria-hidden=\"true\">",
	              x, x);
	html_bar(html, scale, class, from, to);
	buffer_puts(html->out, "</svg></td></tr>\n");
}

static void
put_total(struct html *html, const struct diff *diff, struct scale scale, bool now)
{
	msec total = now ? diff->after : diff->before;

	buffer_printf(html->out, "<tr class=\"total\"><td class=\"figure lead\">%s</td><td>%s, %s",
	              msec_format(total).text,
	              diff->basis == BASIS_WALL ? "Wall time" : "Sum of the shared steps",
	              now ? "now" : html_baseline_word(diff));
	put_fall(html, scale, now ? "work" : "before", 0, total);
}

static void
put_waterfall(struct html *html, const struct diff_report *report)
{
	const struct diff *diff = report->diff;
	struct table causes = content_diff_causes(&html->page, report);
	struct scale scale = waterfall_scale(&causes, diff->before);
	msec level = diff->before;

	buffer_puts(html->out,
	            "<section><h2>Where the time went</h2><table class=\"findings waterfall\">");
	put_total(html, diff, scale, false);
	VEC_EACH(row, &causes.rows) {
		buffer_puts(html->out, "<tr>");
		html_element(html, "td", row->cost > 0 ? "figure lead warning" : "figure lead good",
		             row->lead);
		buffer_puts(html->out, "<td>");
		html_row_subject(html, row);
		put_fall(html, scale, row->cost > 0 ? "gain" : "loss", level, level + row->cost);
		level += row->cost;
	}
	put_total(html, diff, scale, true);
	buffer_puts(html->out, "</table></section>\n");
}

void
html_diff_body(struct buffer *out, const struct diff_report *report,
               const struct html_options *options)
{
	const struct diff *diff = report->diff;
	const struct timeline *timeline;
	struct html html;

	html_open(&html, out, options);
	timeline = html_timeline_plan(&html, diff->profile, diff);
	put_header(&html, report);
	content_root_causes(&html.page, diff->profile, &diff->root_causes);
	if (msec_known(diff->delta))
		put_waterfall(&html, report);
	buffer_puts(out, "<div class=\"columns\">");
	content_diff_lists(&html.page, diff);
	buffer_puts(out, "</div>\n");
	html_timeline(&html, timeline);
	html_close(&html);
}
