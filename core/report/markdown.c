/*
 * The text reports as GitHub-flavoured Markdown, for a pull request or a job summary.
 *
 * Whatever could mean something to Markdown goes into a code span. A backslash would not do:
 * mentions, issue numbers and addresses are linked after the escapes are gone.
 */
#include <ctype.h>

#include "core/report/content.h"
#include "core/report/terminal.h"

enum {
	/* A comment holds so many characters, and so at least as many bytes. */
	MOST_BYTES = 65536,
	/* For what follows a table that fills the page: an error, and a notice for each table. */
	RESERVED_BYTES = 8192,
	SHORTEST_ROW_BYTES = 8,
	CHART_COLUMNS = 100,
};

static void
put_code(struct buffer *out, struct str text, bool in_table)
{
	size_t fence = 1, ticks = 0;
	const char *space;

	if (text.len == 0)
		return;
	for (size_t i = 0; i < text.len; i++) {
		ticks = text.data[i] == '`' ? ticks + 1 : 0;
		fence = MAX(fence, ticks + 1);
	}
	space = fence > 1 || str_ends(text, "\\") ? " " : "";
	memset(buffer_extend(out, fence), '`', fence);
	buffer_puts(out, space);
	for (size_t i = 0; i < text.len; i++) {
		if (in_table && text.data[i] == '|')
			buffer_putc(out, '\\');
		buffer_putc(out, text.data[i]);
	}
	buffer_puts(out, space);
	memset(buffer_extend(out, fence), '`', fence);
}

/* A word of letters, or a figure such as "(+5.5%)". */
static bool
is_plain(struct str word)
{
	bool bracketed = str_take(&word, "("), figure;

	figure = str_take(&word, "+") || str_take(&word, "-") || str_take(&word, ">") ||
	         (word.len > 0 && is_digit(word.data[0]));
	/* "1)" would begin a list. */
	if (str_take_suffix(&word, ")") && !bracketed && figure)
		return false;
	if (figure)
		return str_only(word, "0123456789.%dhmsx") && is_digit(word.data[0]) &&
		       !str_ends(word, ".");
	for (size_t i = 0; i < word.len; i++) {
		if (!isalpha((unsigned char)word.data[i]) && word.data[i] != '\'')
			return false;
	}
	return word.len > 0;
}

/* For sentences that mix Lapwing's words with names from the log. */
static void
put_prose(struct buffer *out, const char *sentence, bool in_table)
{
	struct str text = str_of(sentence), word;

	for (bool first = true; (word = str_take_word(&text)).len > 0; first = false) {
		struct str stop = str_skip(word, word.len - 1);

		if (word.len > 1 && str_only(stop, ",;:"))
			word.len--;
		else
			stop.len = 0;
		buffer_puts(out, first ? "" : " ");
		if (is_plain(word)) {
			buffer_puts(out, str_take(&word, ">") ? "&gt;" : "");
			buffer_add(out, word);
		} else {
			put_code(out, word, in_table);
		}
		buffer_add(out, stop);
	}
}

static void
put_headline(struct page *page, enum tone tone, const char *word, const char *sentence)
{
	buffer_printf(page->out, "**%s** ", word);
	put_prose(page->out, sentence, false);
	buffer_putc(page->out, '\n');
}

static void
put_paragraph(struct page *page, enum tone tone, const char *text)
{
	buffer_puts(page->out, tone == TONE_STRONG ? "\n#### " : "\n");
	if (tone == TONE_PLAIN)
		put_code(page->out, str_of(text), false);
	else
		put_prose(page->out, text, false);
	buffer_putc(page->out, '\n');
}

static void
put_notes(struct buffer *out, const struct row *row)
{
	VEC_EACH(remark, &row->remarks) {
		buffer_puts(out, remark == row->remarks.items ? "" : "; ");
		put_prose(out, *remark, true);
	}
	VEC_EACH(detail, &row->details) {
		buffer_puts(out, detail == row->details.items && !row->remarks.count ? "" : "<br>");
		put_code(out, str_of(*detail), true);
	}
}

