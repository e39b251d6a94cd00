/*
 * `openstack stack event list -f csv`, also as a spreadsheet saves it again:
 *     "resource_name","id","resource_status","resource_status_reason","event_time",...
 *     "server","<id>","CREATE_COMPLETE","state changed","2024-03-05T10:00:02Z",...
 */
#include "parsers/formats/heat/forms.h"
#include "parsers/formats/heat/row.h"
#include "parsers/formats/heat/runs.h"
#include "parsers/input/csv.h"

struct csv_reader {
	struct heat_events events;
	struct heat_columns columns;
	struct heat_row row;
	struct csv_record record;
	uint32_t record_line;
	char delimiter;
};

/* NUL unless the text is a header. */
static char
delimiter_of_header(struct str text)
{
	if (text.len == 0 || str_starts(text, "|"))
		return '\0';
	for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
		if (memchr(text.data, *delimiter, text.len) && heat_is_header(text))
			return *delimiter;
	}
	return '\0';
}

static int
bid(const struct line *line)
{
	return delimiter_of_header(line->text) ? BID_SURE : BID_NONE;
}

/* The last field of an input that ends without a line end may be cut, unless it is quoted. */
static bool
may_be_cut(const struct csv_reader *reader, const struct line *line)
{
	const struct heat_columns *columns = &reader->columns;

	if (!line->unterminated || str_ends(line->text, "\""))
		return false;
	return columns->position[FIELD_STACK] == columns->count ||
	       columns->position[FIELD_NAME] == columns->count;
}

static void
read_record(struct parse *parse, struct csv_reader *reader, const struct line *line)
{
	const struct str *fields = reader->record.fields.items;
	size_t count = reader->record.fields.count;

	/* Text around the list, such as a prompt. */
	if (count < 2)
		return;
	if (count != reader->columns.count || may_be_cut(reader, line)) {
		unreadable_add(&reader->events.unreadable, reader->record_line);
		return;
	}
	for (int field = 0; field < FIELD_COUNT; field++) {
		if (reader->columns.position[field])
			clipped_add(&reader->row.cells[field],
			            fields[reader->columns.position[field] - 1]);
	}
	if (reader->row.cells[FIELD_STATUS].len > 0)
		reader->row.line = reader->record_line;
	heat_row_flush(parse, &reader->events, &reader->row);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct csv_reader *reader = state;
	char delimiter = '\0';
	enum csv_result result;

	if (reader->record.open_lines == 0) {
		reader->record_line = line->number;
		delimiter = delimiter_of_header(line->text);
	}
	if (delimiter)
		reader->delimiter = delimiter;
	if (!reader->delimiter)
		return;
	result = csv_record_add_line(parse->arena, &reader->record, line->text, reader->delimiter);
	if (result == CSV_RECORD_TOO_LONG) {
		unreadable_add(&reader->events.unreadable, reader->record_line);
	} else if (result == CSV_RECORD_READY && delimiter) {
		reader->columns = (struct heat_columns){0};
		VEC_EACH(name, &reader->record.fields)
			heat_columns_add(&reader->columns, *name);
	} else if (result == CSV_RECORD_READY) {
		read_record(parse, reader, line);
	}
}

static void
finish(struct parse *parse, void *state)
{
	struct csv_reader *reader = state;

	if (reader->record.open_lines > 0)
		unreadable_add(&reader->events.unreadable, reader->record_line);
	heat_finish(parse, &reader->events);
}

const struct form heat_csv_form = {
	.name = "csv",
	.summary = "openstack stack event list -f csv",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct csv_reader),
	.bid = bid,
	.line = read_line,
	.finish = finish,
};
