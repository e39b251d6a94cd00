/* Splits CSV records into fields, with libcsv. */
#pragma once

#include "core/base/vec.h"

/* A quote that is still open after this much text is taken for a mistake. */
enum {
	CSV_RECORD_MAX_LINES = 1000,
	CSV_RECORD_MAX_BYTES = 2 << 20,
};

enum csv_result {
	CSV_RECORD_READY,     /* `fields` is filled; a blank line has none */
	CSV_RECORD_CONTINUES, /* a quoted field goes on in the next line */
	CSV_RECORD_TOO_LONG,  /* its lines are dropped; the next line begins a record */
};

/* Zero it to start, and reuse it: its memory grows with the longest record alone. */
struct csv_record {
	VEC(struct str) fields; /* unquoted, without outer blanks; valid until the next line */
	size_t open_lines;      /* the lines taken of a record that continues */
	VEC(char) raw;
	VEC(char) text;
};

/* Takes the next line of the input, without its line end. */
enum csv_result csv_record_add_line(struct arena *arena, struct csv_record *record, struct str line,
                                    char delimiter);
