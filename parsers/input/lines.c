#include "parsers/input/lines.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/arena.h"
#include "parsers/input/escapes.h"

/* Small enough to stay in the processor's cache while its lines are parsed. */
#define READ_BYTES KIB(128)

/* Everything that a rewind restores. */
struct position {
	size_t offset;
	uint32_t line_feeds;
	bool in_cut_line;
	size_t cut_count;
	uint64_t digest;
	struct line_history history;
};

/* For each byte of note, an offset before which there is none: no byte is searched twice. */
struct searched {
	size_t line_feed;
	size_t carriage_return;
	size_t escape;
	size_t no_break_space;
	size_t unusual; /* any of the last three */
	size_t tab;
};

struct lines {
	struct source source;
	struct buffer bytes;
	struct buffer scratch;
	struct position at;
	struct position mark;
	struct buffer joined;
	struct searched searched;
	struct trail *trail;
	bool marked;
	bool drained;
	bool only_carriage_returns; /* so they count lines; elsewhere they only redraw one */
	bool line_ends_known;
};

struct lines *
lines_open(struct source source)
{
	struct lines *lines = must_calloc(1, sizeof(*lines));

	lines->source = source;
	return lines;
}

void
lines_keep_trail(struct lines *lines, struct trail *trail)
{
	lines->trail = trail;
}

void
lines_begin_after(struct lines *lines, uint32_t number)
{
	lines->at.line_feeds = number;
}

void
lines_close(struct lines *lines)
{
	buffer_free(&lines->bytes);
	buffer_free(&lines->scratch);
	buffer_free(&lines->joined);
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
		lines->searched = (struct searched){0};
	}
	got = lines->source.read(lines->source.context, buffer_extend(&lines->bytes, READ_BYTES),
	                         READ_BYTES, err);
	buffer_truncate(&lines->bytes, kept + (size_t)MAX(got, 0));
	lines->drained = got <= 0;
	return got < 0 ? -1 : 0;
}

/* The offset of the next `byte`, or of the end of the bytes read so far. */
static inline size_t
find_next(const struct lines *lines, char byte, size_t *searched)
{
	const char *bytes = lines->bytes.data, *found;
	size_t from = MAX(lines->at.offset, *searched);

	if (from >= lines->bytes.len || bytes[from] == byte)
		return from;
	found = memchr(bytes + from, byte, lines->bytes.len - from);
	*searched = found ? (size_t)(found - bytes) : lines->bytes.len;
	return *searched;
}

static inline size_t
find_line_end(struct lines *lines)
{
	size_t line_feed = find_next(lines, '\n', &lines->searched.line_feed);
	size_t carriage_return = find_next(lines, '\r', &lines->searched.carriage_return);

	return MIN(line_feed, carriage_return);
}

static inline struct str
unread(const struct lines *lines)
{
	return str_skip((struct str){lines->bytes.data, lines->bytes.len}, lines->at.offset);
}

OUT_OF_LINE static void
add_to_digest(struct lines *lines, struct str raw)
{
	lines->at.digest = XXH3_64bits(raw.data, raw.len) + lines->at.digest * XXH_PRIME64_1;
	trail_record(lines->trail, lines->at.line_feeds + 1, lines->at.digest);
}

/* Most lines are in the buffer already, end in LF and need no cleaning. False for any other. */
static inline bool
take_usual(struct lines *lines, struct line *line)
{
	struct str rest = {lines->bytes.data, lines->searched.unusual}, raw;
	size_t end;

	rest = str_first(str_skip(rest, lines->at.offset), LINE_MAX_BYTES);
	if (!str_take_until(&rest, "\n", &raw) || has_gitlab_header(raw))
		return false;
	if (lines->trail)
		add_to_digest(lines, raw);
	end = lines->at.offset + raw.len;
	if (end <= lines->searched.tab || end <= find_next(lines, '\t', &lines->searched.tab))
		line_unwrap_usual(line, raw, &lines->at.history);
	else
		line_unwrap_plain(line, raw, &lines->at.history);
	lines->at.offset = end + 1;
	line->number = ++lines->at.line_feeds;
	line->cut = line->unterminated = false;
	return true;
}

static int
learn_line_ends(struct lines *lines, struct err *err)
{
	while (!lines->drained && lines->bytes.len < READ_BYTES &&
	       !str_has(buffer_str(&lines->bytes), "\n")) {
		if (refill(lines, err) < 0)
			return -1;
	}
	lines->only_carriage_returns = !str_has(buffer_str(&lines->bytes), "\n");
	lines->line_ends_known = true;
	return 0;
}

