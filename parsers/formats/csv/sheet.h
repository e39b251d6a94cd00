/* Turns the rows of a table of steps into runs. */
#pragma once

#include "parsers/draft.h"

enum sheet_column {
	COLUMN_RUN,
	COLUMN_STEP,
	COLUMN_SECONDS,
	COLUMN_START,
	COLUMN_PARENT,
	COLUMN_OUTCOME,
	COLUMN_DATE,
	COLUMN_LOWER_BOUND,
	COLUMN_RUN_SECONDS,
	COLUMN_RUN_OUTCOME,
	COLUMN_COUNT
};

extern const char *const column_names[COLUMN_COUNT];

/* Zero it to start. */
struct sheet {
	struct map by_name; /* of struct sheet_run */
	VEC(struct sheet_run *) runs;
	VEC(struct unclear_number) unclear;
	bool decimal_point; /* some cell shows that this is the decimal mark */
	bool decimal_comma;
	bool odd_date;
};

/* `cells` has an entry for each column, empty where the table has none. Returns the row's run. */
struct draft *sheet_add_row(struct parse *parse, struct sheet *sheet, const struct str *cells,
                            uint32_t line) NEVER_NULL;
void sheet_finish(struct parse *parse, struct sheet *sheet, char delimiter);
