/* Splits a stream into lines, in constant memory. LF, CRLF and a lone CR each end a line. */
#pragma once

#include "parsers/input/line.h"
#include "parsers/input/source.h"
#include "parsers/input/trail.h"

/* A longer line is cut here, and reading goes on with the next. */
#define LINE_MAX_BYTES MIB(1)
/* How far one can read ahead of a mark. */
#define LINES_WINDOW_BYTES MIB(1)

struct lines;

struct lines *lines_open(struct source source);
/* Call it before the first line. Without it, no digest is made. */
void lines_keep_trail(struct lines *lines, struct trail *trail);
/* For a part of a longer input. Call it before the first line. */
void lines_begin_after(struct lines *lines, uint32_t number);
void lines_close(struct lines *lines);

/* 1 with the next line, 0 at the end, -1 on an error. */
int lines_next(struct lines *lines, struct line *line, struct err *err);
/* After a cut line: 1 with its next raw piece, 0 at its end, -1 on an error. */
int lines_next_piece(struct lines *lines, struct str *piece, struct err *err);

/*
 * For a reader that can tell by itself that a line has no wrapper: the next bytes, as far as they
 * are at hand and hold no CR, tab, escape or no-break space. They may be none, or end in mid-line.
 */
struct str lines_peek(struct lines *lines);
/* Moves past the first `count` lines of those bytes, which with their LFs are `len` long. */
void lines_pass(struct lines *lines, size_t len, uint32_t count);
/* The number of the last line that was read up to its LF. */
uint32_t lines_passed(const struct lines *lines);

/* Remembers this place. Rewind or mark again as soon as lines_window_full is true. */
void lines_mark(struct lines *lines);
bool lines_window_full(const struct lines *lines);
void lines_rewind(struct lines *lines);

/* Of all that has been read, whatever its line ends; 0 without a trail. */
uint64_t lines_digest(const struct lines *lines);
/* The lines whose ends were dropped. */
size_t lines_cut_count(const struct lines *lines);
