#include "core/report/page.h"

#include <ctype.h>

void
page_headline(struct page *page, enum tone tone, const char *word, const char *sentence)
{
	char *capitals = arena_str(page->arena, str_of(word));

	for (char *c = capitals; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	page->layout->headline(page, tone, capitals, sentence);
}

void
page_paragraph(struct page *page, enum tone tone, const char *text)
{
	page->layout->paragraph(page, tone, text);
}

void
page_table(struct page *page, const struct table *table)
{
	if (table->rows.count > 0)
		page->layout->table(page, table);
}

struct row *
table_add(struct page *page, struct table *table, const char *lead, const char *key)
{
	struct row *row = VEC_PUSH(page->arena, &table->rows);

	row->lead = arena_strdup(page->arena, lead);
	row->key = key;
	return row;
}

void
table_add_cells(struct page *page, struct table *table, const char *const cells[TABLE_CELLS])
{
	struct row *row = table_add(page, table, NULL, NULL);

	for (size_t i = 0; i < TABLE_CELLS; i++)
		row->cells[i] = arena_strdup(page->arena, cells[i]);
}

bool
table_is_full(struct page *page, struct table *table, size_t limit, size_t total)
{
	if (page->style->all_steps || table->rows.count < limit)
		return false;
	table->footnote = arena_printf(page->arena, "and %zu more", total - table->rows.count);
	return table->abridged = true;
}

static void
add_text(struct page *page, text_list *texts, const char *text)
{
	*VEC_PUSH(page->arena, texts) = text;
}

void
row_remark(struct page *page, struct row *row, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_text(page, &row->remarks, arena_vprintf(page->arena, format, args));
	va_end(args);
}

void
row_detail(struct page *page, struct row *row, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_text(page, &row->details, arena_vprintf(page->arena, format, args));
	va_end(args);
}
