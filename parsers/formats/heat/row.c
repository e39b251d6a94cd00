/* Fields are found by name, since their order differs between clients and `-c` can drop some. */
#include "parsers/formats/heat/row.h"

/* In the order of enum heat_field. */
static const struct field_place places[FIELD_COUNT] = {
	{FIELD_NAME, {"resource_name"}},     {FIELD_LOGICAL_ID, {"logical_resource_id"}},
	{FIELD_STATUS, {"resource_status"}}, {FIELD_REASON, {"resource_status_reason"}},
	{FIELD_TIME, {"event_time"}},        {FIELD_STACK, {"stack_name"}},
};

const struct field_table heat_fields = {places, FIELD_COUNT, .any_spelling = true,
                                        .most_bytes = TEXT_MAX_BYTES};

static bool
names_field(struct str text, enum heat_field field)
{
	struct str name = str_of(places[field].path[0]);

	for (; text.len > 0; text = str_skip(text, 1)) {
		if (fields_is_spelling(str_first(text, name.len), name))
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
	columns->count++;
	for (int field = 0; field < FIELD_COUNT; field++) {
		if (fields_is_spelling(str_trim(name), str_of(places[field].path[0])))
			columns->position[field] = columns->count;
	}
}

void
heat_row_clear(struct heat_row *row)
{
	for (int field = 0; field < FIELD_COUNT; field++)
		row->cells[field].len = 0;
	row->line = 0;
}

void
heat_row_add(struct parse *parse, struct heat_events *events, const struct str *fields,
             uint32_t line)
{
	struct heat_report report = {
		.name = str_trim(fields[fields[FIELD_NAME].len ? FIELD_NAME : FIELD_LOGICAL_ID]),
		.stack = str_trim(fields[FIELD_STACK]),
		.reason = str_trim(fields[FIELD_REASON]),
		.at = heat_parse_time(str_trim(fields[FIELD_TIME])),
		.line = line,
	};

	if (heat_parse_state(str_trim(fields[FIELD_STATUS]), &report.state))
		heat_add(parse, events, &report);
	else
		unreadable_add(&events->unreadable, line);
}

void
heat_row_flush(struct parse *parse, struct heat_events *events, struct heat_row *row)
{
	struct str fields[FIELD_COUNT];

	for (int field = 0; field < FIELD_COUNT; field++)
		fields[field] = clipped_str(&row->cells[field]);
	if (row->line)
		heat_row_add(parse, events, fields, row->line);
	heat_row_clear(row);
}
