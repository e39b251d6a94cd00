/*
 * The table of `openstack stack event list -f table`, and of `heat event-list` since 2013:
 *     | resource_name | id   | resource_status_reason | resource_status | event_time           |
 *     | server        | <id> | state changed          | CREATE_COMPLETE | 2024-03-05T10:00:02Z |
 * Padding may be collapsed, a reason may hold "|", and a cell may be wrapped over several rows.
 */
#include "parsers/formats/heat/forms.h"
#include "parsers/formats/heat/row.h"
#include "parsers/formats/heat/runs.h"

struct table_reader {
	struct heat_events events;
	struct heat_columns columns; /* none outside a table of events */
	struct heat_row row;
	bool has_rows;
};

/* Rows bid too, or a long table would lose to a few lines of another form beside it. */
static int
bid(const struct line *line)
{
	struct str text = line->text, cell;
	struct heat_state state;
	bool has_state = false, has_time = false;

	if (!str_take(&text, "|"))
		return BID_NONE;
	if (heat_is_header(text))
		return BID_SURE;
	while (str_take_until(&text, "|", &cell)) {
		cell = str_trim(cell);
		has_time |= msec_known(heat_parse_time(cell));
		has_state |= heat_take_state(&cell, &state);
	}
	return has_state && has_time ? BID_LIKELY : BID_NONE;
}

static size_t
count_bars(struct str text)
{
	size_t count = 0;

	for (size_t i = 0; i < text.len; i++)
		count += text.data[i] == '|';
	return count;
}

/* Bars beyond the header's are part of the reason. False if the row is cut short. */
static bool
split_row(const struct heat_columns *columns, struct str text, struct str *fields)
{
	size_t bars = count_bars(text);

	if (bars < columns->count || !str_ends(text, "|"))
		return false;
	for (size_t position = 1; position <= columns->count; position++) {
		size_t pieces = 1;
		struct str cell = text, piece;

		if (position == columns->position[FIELD_REASON])
			pieces += bars - columns->count;
		while (pieces-- > 0)
			str_take_until(&text, "|", &piece);
		for (int field = 0; field < FIELD_COUNT; field++) {
			if (columns->position[field] == position)
				fields[field] = str_trim(str_first(cell, cell.len - text.len - 1));
		}
	}
	return true;
}

/* The later rows of a wrapped event have no year in the time column. */
static bool
begins_event(const struct str *fields)
{
	struct str time = fields[FIELD_TIME], status = fields[FIELD_STATUS];
	struct heat_state state;

	return (time.len > 4 && str_only(str_first(time, 4), "0123456789") &&
	        time.data[4] == '-') ||
	       heat_take_state(&status, &state);
}

static void
read_row(struct parse *parse, struct table_reader *reader, struct str text, uint32_t line)
{
	struct str fields[FIELD_COUNT] = {0};
	bool whole = split_row(&reader->columns, text, fields);

	reader->has_rows = true;
	if (!whole || begins_event(fields))
		heat_row_flush(parse, &reader->events, &reader->row);
	if (!whole) {
		unreadable_add(&reader->events.unreadable, line);
		return;
	}
	if (!reader->row.line)
		reader->row.line = line;
	clipped_add(&reader->row.cells[FIELD_REASON], str_of(" "));
	for (int field = 0; field < FIELD_COUNT; field++)
		clipped_add(&reader->row.cells[field], fields[field]);
}

static void
end_table(struct parse *parse, struct table_reader *reader, bool closed)
{
	heat_row_flush(parse, &reader->events, &reader->row);
	if (reader->columns.count > 0) {
		reader->events.closed = closed;
		reader->events.cut_off = !closed;
	}
	reader->columns = (struct heat_columns){0};
	reader->has_rows = false;
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct table_reader *reader = state;
	struct str text = line->text, name;

	if (reader->has_rows && str_starts(text, "+-"))
		end_table(parse, reader, true);
	if (!str_take(&text, "|"))
		return;
	if (heat_is_header(text)) {
		end_table(parse, reader, false);
		while (str_take_until(&text, "|", &name))
			heat_columns_add(&reader->columns, str_trim(name));
	} else if (reader->columns.count > 0) {
		read_row(parse, reader, text, line->number);
	}
}

static void
finish(struct parse *parse, void *state)
{
	struct table_reader *reader = state;

	end_table(parse, reader, false);
	if (!reader->events.closed && !reader->events.cut_off)
		parse_warn(parse, "no table has a header with resource_status and event_time");
	heat_finish(parse, &reader->events);
}

const struct form heat_table_form = {
	.name = "table",
	.summary = "openstack stack event list -f table, heat event-list",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct table_reader),
	.bid = bid,
	.line = read_line,
	.finish = finish,
};
