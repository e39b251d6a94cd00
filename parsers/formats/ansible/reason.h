/* Why a host failed, from a result in JSON or YAML, on one line or many. */
#pragma once

#include "parsers/draft.h"
#include "parsers/input/line.h"

/* Excerpts; NULL where the result has none. */
struct reason {
	const char *message;
	const char *standard_error;
	const char *standard_output;
};

/* A result of many lines, and its latest field. Zero it. */
struct reason_reader {
	struct reason *reason;
	const char **field; /* NULL if it is not kept */
	VEC(char) value;
	size_t indent;       /* of its name */
	size_t block_indent; /* of its first line after that */
	bool in_field;
	bool is_block; /* its line breaks count */
};

/* `result` follows the host's name in `line`. True if more lines of it may follow. */
bool reason_begin(struct draft *draft, struct reason_reader *reader, struct reason *reason,
                  struct str result, const struct line *line);
void reason_add_line(struct draft *draft, struct reason_reader *reader, const struct line *line);
/* Keeps the field that is still being read, if there is one. */
void reason_end(struct draft *draft, struct reason_reader *reader);
const char *reason_text(struct arena *arena, const struct reason *reason) NEVER_NULL;
