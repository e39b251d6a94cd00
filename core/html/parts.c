/* Elements, tables and bars, and the sections that both reports have. */
#include "core/html/parts.h"

static struct html *
html_of(struct page *page)
{
	return (struct html *)page;
}

static void
lay_out_paragraph(struct page *page, enum tone tone, const char *text)
{
	struct str rest = str_of(text);
	/* A "sentence" gets a capital, which would misspell a key that begins one. */
	bool prose = str_only(str_take_word(&rest), "abcdefghijklmnopqrstuvwxyz");

	if (tone == TONE_STRONG)
		html_element(html_of(page), "h2", NULL, text);
	else if (tone == TONE_PLAIN)
		html_element(html_of(page), "p", "excerpt", text);
	else
		html_element(html_of(page), "p", prose ? "sentence" : NULL, text);
}

static void
lay_out_table(struct page *page, const struct table *table)
{
	struct html *html = html_of(page);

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
	if (table->footnote) {
		buffer_puts(html->out, "<p class=\"faint\">");
		html_escape(html->out, table->footnote);
		if (table->abridged)
			html_offer_all_steps(html);
		buffer_puts(html->out, "</p>");
	}
	buffer_puts(html->out, "</section>\n");
}

/* Each body writes its own headline. */
static const struct layout html_layout = {.paragraph = lay_out_paragraph, .table = lay_out_table};

void
html_open(struct html *html, struct buffer *out, const struct html_options *options)
{
	*html = (struct html){.out = out,
	                      .arena = arena_open(),
	                      .options = options,
	                      .style = {.all_steps = options->all_steps}};
	html->page = (struct page){
		.out = out, .style = &html->style, .arena = html->arena, .layout = &html_layout};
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

static void
put_link(struct html *html, const char *attributes, const char *url)
{
	buffer_printf(html->out, "<a %shref=\"", attributes);
	html_escape(html->out, url);
	buffer_puts(html->out, "\">");
}

void
html_key(struct html *html, const char *key, const char *label, bool to_row)
{
	const struct html_options *options = html->options;
	const char *id = map_get(&html->ids, str_of(key));
	const char *page = id && options->step_url
	                           ? options->step_url(html->arena, key, options->context)
	                           : NULL;
	const char *url = id && to_row ? arena_printf(html->arena, "#%s", id) : page;

	/* The timeline is one stop for the tab key, and there Enter follows a row's link. */
	if (url)
		put_link(html, to_row ? "class=\"key\" " : "class=\"key\" tabindex=\"-1\" ", url);
	else
		buffer_puts(html->out, "<span class=\"key\">");
	put_breakable(html, label);
	buffer_puts(html->out, url ? "</a>" : "</span>");
}

void
html_offer_all_steps(struct html *html)
{
	if (!html->options->all_steps_url) {
		buffer_puts(html->out, " (--steps lists them)");
		return;
	}
	buffer_putc(html->out, ' ');
	put_link(html, "", html->options->all_steps_url);
	buffer_puts(html->out, "List them all</a>");
}

void
html_row_subject(struct html *html, const struct row *row)
{
	const char *separator = "";

	if (row->key_is_prose)
		html_escape(html->out, row->key);
	else if (row->key)
		html_key(html, row->step ? row->step : row->key, row->key, true);
	if (row->remarks.count > 0 || row->cells[1]) {
		buffer_puts(html->out, "<p class=\"remarks\">");
		if (row->cells[1]) {
			if (strcmp(row->cells[0], "-") != 0) {
				html_escape(html->out, row->cells[0]);
				buffer_puts(html->out, " &rarr; ");
			}
			html_escape(html->out, row->cells[1]);
			separator = " &middot; ";
		}
		VEC_EACH(remark, &row->remarks) {
			buffer_puts(html->out, separator);
			html_escape(html->out, *remark);
			separator = " &middot; ";
		}
		buffer_puts(html->out, "</p>");
	}
	VEC_EACH(detail, &row->details)
		html_element(html, "p", "excerpt", *detail);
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

/* As a link if it is an http or https URL. */
static void
put_url(struct buffer *out, const char *text)
{
	struct str rest = str_of(text), scheme;

	if (!str_take_until(&rest, "://", &scheme) ||
	    !(str_is_nocase(scheme, "http") || str_is_nocase(scheme, "https"))) {
		html_escape(out, text);
		return;
	}
	buffer_puts(out, "<a rel=\"noreferrer\" href=\"");
	html_escape(out, text);
	buffer_puts(out, "\">");
	html_escape(out, text);
	buffer_puts(out, "</a>");
}

void
html_fact(struct html *html, const char *name, const char *value)
{
	if (str_of(value).len == 0)
		return;
	buffer_puts(html->out, "<div>");
	html_element(html, "dt", NULL, name);
	buffer_puts(html->out, "<dd>");
	if (strcmp(name, "job_url") == 0)
		put_url(html->out, value);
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
