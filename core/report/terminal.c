#include "core/report/terminal.h"

#include <stdlib.h>

#include "core/report/content.h"

enum {
	MARGIN = 2,
	GUTTER = 2,
	NARROWEST_KEY = 12,
	/* With no terminal to fit, a longer key pushes its own row out, and not the whole table. */
	WIDEST_ALIGNED_KEY = 80,
	/* With no terminal, sentences still wrap here, but keys and headlines stay whole. */
	WIDEST_LINE = 120,
};

static const char ellipsis[] = "...";

struct columns {
	const struct table *table;
	size_t lead;
	size_t key;
	size_t cells[TABLE_CELLS];
};

static size_t
width_of(const char *text)
{
	return text_width(str_of(text));
}

static void
pad(struct page *page, size_t used, size_t width)
{
	if (used < width)
		memset(buffer_extend(page->out, width - used), ' ', width - used);
}

static void
paint(struct page *page, enum tone tone, struct str text)
{
	static const char *const codes[] = {[TONE_STRONG] = "1",
	                                    [TONE_FAINT] = "2",
	                                    [TONE_GOOD] = "1;32",
	                                    [TONE_WARNING] = "1;33",
	                                    [TONE_BAD] = "1;31"};

	if (page->style->colour && tone != TONE_PLAIN && text.len > 0)
		buffer_printf(page->out, "\033[%sm%.*s\033[0m", codes[tone], STR_ARG(text));
	else
		buffer_add(page->out, text);
}

static void
end_line(struct page *page)
{
	while (page->out->len > 0 && page->out->data[page->out->len - 1] == ' ')
		buffer_truncate(page->out, page->out->len - 1);
	buffer_putc(page->out, '\n');
}

/* The longest start of `text` that fits in `room` columns. */
static struct str
start_that_fits(struct str text, size_t room)
{
	size_t len = 0, used = 0;

	while (len < text.len) {
		size_t width, bytes = text_next(str_skip(text, len), &width);

		if (used + width > room)
			break;
		used += width;
		len += bytes;
	}
	return str_first(text, len);
}

static size_t
line_width(const struct page *page)
{
	return page->style->width ? page->style->width : WIDEST_LINE;
}

/* Goes on from `column`, and breaks lines at spaces where it can. */
static void
flow(struct page *page, size_t column, size_t indent, enum tone tone, struct str text)
{
	size_t width = line_width(page);

	while (column + text_width(text) > width) {
		struct str line =
			start_that_fits(text, MAX(width, column + NARROWEST_KEY) - column);
		struct str last_word;

		if (line.len == text.len)
			break;
		if (!str_starts(str_skip(text, line.len), " ") &&
		    !str_take_last(&line, " ", &last_word) && page->style->width == 0) {
			struct str rest = text;

			if (!str_take_until(&rest, " ", &line))
				break;
		}
		paint(page, tone, line);
		end_line(page);
		pad(page, 0, indent);
		column = indent;
		text = str_trim_left(str_skip(text, line.len));
	}
	paint(page, tone, text);
	end_line(page);
}

static void
put_indented(struct page *page, size_t indent, enum tone tone, const char *text)
{
	pad(page, 0, indent);
	flow(page, indent, indent, tone, str_of(text));
}

static void
put_paragraph(struct page *page, enum tone tone, const char *text)
{
	if (tone == TONE_STRONG)
		end_line(page);
	put_indented(page, tone == TONE_STRONG ? 0 : MARGIN, tone, text);
}

static void
put_headline(struct page *page, enum tone tone, const char *word, const char *sentence)
{
	paint(page, tone, str_of(word));
	pad(page, 0, GUTTER);
	if (page->style->width == 0)
		buffer_printf(page->out, "%s\n", sentence);
	else
		flow(page, strlen(word) + GUTTER, MARGIN, TONE_PLAIN, str_of(sentence));
}

/* The end of a key tells most, so it keeps two thirds of the room. */
static const char *
shorten(struct page *page, const char *key, size_t room)
{
	struct str head, tail = str_of(key);
	size_t left = text_width(tail);

	if (page->style->width == 0 || left <= room)
		return key;
	room -= strlen(ellipsis);
	head = start_that_fits(tail, room / 3);
	while (left > room - text_width(head)) {
		size_t width;

		tail = str_skip(tail, text_next(tail, &width));
		left -= width;
	}
	return arena_printf(page->arena, "%.*s%s%.*s", STR_ARG(head), ellipsis, STR_ARG(tail));
}

static size_t
key_column(const struct columns *columns)
{
	if (!columns->table->title)
		return 0;
	return MARGIN + (columns->lead ? columns->lead + GUTTER : 0);
}

