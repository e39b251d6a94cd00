/* Finds the JSON documents among a log's lines, and streams them through yajl. */
#include <yajl/yajl_parse.h>

#include "core/base/arena.h"
#include "parsers/input/document_walk.h"

struct json_reader {
	struct walk walk;
	yajl_handle parser; /* NULL between documents */
	struct document_damage *damage;
	struct buffer cleaned;
	uint32_t first_line;
	char last_byte;
};

static int
on_null(void *walk)
{
	return walk_scalar(walk, str_of(""));
}

static int
on_boolean(void *walk, int value)
{
	return walk_scalar(walk, str_of(value ? "true" : "false"));
}

static int
on_number(void *walk, const char *text, size_t len)
{
	return walk_scalar(walk, (struct str){text, len});
}

static int
on_string(void *walk, const unsigned char *text, size_t len)
{
	return walk_scalar(walk, (struct str){(const char *)text, len});
}

static int
on_key(void *walk, const unsigned char *text, size_t len)
{
	walk_key(walk, (struct str){(const char *)text, len});
	return true;
}

static int
on_map(void *walk)
{
	return walk_begin(walk, NODE_BEGIN_MAP);
}

static int
on_list(void *walk)
{
	return walk_begin(walk, NODE_BEGIN_LIST);
}

static int
on_end(void *walk)
{
	return walk_end(walk);
}

static yajl_handle
open_parser(struct walk *walk)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_map,
		.yajl_map_key = on_key,
		.yajl_end_map = on_end,
		.yajl_start_array = on_list,
		.yajl_end_array = on_end,
	};
	yajl_handle parser = must_have(yajl_alloc(&callbacks, NULL, walk));

	/* Text is cleaned where it is kept, so an invalid byte need not end the document. */
	yajl_config(parser, yajl_dont_validate_strings, 1);
	return parser;
}

/* yajl refuses a control character in a string, and cannot go on after it. */
static struct str
without_controls(struct str text, struct buffer *cleaned)
{
	if (document_is_plain(text))
		return text;
	buffer_truncate(cleaned, 0);
	buffer_add(cleaned, text);
	for (size_t i = 0; i < cleaned->len; i++) {
		if ((unsigned char)cleaned->data[i] < ' ')
			cleaned->data[i] = ' ';
	}
	return buffer_str(cleaned);
}

static bool
parse_text(yajl_handle parser, struct str text)
{
	return yajl_parse(parser, (const unsigned char *)text.data, text.len) == yajl_status_ok;
}

/* Prompts and log prefixes begin with brackets too: "[me@host ~]$", "[1] 4711". */
static bool
opens_document(struct str text)
{
	bool in_list = false;

	while (str_take(&text, "[")) {
		in_list = true;
		text = str_trim_left(text);
	}
	if (str_take(&text, "{")) {
		text = str_trim_left(text);
		return text.len == 0 || text.data[0] == '"' || text.data[0] == '}';
	}
	return in_list && (text.len == 0 || text.data[0] == '"' || text.data[0] == ']');
}

static void
leave_document(struct json_reader *reader)
{
	if (reader->parser)
		yajl_free(reader->parser);
	reader->parser = NULL;
	reader->walk.depth = 0;
}

static void
note_damage(struct json_reader *reader, const char *reason)
{
	document_note_damage(reader->damage, reader->walk.line, str_of(reason));
}

static void
note_parser_error(struct json_reader *reader)
{
	unsigned char *message = must_have(yajl_get_error(reader->parser, 0, NULL, 0));
	struct str reason = str_of((const char *)message);

	while (str_take_suffix(&reason, "\n") || str_take_suffix(&reason, "."))
		continue;
	document_note_damage(reader->damage, reader->walk.line, reason);
	yajl_free_error(reader->parser, message);
}

static void
feed(struct json_reader *reader, struct str text)
{
	if (text.len == 0)
		return;
	reader->last_byte = text.data[text.len - 1];
	if (parse_text(reader->parser, without_controls(text, &reader->cleaned)))
		return;
	if (reader->walk.depth > 0 && !reader->walk.stopped)
		note_parser_error(reader);
	else if (str_is(text, "},"))
		note_damage(reader, "the list that holds this item has no beginning");
	leave_document(reader);
}

/* In a stream of one document a line, a line that was cut short must not swallow the next. */
static bool
interrupts_document(const struct json_reader *reader, const struct line *line)
{
	if (!str_starts(line->indented, "{"))
		return false;
	if (walk_in_map(&reader->walk))
		return reader->last_byte != ':' || reader->walk.line == reader->first_line;
	return reader->last_byte != '[' && reader->last_byte != ',';
}

/* Blanks at the cut may be part of a string, so this takes the untrimmed end of the line. */
static int
feed_long_line(struct json_reader *reader, struct lines *lines, const struct line *line,
               struct err *err)
{
	struct str piece = str_skip(line->whole, (size_t)(line->text.data - line->whole.data));
	int result = 0;

	do
		feed(reader, piece);
	while (reader->parser && (result = lines_next_piece(lines, &piece, err)) > 0);
	return result < 0 ? -1 : 0;
}

static int
read_line(struct json_reader *reader, struct lines *lines, const struct line *line, struct err *err)
{
	if (reader->walk.depth > 0 && interrupts_document(reader, line)) {
		note_damage(reader, "the next document begins before this one ends");
		leave_document(reader);
	}
	reader->walk.line = line->number;
	if (reader->walk.depth == 0) {
		leave_document(reader);
		if (!opens_document(line->text))
			return 0;
		reader->first_line = line->number;
		reader->parser = open_parser(&reader->walk);
		yajl_config(reader->parser, yajl_allow_multiple_values, 1);
	}
	if (line->cut)
		return feed_long_line(reader, lines, line, err);
	feed(reader, line->text);
	return 0;
}

/* yajl is never told that the input has ended, so it keeps back a number that may be cut short. */
int
document_read_json(struct lines *lines, struct node_handler handler, struct document_damage *damage,
                   struct err *err)
{
	struct json_reader reader = {.damage = damage};
	struct line line;
	int result = 0;

	walk_open(&reader.walk, handler);
	while (result >= 0 && !reader.walk.stopped && (result = lines_next(lines, &line, err)) > 0)
		result = read_line(&reader, lines, &line, err);
	if (reader.walk.depth > 0)
		note_damage(&reader, "the input ends before the document does");
	leave_document(&reader);
	buffer_free(&reader.cleaned);
	return walk_close(&reader.walk, err) < 0 || result < 0 ? -1 : 0;
}

bool
document_read_json_line(const struct line *line, struct node_handler handler)
{
	struct buffer cleaned = {0};
	struct walk walk;
	struct err too_deep;
	yajl_handle parser;
	bool whole;

	if (line->cut || !opens_document(line->text))
		return false;
	walk_open(&walk, handler);
	walk.line = line->number;
	parser = open_parser(&walk);
	whole = parse_text(parser, without_controls(line->text, &cleaned)) &&
	        yajl_complete_parse(parser) == yajl_status_ok;
	yajl_free(parser);
	buffer_free(&cleaned);
	return walk_close(&walk, &too_deep) == 0 && (whole || walk.stopped);
}
