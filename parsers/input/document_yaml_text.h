/* Finds the YAML documents among a log's lines, and gives the text of each in turn. */
#pragma once

#include "parsers/input/lines.h"

/* Set `lines` and `err`, and zero the rest. */
struct yaml_text {
	struct lines *lines;
	struct err *err;
	bool failed;
	struct line line;
	bool line_waits; /* `line` was read, and belongs to what comes next */
	struct buffer ready;
	size_t taken; /* of `ready` */

	/* Of the current document. */
	bool ended;
	uint32_t first_line;
	size_t wrapper_len; /* of the timestamps before its first line */
	size_t margin;
	struct buffer first_key; /* empty in a list */
	bool in_flow;            /* it is written with brackets */
	bool takes_items;        /* a "- " at the margin would continue it */
	bool interrupted;        /* the line before was other text */
};

/* Moves to the next document. False at the end of the input, or if `failed`. */
bool yaml_text_next(struct yaml_text *text);
/* Copies up to `size` bytes of valid UTF-8, line for line; 0 at the document's end. */
size_t yaml_text_read(struct yaml_text *text, char *into, size_t size);
void yaml_text_close(struct yaml_text *text);
