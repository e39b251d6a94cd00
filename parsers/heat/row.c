/* Fields are found by name, since their order differs between clients and `-c` can drop some. */
#include "parsers/heat/row.h"

#include <ctype.h>

static const char *const field_names[FIELD_COUNT] = {
	[FIELD_NAME] = "resource_name",     [FIELD_LOGICAL_ID] = "logical_resource_id",
	[FIELD_STATUS] = "resource_status", [FIELD_REASON] = "resource_status_reason",
	[FIELD_TIME] = "event_time",        [FIELD_STACK] = "stack_name",
};

/* "Event Time" is `event_time` too. */
static bool
starts_with_name(struct str text, const char *name)
{
	for (; *name; name++, text = str_skip(text, 1)) {
		if (text.len == 0 || (tolower((unsigned char)text.data[0]) != *name &&
		                      !(text.data[0] == ' ' && *name == '_')))
			return false;
	}
	return true;
}

int
heat_field_named(struct str name)
{
	name = str_trim(name);
	for (int field = 0; field < FIELD_COUNT; field++) {
		if (name.len == strlen(field_names[field]) &&
		    starts_with_name(name, field_names[field]))
			return field;
	}
	return -1;
}

static bool
names_field(struct str text, int field)
{
	for (; text.len > 0; text = str_skip(text, 1)) {
		if (starts_with_name(text, field_names[field]))
			return true;
	}
	return false;
}

bool
heat_is_header(struct str text)
{
	return text.len < KIB(16) && !str_has(text, ":") && names_field(text, FIELD_TIME) &&
	       names_field(text, FIELD_STATUS);
}

void
heat_columns_add(struct heat_columns *columns, struct str name)
{
	int field = heat_field_named(name);

	columns->count++;
	if (field >= 0)
		columns->position[field] = columns->count;
}

void
heat_cell_append(struct heat_cell *cell, struct str text)
{
	text = str_first(text, sizeof(cell->text) - cell->len);
	if (text.len > 0)
		memcpy(cell->text + cell->len, text.data, text.len);
	cell->len += text.len;
}

struct str
heat_cell_text(const struct heat_cell *cell)
{
	return str_trim((struct str){cell->text, cell->len});
}

void
heat_row_clear(struct heat_row *row)
{
	for (int field = 0; field < FIELD_COUNT; field++)
		row->cells[field].len = 0;
	row->line = 0;
}

void
heat_row_flush(struct parse *parse, struct heat_events *events, struct heat_row *row)
{
	const struct heat_cell *cells = row->cells;
	struct heat_report report = {
		.name = heat_cell_text(
			&cells[cells[FIELD_NAME].len ? FIELD_NAME : FIELD_LOGICAL_ID]),
		.stack = heat_cell_text(&cells[FIELD_STACK]),
		.reason = heat_cell_text(&cells[FIELD_REASON]),
		.at = heat_parse_time(heat_cell_text(&cells[FIELD_TIME])),
		.line = row->line,
	};

	if (row->line && heat_parse_state(heat_cell_text(&cells[FIELD_STATUS]), &report.state))
		heat_add(parse, events, &report);
	else if (row->line)
		unreadable_add(&events->unreadable, row->line);
	heat_row_clear(row);
}
