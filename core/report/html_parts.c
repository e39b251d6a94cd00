/* Elements, tables and bars, and the sections that both reports have. */
#include "core/report/html_parts.h"

void
html_open(struct html *html, struct buffer *out, const struct html_options *options)
{
	*html = (struct html){.out = out,
	                      .arena = arena_open(),
	                      .options = options,
	                      .style = {.all_steps = options->all_steps}};
	html->page = (struct page){.out = out, .style = &html->style, .arena = html->arena};
}

void
html_close(struct html *html)
{
	arena_close(html->arena);
}

void
html_element(struct html *html, const char *tag, const char *class, const char *text)
{
	if (!text)
		return;
	if (class)
		buffer_printf(html->out, "<%s class=\"%s\">", tag, class);
	else
		buffer_printf(html->out, "<%s>", tag);
	html_escape(html->out, text);
	buffer_printf(html->out, "</%s>", tag);
}

/* A key that must wrap does so between its parts. */
static void
put_breakable(struct html *html, const char *label)
{
	char *part = arena_strdup(html->arena, label);

	for (char *dot; *part && (dot = strchr(part + 1, '.')); part = dot) {
		*dot = '\0';
		html_escape(html->out, part);
		buffer_puts(html->out, "<wbr>");
		*dot = '.';
	}
	html_escape(html->out, part);
}

void
html_key(struct html *html, const char *key, const char *label, bool to_row)
{
	const struct html_options *options = html->options;
	const char *id = map_get(&html->ids, str_of(key)), *url = NULL;

	if (id && options->step_url)
		url = options->step_url(html->arena, key, options->context);
	if (id && !url && to_row)
		url = arena_printf(html->arena, "#%s", id);
	buffer_puts(html->out, url ? "<a class=\"key\" href=\"" : "<span class=\"key");
	html_escape(html->out, url);
	buffer_puts(html->out, "\">");
	put_breakable(html, label);
	buffer_puts(html->out, url ? "</a>" : "</span>");
}

void
html_row_subject(struct html *html, const struct row *row)
{
	if (row->key)
		html_key(html, row->key, row->key, true);
	if (row->remarks.count > 0) {
		buffer_puts(html->out, "<p class=\"remarks\">");
		VEC_EACH(remark, &row->remarks) {
			buffer_puts(html->out, remark == row->remarks.items ? "" : " &middot; ");
			html_escape(html->out, *remark);
		}
		buffer_puts(html->out, "</p>");
	}
	VEC_EACH(detail, &row->details)
		html_element(html, "p", "excerpt", *detail);
}

void
html_table(struct html *html, const struct table *table)
{
	if (table->rows.count == 0)
		return;
	buffer_puts(html->out, "<section>");
	html_element(html, "h2", NULL, table->title);
	buffer_puts(html->out, "<table class=\"findings\">");
	VEC_EACH(row, &table->rows) {
		buffer_puts(html->out, "<tr>");
		html_element(html, "td", row->tone == TONE_BAD ? "figure lead bad" : "figure lead",
		             row->lead);
		buffer_puts(html->out, "<td>");
		html_row_subject(html, row);
		buffer_puts(html->out, "</td></tr>\n");
	}
	buffer_puts(html->out, "</table>");
	html_element(html, "p", "faint", table->footnote);
	buffer_puts(html->out, "</section>\n");
}

double
scale_percent(struct scale scale, msec time)
{
	return 100.0 * (double)(time - scale.origin) / (double)MAX(scale.length, 1);
}

void
html_bar(struct html *html, struct scale scale, const char *class, msec from, msec to)
{
	double left = scale_percent(scale, MIN(from, to));
	double width = scale_percent(scale, MAX(from, to)) - left;

	/* A rectangle of no width is not drawn at all, not even its outline. */
	buffer_printf(html->out, "<rect class=\"%s\" x=\"%.4f%%\" width=\"%.4f%%\" %s/>", class,
	              left, MAX(width, 0.001), "y=\"15%\" height=\"70%\"");
}

void
html_fact(struct html *html, const char *name, const char *value)
{
	if (!value)
		return;
	buffer_puts(html->out, "<div>");
	html_element(html, "dt", NULL, name);
	buffer_puts(html->out, "<dd>");
	if (strcmp(name, "job_url") == 0)
		html_escape_url(html->out, value);
	else
		html_escape(html->out, value);
	buffer_puts(html->out, "</dd></div>");
}

void
html_run_facts(struct html *html, const struct run *run)
{
	html_fact(html, "format", run->format);
	html_fact(html, "title", run->title);
	if (run->kind != RUN_DEPLOYMENT)
		html_fact(html, "kind", run_kind_name(run->kind));
	if (msec_known(run->started_at))
		html_fact(html, "started",
		          msec_format_date(run->started_at / SECOND * SECOND).text);
	VEC_EACH(label, &run->labels)
		html_fact(html, label->name, label->value);
}

void
html_warnings(struct html *html, const text_list *warnings)
{
	VEC_EACH(warning, warnings) {
		buffer_puts(html->out, "<p class=\"notice\"><b>Warning:</b> ");
		html_escape(html->out, *warning);
		buffer_puts(html->out, "</p>\n");
	}
}

static void
add_root_cause(struct page *page, struct table *table, const struct run *run,
               const struct step *step, const struct step *usual, const char *last_error)
{
	struct row *row = table_add(page, table, step->outcome == STEP_FAILED ? "failed" : "stuck",
	                            step->key);
	const char *place = phrase_place(page, run, step);

	row->tone = TONE_BAD;
	if (step->duration > 0)
		row_remark(page, row, "ran for %s%s", step->lower_bound ? "at least " : "",
		           msec_format(step->duration).text);
	if (usual && msec_known(usual->duration))
		row_remark(page, row, "usually takes %s", phrase_duration(page, usual));
	if (step->attempts > 1)
		row_remark(page, row, "%s", phrase_count(page, step->attempts, "attempt"));
	if (place)
		row_remark(page, row, "%s", place);
	if (step->error && str_is(str_of(last_error), step->error))
		row_remark(page, row, "the same error");
	else if (step->error)
		row_detail(page, row, "%s", step->error);
}

void
html_root_causes(struct html *html, const struct profile *profile, const change_list *changes)
{
	const struct run *run = profile->run;
	const step_list *causes = &profile->root_causes;
	struct table table = {.title = causes->count > 1 ? "Root causes" : "Root cause"};
	const char *last_error = NULL;

	if (run->outcome == RUN_OK)
		table.title = "Failures that did not stop the run";
	for (size_t i = 0; i < causes->count; i++) {
		const struct step *step = &run->steps.items[causes->items[i]];

		if (table_is_full(&html->page, &table, HTML_MOST_LISTED, causes->count))
			break;
		add_root_cause(&html->page, &table, run, step,
		               changes ? changes->items[i]->before : NULL, last_error);
		last_error = step->error;
	}
	html_table(html, &table);
	if (run->error && !last_error) {
		buffer_puts(html->out, "<section><h2>The run's error</h2>");
		html_element(html, "p", "excerpt", run->error);
		buffer_puts(html->out, "</section>\n");
	}
}
