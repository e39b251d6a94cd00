/* An event as named fields: a row of a table or a CSV file, or an object in a document. */
#pragma once

#include "core/base/clipped.h"
#include "parsers/formats/heat/events.h"
#include "parsers/input/fields.h"

enum heat_field {
	FIELD_NAME,
	FIELD_LOGICAL_ID, /* the name, in 2013 */
	FIELD_STATUS,
	FIELD_REASON,
	FIELD_TIME,
	FIELD_STACK,
	FIELD_COUNT
};

struct heat_row {
	struct clipped cells[FIELD_COUNT];
	uint32_t line; /* 0 while the row is empty */
};

/* Where a header puts the fields. Zero it to start. */
struct heat_columns {
	size_t position[FIELD_COUNT]; /* from 1; 0 for a field that it lacks */
	size_t count;
};

extern const struct field_table heat_fields;

/* True for a line that names the columns of an event list. */
bool heat_is_header(struct str text);
void heat_columns_add(struct heat_columns *columns, struct str name);

void heat_row_clear(struct heat_row *row);
/* Adds the event that the fields, one for each heat_field, stand for. */
void heat_row_add(struct parse *parse, struct heat_events *events, const struct str *fields,
                  uint32_t line);
/* Adds the row's event, if it has begun one, and clears it. */
void heat_row_flush(struct parse *parse, struct heat_events *events, struct heat_row *row);
