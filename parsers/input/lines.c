#include "parsers/input/lines.h"

#include <stdlib.h>

#include "core/base/arena.h"

/* Small enough to stay in the processor's cache while its lines are parsed. */
#define READ_BYTES KIB(128)

/* Everything that a rewind restores. */
struct position {
	size_t offset;
	uint32_t line_feeds;
	bool in_cut_line;
	size_t cut_count;
	struct line_history history;
};

struct lines {
	struct source source;
	struct buffer bytes;
	struct buffer scratch;
	struct position at;
	struct position mark;
	size_t no_line_feed_before; /* keeps a file of lone CRs from being searched for each line */
	bool marked;
	bool drained;
};

struct lines *
lines_open(struct source source)
{
	struct lines *lines = must_calloc(1, sizeof(*lines));

	lines->source = source;
	return lines;
}

void
lines_close(struct lines *lines)
{
	buffer_free(&lines->bytes);
	buffer_free(&lines->scratch);
	free(lines);
}

static int
refill(struct lines *lines, struct err *err)
{
	size_t spent = lines->marked ? lines->mark.offset : lines->at.offset;
	size_t kept = lines->bytes.len - spent;
	ssize_t got;

	if (spent > 0) {
		memmove(lines->bytes.data, lines->bytes.data + spent, kept);
		buffer_truncate(&lines->bytes, kept);
		lines->at.offset -= spent;
		lines->mark.offset = 0;
		lines->no_line_feed_before -= MIN(spent, lines->no_line_feed_before);
	}
	got = lines->source.read(lines->source.context, buffer_extend(&lines->bytes, READ_BYTES),
	                         READ_BYTES, err);
	buffer_truncate(&lines->bytes, kept + (size_t)MAX(got, 0));
	lines->drained = got <= 0;
	return got < 0 ? -1 : 0;
}

/* The offset of the next CR or LF, or of the end of the bytes read so far. */
static size_t
find_line_end(struct lines *lines)
{
	const char *bytes = buffer_str(&lines->bytes).data;
	size_t from = MAX(lines->at.offset, lines->no_line_feed_before);
	const char *found = memchr(bytes + from, '\n', lines->bytes.len - from);
	size_t end = found ? (size_t)(found - bytes) : lines->bytes.len;

	lines->no_line_feed_before = end;
	found = memchr(bytes + lines->at.offset, '\r', end - lines->at.offset);
	return found ? (size_t)(found - bytes) : end;
}

/* Takes the bytes up to the next line end, or LINE_MAX_BYTES of them. */
static int
take_raw(struct lines *lines, struct str *raw, bool *terminated, struct err *err)
{
	size_t end = find_line_end(lines);
	struct str rest;

	/* One more byte is needed after a CR, to see whether an LF follows. */
	while (!lines->drained && end - lines->at.offset <= LINE_MAX_BYTES &&
	       (end == lines->bytes.len ||
	        (end + 1 == lines->bytes.len && lines->bytes.data[end] == '\r'))) {
		if (refill(lines, err) < 0)
			return -1;
		end = find_line_end(lines);
	}
	rest = str_skip(buffer_str(&lines->bytes), lines->at.offset);
	if (rest.len == 0) {
		lines->at.in_cut_line = false;
		return 0;
	}
	lines->at.in_cut_line = end - lines->at.offset > LINE_MAX_BYTES;
	*raw = str_first(rest, MIN(end - lines->at.offset, LINE_MAX_BYTES));
	rest = str_skip(rest, raw->len);
	*terminated = rest.len > 0;
	if (!lines->at.in_cut_line) {
		str_take(&rest, "\r");
		lines->at.line_feeds += str_take(&rest, "\n");
	}
	lines->at.offset = lines->bytes.len - rest.len;
	return 1;
}

int
lines_next_piece(struct lines *lines, struct str *piece, struct err *err)
{
	bool terminated;

	return lines->at.in_cut_line ? take_raw(lines, piece, &terminated, err) : 0;
}

static int
drop_rest_of_cut_line(struct lines *lines, struct err *err)
{
	struct str piece;
	int result;

	lines->at.cut_count++;
	while ((result = lines_next_piece(lines, &piece, err)) > 0)
		continue;
	return result;
}

int
lines_next(struct lines *lines, struct line *line, struct err *err)
{
	bool terminated;
	struct str raw;
	int result;

	if (lines->at.in_cut_line && drop_rest_of_cut_line(lines, err) < 0)
		return -1;
	line->number = lines->at.line_feeds + 1;
	result = take_raw(lines, &raw, &terminated, err);
	if (result <= 0)
		return result;
	line->cut = lines->at.in_cut_line;
	line->unterminated = !terminated;
	line_unwrap(line, raw, &lines->at.history, &lines->scratch);
	return 1;
}

void
lines_mark(struct lines *lines)
{
	lines->mark = lines->at;
	lines->marked = true;
}

bool
lines_window_full(const struct lines *lines)
{
	return lines->at.offset - lines->mark.offset >= LINES_WINDOW_BYTES;
}

void
lines_rewind(struct lines *lines)
{
	lines->at = lines->mark;
	lines->no_line_feed_before = 0;
	lines->marked = false;
}

size_t
lines_cut_count(const struct lines *lines)
{
	return lines->at.cut_count;
}
