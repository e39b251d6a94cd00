/*
 * A table of steps, from any tool or spreadsheet. This file finds the header and the cells.
 *     run,step,seconds,start,parent,outcome,date
 *     41,migrate database,83.5,2025-04-01 16:37:12,backend,ok,2025-04-01
 */
#include "parsers/input/csv.h"
#include "core/base/formula.h"
#include "parsers/format.h"
#include "parsers/formats/csv/sheet.h"

enum {
	HEADER_MAX_BYTES = 16384,
	/* Rows may quote another tool's words, and a table has just one header to bid with. */
	BID_HEADER = 30 * BID_SURE,
};

struct csv_table {
	struct csv_record record;
	struct sheet sheet;
	char delimiter; /* 0 before the header */
	size_t width;
	size_t place[COLUMN_COUNT]; /* from 1; 0 for a column that is absent */
	uint32_t record_line;
};

static struct str
trim_cell(struct str cell)
{
	do
		cell = str_trim(cell);
	while (str_take(&cell, "\xc2\xa0") || str_take_suffix(&cell, "\xc2\xa0"));
	if (looks_like_formula(cell))
		str_take(&cell, "'");
	return cell;
}

static int
column_named(struct str name)
{
	name = trim_cell(name);
	for (int column = 0; column < COLUMN_COUNT; column++) {
		if (str_is_nocase(name, column_names[column]))
			return column;
	}
	return -1;
}

/* Two telling names make a header, so that the lack of a column can be explained. */
static bool
is_header(struct str text, const char *delimiter)
{
	bool seen[COLUMN_COUNT] = {0}, more = true;

	while (more) {
		struct str name;
		int column;

		more = str_take_until(&text, delimiter, &name);
		name = str_trim(more ? name : text);
		if (str_take(&name, "\"") && !str_take_suffix(&name, "\""))
			continue;
		column = column_named(name);
		if (column >= 0)
			seen[column] = true;
	}
	return seen[COLUMN_RUN] + seen[COLUMN_STEP] + seen[COLUMN_SECONDS] >= 2 ||
	       (seen[COLUMN_SECONDS] && seen[COLUMN_PARENT]);
}

/* 0 unless the line is a header. */
static char
header_delimiter(const struct line *line)
{
	static const char *const delimiters[] = {",", ";", "\t"};

	if (line->stamp.kind != STAMP_NONE || line->whole.len == 0 ||
	    line->whole.len > HEADER_MAX_BYTES)
		return 0;
	for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
		if (memchr(line->whole.data, delimiters[i][0], line->whole.len) &&
		    is_header(line->whole, delimiters[i]))
			return delimiters[i][0];
	}
	return 0;
}

static int
bid(const struct line *line)
{
	return header_delimiter(line) ? BID_HEADER : BID_NONE;
}

static void
read_header(struct parse *parse, struct csv_table *table)
{
	memset(table->place, 0, sizeof(table->place));
	table->width = table->record.fields.count;
	for (size_t i = 0; i < table->width; i++) {
		int column = column_named(table->record.fields.items[i]);

		if (column < 0)
			continue;
		if (table->place[column])
			parse_fail(parse, ERR_INVALID,
			           "line %u: two columns are named '%s'; rename one",
			           table->record_line, column_names[column]);
		table->place[column] = i + 1;
	}
	for (int column = COLUMN_STEP; column <= COLUMN_SECONDS; column++) {
		if (!table->place[column])
			parse_fail(parse, ERR_INVALID,
			           "line %u: no column is named '%s'; the header needs step and "
			           "seconds",
			           table->record_line, column_names[column]);
	}
}

/* Empty rows, comments, the end of a pasted block, and the sum that a spreadsheet has under its
 * rows. */