static struct columns
measure(const struct page *page, const struct table *table)
{
	struct columns columns = {table};
	size_t fixed, width = page->style->width;

	VEC_EACH(row, &table->rows) {
		columns.lead = MAX(columns.lead, width_of(row->lead));
		columns.key = MAX(columns.key, width_of(row->key));
		for (size_t i = 0; i < TABLE_CELLS; i++)
			columns.cells[i] = MAX(columns.cells[i], width_of(row->cells[i]));
	}
	fixed = key_column(&columns);
	if (table->headings[0] && width_of(table->title) > fixed + columns.key)
		columns.key = width_of(table->title) - fixed;
	for (size_t i = 0; i < TABLE_CELLS; i++) {
		columns.cells[i] = MAX(columns.cells[i], width_of(table->headings[i]));
		columns.cells[i] = MAX(columns.cells[i], (size_t)abs(table->widths[i]));
		fixed += columns.cells[i] ? GUTTER + columns.cells[i] : 0;
	}
	columns.key = MIN(columns.key,
	                  width ? MAX(width, fixed + NARROWEST_KEY) - fixed : WIDEST_ALIGNED_KEY);
	return columns;
}

/* Returns the columns that it took. */
static size_t
put_cells(struct page *page, const struct columns *columns, const char *const *cells,
          enum tone tone)
{
	size_t used = 0;

	for (size_t i = 0; i < TABLE_CELLS && columns->cells[i]; i++) {
		size_t gutter = i > 0 || columns->table->title ? GUTTER : 0;
		bool left = columns->table->widths[i] < 0;

		pad(page, 0, gutter);
		pad(page, width_of(cells[i]), left ? 0 : columns->cells[i]);
		paint(page, tone, str_of(cells[i]));
		pad(page, width_of(cells[i]), left ? columns->cells[i] : 0);
		used += gutter + columns->cells[i];
	}
	return used;
}

static void
put_remarks(struct page *page, const struct row *row, size_t column, size_t indent)
{
	struct buffer joined = {0};

	VEC_EACH(remark, &row->remarks)
		buffer_printf(&joined, "%s%s", joined.len ? "; " : "", *remark);
	if (joined.len > 0 && column + GUTTER + width_of(joined.data) > line_width(page)) {
		end_line(page);
		put_indented(page, indent, TONE_FAINT, joined.data);
	} else {
		pad(page, 0, GUTTER);
		paint(page, TONE_FAINT, buffer_str(&joined));
		end_line(page);
	}
	buffer_free(&joined);
}

static void
put_row(struct page *page, const struct columns *columns, const struct row *row)
{
	const char *key = shorten(page, row->key, columns->key);
	size_t indent = key_column(columns);

	if (columns->table->title) {
		pad(page, width_of(row->lead), MARGIN + columns->lead);
		paint(page, row->tone, str_of(row->lead));
		pad(page, MARGIN + columns->lead, indent);
		buffer_add(page->out, str_of(key));
		pad(page, width_of(key), columns->key);
	}
	put_remarks(page, row,
	            indent + columns->key + put_cells(page, columns, row->cells, TONE_PLAIN),
	            indent + MARGIN);
	VEC_EACH(detail, &row->details)
		put_indented(page, indent + MARGIN, TONE_PLAIN, *detail);
}

static void
put_title(struct page *page, const struct table *table, size_t cells_at)
{
	end_line(page);
	if (table->headings[0] && width_of(table->title) <= cells_at) {
		paint(page, TONE_STRONG, str_of(table->title));
		pad(page, width_of(table->title), cells_at);
	} else {
		put_indented(page, 0, TONE_STRONG, table->title);
		pad(page, 0, table->headings[0] ? cells_at : 0);
	}
}

static void
put_table(struct page *page, const struct table *table)
{
	struct columns columns = measure(page, table);

	if (table->title)
		put_title(page, table, key_column(&columns) + columns.key);
	if (table->headings[0]) {
		put_cells(page, &columns, table->headings, TONE_FAINT);
		end_line(page);
	}
	VEC_EACH(row, &table->rows)
		put_row(page, &columns, row);
	if (table->footnote)
		put_indented(page, MARGIN, TONE_FAINT, table->footnote);
}

const struct layout terminal_layout = {put_headline, put_paragraph, put_table};

struct page
terminal_plain_page(struct buffer *out)
{
	static const struct report_style plain = {0};

	return (struct page){out, &plain, arena_open(), &terminal_layout};
}

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	struct page page = {out, style, arena_open(), &terminal_layout};

	content_show(&page, report);
	arena_close(page.arena);
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	struct page page = {out, style, arena_open(), &terminal_layout};

	content_diff(&page, report);
	arena_close(page.arena);
}

static void
render_period(struct buffer *out, const struct period_report *report,
              const struct report_style *style)
{
	struct page page = {out, style, arena_open(), &terminal_layout};

	content_period(&page, report);
	arena_close(page.arena);
}

const struct renderer text_renderer = {.name = "text",
                                       .tells_what_if = true,
                                       .repeatable = true,
                                       .show = render_show,
                                       .diff = render_diff,
                                       .period = render_period};
