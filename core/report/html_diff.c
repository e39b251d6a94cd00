/* The body of `diff`: the verdict, a waterfall of the causes, the timeline and the evidence. */
#include "core/report/html_timeline.h"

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
	const char *verb = run->outcome == RUN_FAILED ? "Failed" : "Breaks off", *percent = "";

	if (run->outcome != RUN_OK)
		return msec_known(run->duration) ? arena_printf(html->arena, "%s after %s", verb,
		                                                msec_format(run->duration).text)
		                                 : verb;
	if (!msec_known(diff->delta))
		return msec_known(run->duration) ? arena_printf(html->arena, "Took %s",
		                                                msec_format(run->duration).text)
		                                 : "Not compared";
	if (diff->before > 0)
		percent = arena_printf(html->arena, " (%+.0f%%)",
		                       (double)diff->delta * 100 / (double)diff->before);
	return arena_printf(html->arena, "%s%s: %s went from %s to %s",
	                    msec_format_change(diff->delta).text, percent,
	                    diff->basis == BASIS_WALL
	                            ? "wall time"
	                            : phrase_count(&html->page, diff->compared, "shared step"),
	                    msec_format(diff->before).text, msec_format(diff->after).text);
}

static void
put_header(struct html *html, const struct diff_report *report)
{
	const struct diff *diff = report->diff;
	uint32_t earlier = diff->baseline ? diff->baseline->run_count : 0;

	buffer_puts(html->out, "<header class=\"headline\"><h1>");
	html_element(html, "span", verdict_class(diff->verdict), verdict_name(diff->verdict));
	buffer_putc(html->out, ' ');
	html_escape(html->out, describe_result(html, diff));
	buffer_puts(html->out, "</h1>");
	if (diff->verdict != VERDICT_FAILED)
		html_element(html, "p", "sentence", diff->reason);
	if (diff->basis_reason)
		html_element(html, "p", "sentence",
		             arena_printf(html->arena,
		                          "%s, so step durations are compared, and not wall time",
		                          diff->basis_reason));
	buffer_puts(html->out, "<dl class=\"facts\">");
	if (earlier > 1)
		html_fact(html, "usual",
		          arena_printf(html->arena, "the median of %u runs", earlier));
	else if (earlier == 1)
		html_fact(html, "before", report->before_name ? report->before_name : "1 run");
	html_fact(html, "now", report->stored_as ? report->stored_as : report->after_name);
	if (diff->commit_after)
		html_fact(html, "commits",
		          arena_printf(html->arena, "%s..%s", diff->commit_before,
		                       diff->commit_after));
	html_run_facts(html, diff->profile->run);
	buffer_puts(html->out, "</dl>");
	html_warnings(html, &diff->warnings);
	html_warnings(html, &diff->profile->run->warnings);
	buffer_puts(html->out, "</header>\n");
}

static void
remark_on_lines(struct page *page, struct row *row, const struct diff *diff,
                const struct change *change)
{
	const char *place = phrase_place(page, diff->profile->run, change->after);

	if (place)
		row_remark(page, row, "%s", place);
	if (!diff->baseline || diff->baseline->run_count > 1)
		return;
	place = phrase_place(page, diff->baseline->usual, change->before);
	if (place)
		row_remark(page, row, "was %s", place);
}

static void
explain_step(struct page *page, struct row *row, const struct diff *diff, const struct cause *cause)
{
	const struct change *change = cause->change;
	const struct step *before = change->before, *after = change->after;

	row_remark(page, row, "%s", cause_kind_name(cause->kind));
	if (before && after)
		row_remark(page, row, "%s%s \u2192 %s%s",
		           cause->kind == CAUSE_QUEUED ? "waited "
		           : !profile_timing(diff->profile, after)->leaf
		                   ? "outside its nested steps "
		                   : "",
		           msec_format(cause->before).text,
		           after->lower_bound && cause->kind != CAUSE_QUEUED ? ">" : "",
		           msec_format(cause->after).text);
	if (cause->waited_for && cause->delta > 0)
		row_remark(page, row, "after %s", cause->waited_for);
	if (after && after->attempts > 1)
		row_remark(page, row, "%s", phrase_count(page, after->attempts, "attempt"));
	if (after && after->outcome != STEP_OK)
		row_remark(page, row, "%s", step_outcome_name(after->outcome));
	if (change->spread && change->spread->count > 1)
		row_remark(page, row, "earlier runs took %s to %s",
		           msec_format(change->spread->fastest).text,
		           msec_format(change->spread->slowest).text);
	if (cause->absorbed >= SECOND || cause->absorbed <= -SECOND)
		row_remark(page, row, "%s took up %s", cause->absorbed > 0 ? "slack" : "other work",
		           msec_format(MAX(cause->absorbed, -cause->absorbed)).text);
	remark_on_lines(page, row, diff, change);
	VEC_EACH(note, &cause->notes)
		row_detail(page, row, "New in the log: %s", (*note)->text);
	if (cause->notes.count == 0 && cause->kind == CAUSE_RETRIED && after && after->error)
		row_detail(page, row, "%s", after->error);
}