static void
put_row(struct buffer *out, const struct row *row, size_t cells)
{
	const char *emphasis = row->tone != TONE_PLAIN && str_of(row->lead).len ? "**" : "";

	buffer_printf(out, "| %s", emphasis);
	put_prose(out, row->lead, true);
	buffer_printf(out, "%s | ", emphasis);
	if (row->key_is_prose)
		put_prose(out, row->key, true);
	else
		put_code(out, str_of(row->key), true);
	for (size_t i = 0; i < cells; i++) {
		buffer_puts(out, " | ");
		put_prose(out, str_is(str_of(row->cells[i]), "-") ? NULL : row->cells[i], true);
	}
	buffer_puts(out, " | ");
	put_notes(out, row);
	buffer_puts(out, " |\n");
}

static void
put_grid(struct page *page, const struct table *table)
{
	size_t cells = 0;

	put_paragraph(page, TONE_STRONG, table->title);
	buffer_puts(page->out, "\n| | |");
	for (; cells < TABLE_CELLS && table->headings[cells]; cells++)
		buffer_printf(page->out, " %s |", table->headings[cells]);
	buffer_puts(page->out, " |\n|--:|---|");
	for (size_t i = 0; i < cells; i++)
		buffer_puts(page->out, "--:|");
	buffer_puts(page->out, "---|\n");
	VEC_EACH(row, &table->rows)
		put_row(page->out, row, cells);
	if (table->footnote)
		put_paragraph(page, TONE_FAINT, table->footnote);
}

/* Each row begins with its figure, so no key can close the fence. */
static void
put_chart(struct page *page, const struct table *table)
{
	struct page terminal = {page->out, page->style, page->arena, &terminal_layout};

	buffer_puts(page->out, "\n```text");
	page_table(&terminal, table);
	buffer_puts(page->out, "```\n");
}

/* A table leaves a quarter of the room to those that follow it. */
static void
put_table(struct page *page, const struct table *table)
{
	size_t start = page->out->len, limit = MOST_BYTES - RESERVED_BYTES;
	size_t room = (limit - MIN(start, limit)) / 4 * 3;
	struct table part = *table;

	part.rows.count = MIN(part.rows.count, room / SHORTEST_ROW_BYTES);
	while (part.rows.count > 0) {
		(table->chart ? put_chart : put_grid)(page, &part);
		if (page->out->len - start <= room)
			break;
		part.rows.count = part.rows.count * room / (page->out->len - start);
		buffer_truncate(page->out, start);
	}
	if (part.rows.count < table->rows.count)
		buffer_printf(page->out, "\n_%s: %zu of %zu rows left out to fit a comment._\n",
		              table->title, table->rows.count - part.rows.count, table->rows.count);
}

/* Whoever reads a comment does not see standard error. */
static void
put_warnings(struct page *page, const text_list *of_run, const text_list *of_diff)
{
	struct table table = {.title = "Warnings about this report"};
	const text_list *lists[] = {of_diff, of_run};

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		VEC_EACH(warning, lists[i])
			table_add(page, &table, NULL, *warning)->key_is_prose = true;
	}
	page_table(page, &table);
}

static const struct layout markdown = {put_headline, put_paragraph, put_table};

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	struct report_style plain = {.width = CHART_COLUMNS, .all_steps = style->all_steps};
	struct page page = {out, &plain, arena_open(), &markdown};

	content_show(&page, report);
	put_warnings(&page, &report->profile->run->warnings, &(text_list){0});
	arena_close(page.arena);
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	struct report_style plain = {.width = CHART_COLUMNS, .all_steps = style->all_steps};
	struct page page = {out, &plain, arena_open(), &markdown};

	content_diff(&page, report);
	put_warnings(&page, &report->diff->profile->run->warnings, &report->diff->warnings);
	arena_close(page.arena);
}

static void
render_period(struct buffer *out, const struct period_report *report,
              const struct report_style *style)
{
	struct page page = {out, style, arena_open(), &markdown};

	content_period(&page, report);
	arena_close(page.arena);
}

const struct renderer markdown_renderer = {.name = "markdown",
                                           .tells_what_if = true,
                                           .alias = "md",
                                           .show = render_show,
                                           .diff = render_diff,
                                           .period = render_period};