static bool
is_decoration(struct parse *parse, const struct csv_table *table, const struct str *cells)
{
	struct str first = {0};
	size_t filled = 0;

	VEC_EACH(field, &table->record.fields) {
		if (trim_cell(*field).len > 0 && filled++ == 0)
			first = trim_cell(*field);
	}
	if (filled == 0 || (filled == 1 && (str_starts(first, "#") || str_is(first, "```"))))
		return true;
	if (!str_is_nocase(first, "total") ||
	    (cells[COLUMN_RUN].len > 0 && cells[COLUMN_STEP].len > 0))
		return false;
	parse_warn(parse, "line %u: the total is not a step, and is left out", table->record_line);
	return true;
}

static bool
has_right_cells(struct parse *parse, const struct csv_table *table, const struct str *cells)
{
	size_t count = table->record.fields.count;

	while (count > table->width && table->record.fields.items[count - 1].len == 0)
		count--;
	if (count > table->width)
		parse_fail(parse, ERR_INVALID,
		           "line %u has %zu cells, but the header has %zu; put quotes around a "
		           "value that holds the separator",
		           table->record_line, count, table->width);
	for (int column = COLUMN_RUN; column <= COLUMN_SECONDS; column++) {
		if (table->place[column] > count ||
		    (column != COLUMN_SECONDS && table->place[column] && cells[column].len == 0))
			parse_fail(parse, ERR_INVALID,
			           "line %u has no %s; fill it in, or delete the line",
			           table->record_line, column_names[column]);
	}
	return parse->error.kind == ERR_NONE;
}

static void
read_row(struct parse *parse, struct csv_table *table, const struct line *line)
{
	struct str cells[COLUMN_COUNT] = {0};
	size_t count = table->record.fields.count;
	struct draft *draft;

	for (int column = 0; column < COLUMN_COUNT; column++) {
		if (table->place[column] && table->place[column] <= count)
			cells[column] =
				trim_cell(table->record.fields.items[table->place[column] - 1]);
	}
	if (is_decoration(parse, table, cells) || !has_right_cells(parse, table, cells))
		return;
	draft = sheet_add_row(parse, &table->sheet, cells, table->record_line);
	/* Some spreadsheets end a whole file like this, so the number is kept. */
	if (line->unterminated && !str_ends(line->whole, "\"") &&
	    (table->place[COLUMN_SECONDS] == count || table->place[COLUMN_START] == count))
		draft_warn(draft, "line %u has no line end; check that its last number is whole",
		           line->number);
}

static void
refuse_open_quote(struct parse *parse, const struct csv_table *table)
{
	parse_fail(parse, ERR_INVALID,
	           "line %u: a quote is not closed; write \"\" for a quote in a cell",
	           table->record_line);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct csv_table *table = state;
	char header = 0;
	enum csv_result result;

	if (table->record.open_lines == 0) {
		table->record_line = line->number;
		header = header_delimiter(line);
	}
	if (header)
		table->delimiter = header;
	if (!table->delimiter)
		return;
	if (line->cut) {
		parse_fail(parse, ERR_LIMIT, "line %u is longer than 1 MiB", line->number);
		return;
	}
	result = csv_record_add_line(parse->arena, &table->record, line->whole, table->delimiter);
	if (result == CSV_RECORD_TOO_LONG)
		refuse_open_quote(parse, table);
	else if (result == CSV_RECORD_READY && (header || table->width == 0))
		read_header(parse, table);
	else if (result == CSV_RECORD_READY)
		read_row(parse, table, line);
}

static void
finish(struct parse *parse, void *state)
{
	struct csv_table *table = state;

	if (table->record.open_lines > 0)
		refuse_open_quote(parse, table);
	else
		sheet_finish(parse, &table->sheet, table->delimiter);
}

static const struct form table_form = {
	.name = "table",
	.summary = "columns run, step and seconds; also start, parent, outcome and date",
	.state_size = sizeof(struct csv_table),
	.bid = bid,
	.line = read_line,
	.finish = finish,
};

const struct format csv_format = {
	.name = "csv",
	.key_version = 1,
	.forms = (const struct form *const[]){&table_form, NULL},
};
