/* What a report is made of: headlines, paragraphs and tables. A layout gives them their form. */
#pragma once

#include "core/base/text.h"
#include "core/report/report.h"

enum tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_FAINT,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD,
};

enum {
	TABLE_CELLS = 8
};

struct page {
	struct buffer *out;
	const struct report_style *style;
	struct arena *arena; /* for the texts of one report */
	const struct layout *layout;
};

/* Any text may be NULL. */
struct row {
	const char *lead;  /* the figure that the row is about */
	const char *key;   /* loses its middle if the terminal is too narrow */
	bool key_is_prose; /* a phrase, and not the name of a step */
	const char *step;  /* the step to link to, if `key` stands for several */
	msec cost;         /* the lead of a cause, as a number */
	const char *cells[TABLE_CELLS];
	enum tone tone;    /* of the lead */
	text_list remarks; /* beside the cells if they fit, and otherwise below */
	text_list details; /* each on lines of its own */
};

struct table {
	const char *title; /* NULL for a list, whose rows have only cells */
	const char *headings[TABLE_CELLS];
	int widths[TABLE_CELLS]; /* the least, on a terminal; negative aligns to the left */
	VEC(struct row) rows;
	const char *footnote;
	bool abridged; /* the footnote counts the rows that are left out */
	bool chart;    /* its cells are drawn with characters, and need a fixed width */
};

struct layout {
	void (*headline)(struct page *page, enum tone tone, const char *word, const char *sentence);
	/* TONE_STRONG is a heading, and TONE_PLAIN is quoted from the log. */
	void (*paragraph)(struct page *page, enum tone tone, const char *text);
	void (*table)(struct page *page, const struct table *table);
};

/* `word` in capitals, then the sentence. */
void page_headline(struct page *page, enum tone tone, const char *word, const char *sentence);
void page_paragraph(struct page *page, enum tone tone, const char *text);
/* A table with no rows prints nothing. */
void page_table(struct page *page, const struct table *table);

/* The row is valid until the next is added. */
struct row *table_add(struct page *page, struct table *table, const char *lead, const char *key);
/* A row of a list. The texts are copied. */
void table_add_cells(struct page *page, struct table *table, const char *const cells[TABLE_CELLS]);
#define TABLE_ADD_CELLS(page, table, ...)                                                          \
	table_add_cells(page, table, (const char *const[TABLE_CELLS]){__VA_ARGS__})
/* Whether a table of `total` rows has its `limit`; if so, its footnote counts the rest. */
bool table_is_full(struct page *page, struct table *table, size_t limit, size_t total);
void row_remark(struct page *page, struct row *row, const char *format, ...) PRINTF_LIKE(3, 4);
void row_detail(struct page *page, struct row *row, const char *format, ...) PRINTF_LIKE(3, 4);
