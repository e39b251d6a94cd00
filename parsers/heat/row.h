/* An event as named fields: a row of a table or a CSV file, or an object in a document. */
#pragma once

#include "parsers/heat/events.h"

enum heat_field {
	FIELD_NAME,
	FIELD_LOGICAL_ID, /* the name, in 2013 */
	FIELD_STATUS,
	FIELD_REASON,
	FIELD_TIME,
	FIELD_STACK,
	FIELD_COUNT
};

/* A copy of a field. One byte more than a name may have shows that it was too long. */
struct heat_cell {
	char text[TEXT_MAX_BYTES]; /* what redact_text needs of a reason, and more than any name */
	size_t len;
};

struct heat_row {
	struct heat_cell cells[FIELD_COUNT];
	uint32_t line; /* 0 while the row is empty */
};

/* Where a header puts the fields. Zero it to start. */
struct heat_columns {
	size_t position[FIELD_COUNT]; /* from 1; 0 for a field that it lacks */
	size_t count;
};

/* -1 for a field that is not needed. */
int heat_field_named(struct str name);
/* True for a line that names the columns of an event list. */
bool heat_is_header(struct str text);
void heat_columns_add(struct heat_columns *columns, struct str name);

void heat_cell_append(struct heat_cell *cell, struct str text);
struct str heat_cell_text(const struct heat_cell *cell);
void heat_row_clear(struct heat_row *row);
/* Adds the row's event, if it has begun one, and clears it. */
void heat_row_flush(struct parse *parse, struct heat_events *events, struct heat_row *row);