static const char *
name_scope(struct page *page, const struct cause *cause)
{
	bool more = cause->delta > 0;

	if (cause->scope == SCOPE_SMALL)
		return phrase_count(page, cause->count, "smaller change");
	if (cause->scope == SCOPE_WAITS)
		return more ? "More waiting between steps" : "Less waiting between steps";
	if (cause->scope == SCOPE_SLACK)
		return more ? "Other work took over the critical path" : "Slack used up";
	if (cause->scope == SCOPE_OUTSIDE)
		return "Before the first step or after the last";
	return cause->scope == SCOPE_UNREACHED ? "Work that the run never reached" : "Unexplained";
}

typedef VEC(struct cause) cause_list;

/* The causes that get a bar: the largest, then the rest as one. */
static cause_list
choose_causes(struct html *html, const struct diff *diff)
{
	struct cause rest = {.scope = SCOPE_SMALL};
	size_t room = html->options->all_steps ? diff->causes.count : HTML_MOST_LISTED;
	cause_list chosen = {0};

	VEC_EACH(cause, &diff->causes) {
		if (cause->scope != SCOPE_SMALL && (!cause->change || room > 0)) {
			*VEC_PUSH(html->arena, &chosen) = *cause;
			room -= cause->change != NULL;
			continue;
		}
		rest.count += cause->count;
		rest.delta += cause->delta;
	}
	if (rest.count > 0 || rest.delta != 0)
		*VEC_PUSH(html->arena, &chosen) = rest;
	return chosen;
}

static struct scale
waterfall_scale(const cause_list *causes, msec level)
{
	msec lowest = 0, highest = level;

	VEC_EACH(cause, causes) {
		level += cause->delta;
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
put_waterfall(struct html *html, const struct diff *diff)
{
	cause_list causes = choose_causes(html, diff);
	struct scale scale = waterfall_scale(&causes, diff->before);
	msec level = diff->before;

	buffer_puts(html->out,
	            "<section><h2>Where the time went</h2><table class=\"findings waterfall\">");
	put_total(html, diff, scale, false);
	VEC_EACH(cause, &causes) {
		struct row row = {.key = cause->key};

		buffer_puts(html->out, "<tr>");
		html_element(html, "td",
		             cause->delta > 0 ? "figure lead warning" : "figure lead good",
		             msec_format_change(cause->delta).text);
		buffer_puts(html->out, "<td>");
		if (cause->change)
			explain_step(&html->page, &row, diff, cause);
		else
			html_escape(html->out, name_scope(&html->page, cause));
		if (cause->scope == SCOPE_WAITS && cause->delta > 0)
			row_remark(&html->page, &row, "fewer workers, a lock or a new dependency");
		html_row_subject(html, &row);
		put_fall(html, scale, cause->delta > 0 ? "gain" : "loss", level,
		         level + cause->delta);
		level += cause->delta;
	}
	put_total(html, diff, scale, true);
	buffer_puts(html->out, "</table></section>\n");
}

static void
add_off_path(struct page *page, struct table *table, const struct diff *diff,
             const struct change *change)
{
	struct row *row =
		table_add(page, table, msec_format_change(change->delta).text, change->key);
	const char *slack = phrase_slack(page, profile_timing(diff->profile, change->after));

	row_remark(page, row, "%s \u2192 %s", phrase_duration(page, change->before),
	           phrase_duration(page, change->after));
	if (slack)
		row_remark(page, row, "%s left", slack);
	remark_on_lines(page, row, diff, change);
}

static void
add_uncounted(struct page *page, struct table *table, const struct diff *diff,
              const struct change *change)
{
	remark_on_lines(page,
	                table_add(page, table, phrase_duration(page, change->after), change->key),
	                diff, change);
}

static void
add_rename(struct page *page, struct table *table, const struct diff *diff,
           const struct change *change)
{
	row_remark(page, table_add(page, table, NULL, change->key), "was %s", change->renamed->key);
}

static void
put_changes(struct html *html, const struct diff *diff, const char *title,
            const change_list *changes,
            void (*add)(struct page *, struct table *, const struct diff *, const struct change *))
{
	struct table table = {.title = title};

	VEC_EACH(change, changes) {
		if (table_is_full(&html->page, &table, HTML_MOST_LISTED / 2, changes->count))
			break;
		add(&html->page, &table, diff, *change);
	}
	html_table(html, &table);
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
	html_root_causes(&html, diff->profile, &diff->root_causes);
	if (msec_known(diff->delta))
		put_waterfall(&html, diff);
	buffer_puts(out, "<div class=\"columns\">");
	put_changes(&html, diff, "Slower, but off the critical path", &diff->off_path,
	            add_off_path);
	put_changes(&html, diff, "Not compared: no earlier time", &diff->uncounted, add_uncounted);
	put_changes(&html, diff, "Likely renamed", &diff->renames, add_rename);
	buffer_puts(out, "</div>\n");
	html_timeline(&html, timeline);
	html_close(&html);
}