/* Takes the bytes up to the next line end, or LINE_MAX_BYTES of them. */
static int
take_raw(struct lines *lines, struct str *raw, bool *terminated, bool *plain, struct err *err)
{
	size_t end = find_line_end(lines), escape, no_break_space;
	struct str rest;

	/* One more byte is needed after a CR, to see whether an LF follows. */
	while (!lines->drained && end - lines->at.offset <= LINE_MAX_BYTES &&
	       (end == lines->bytes.len ||
	        (end + 1 == lines->bytes.len && lines->bytes.data[end] == '\r'))) {
		if (refill(lines, err) < 0)
			return -1;
		end = find_line_end(lines);
	}
	rest = unread(lines);
	if (rest.len == 0) {
		lines->at.in_cut_line = false;
		return 0;
	}
	lines->at.in_cut_line = end - lines->at.offset > LINE_MAX_BYTES;
	*raw = str_first(rest, MIN(end - lines->at.offset, LINE_MAX_BYTES));
	rest = str_skip(rest, raw->len);
	*terminated = rest.len > 0;
	escape = find_next(lines, ESCAPE, &lines->searched.escape);
	no_break_space = find_next(lines, NO_BREAK_SPACE[0], &lines->searched.no_break_space);
	*plain = MIN(escape, no_break_space) >= end;
	lines->searched.unusual = MIN(MIN(escape, no_break_space), lines->searched.carriage_return);
	if (lines->trail)
		add_to_digest(lines, *raw);
	if (!lines->at.in_cut_line) {
		bool returned = str_take(&rest, "\r");

		lines->at.line_feeds +=
			str_take(&rest, "\n") || (returned && lines->only_carriage_returns);
	}
	lines->at.offset = lines->bytes.len - rest.len;
	return 1;
}

int
lines_next_piece(struct lines *lines, struct str *piece, struct err *err)
{
	bool terminated, plain;

	return lines->at.in_cut_line ? take_raw(lines, piece, &terminated, &plain, err) : 0;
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

/* 1 if the next line continues the GitLab line in `joined`. */
static int
is_continued(struct lines *lines, struct err *err)
{
	struct str next;

	while (!lines->drained && unread(lines).len < GITLAB_HEADER_BYTES) {
		if (refill(lines, err) < 0)
			return -1;
	}
	next = unread(lines);
	return has_gitlab_header(next) && next.data[GITLAB_HEADER_BYTES - 1] == '+' &&
	       memcmp(next.data + GITLAB_STREAM_AT, lines->joined.data + GITLAB_STREAM_AT, 3) == 0;
}

/* GitLab splits a line wherever the job's output paused. */
static int
join_continuations(struct lines *lines, struct str *raw, bool *terminated, struct err *err)
{
	int result = 0;
	bool plain;

	buffer_truncate(&lines->joined, 0);
	buffer_add(&lines->joined, *raw);
	while (!lines->at.in_cut_line && (result = is_continued(lines, err)) > 0) {
		if (take_raw(lines, raw, terminated, &plain, err) < 0)
			return -1;
		buffer_add(&lines->joined, str_skip(*raw, GITLAB_HEADER_BYTES));
		if (lines->joined.len > LINE_MAX_BYTES) {
			lines->at.cut_count += !lines->at.in_cut_line;
			break;
		}
	}
	*raw = buffer_str(&lines->joined);
	return result;
}

OUT_OF_LINE static int
take_any(struct lines *lines, struct line *line, struct err *err)
{
	bool terminated, plain;
	struct str raw;
	int result;

	if ((!lines->line_ends_known && learn_line_ends(lines, err) < 0) ||
	    (lines->at.in_cut_line && drop_rest_of_cut_line(lines, err) < 0))
		return -1;
	line->number = lines->at.line_feeds + 1;
	result = take_raw(lines, &raw, &terminated, &plain, err);
	if (result <= 0)
		return result;
	if (has_gitlab_header(raw)) {
		if (join_continuations(lines, &raw, &terminated, err) < 0)
			return -1;
		plain = false;
	}
	line->cut = lines->at.in_cut_line;
	line->unterminated = !terminated;
	if (plain)
		line_unwrap_plain(line, raw, &lines->at.history);
	else
		line_unwrap(line, raw, &lines->at.history, &lines->scratch);
	return 1;
}

int
lines_next(struct lines *lines, struct line *line, struct err *err)
{
	return !lines->at.in_cut_line && take_usual(lines, line) ? 1 : take_any(lines, line, err);
}

struct str
lines_peek(struct lines *lines)
{
	size_t tab = find_next(lines, '\t', &lines->searched.tab);
	struct str usual = {lines->bytes.data, MIN(lines->searched.unusual, tab)};

	return str_first(str_skip(usual, lines->at.offset),
	                 lines->at.in_cut_line ? 0 : LINE_MAX_BYTES);
}

void
lines_pass(struct lines *lines, size_t len, uint32_t count)
{
	struct str passed = str_first(unread(lines), len), raw;
	uint32_t line_feeds = lines->at.line_feeds + count;

	for (; lines->trail && str_take_until(&passed, "\n", &raw); lines->at.line_feeds++)
		add_to_digest(lines, raw);
	lines->at.line_feeds = line_feeds;
	lines->at.offset += len;
}

uint32_t
lines_passed(const struct lines *lines)
{
	return lines->at.line_feeds;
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
	lines->searched = (struct searched){0};
	lines->marked = false;
}

uint64_t
lines_digest(const struct lines *lines)
{
	return lines->at.digest;
}

size_t
lines_cut_count(const struct lines *lines)
{
	return lines->at.cut_count;
}
