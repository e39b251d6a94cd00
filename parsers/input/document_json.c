/* Finds the JSON documents among a log's lines, and streams them through yajl. */
#include <yajl/yajl_parse.h>

#include "core/base/arena.h"
#include "parsers/input/document_walk.h"

enum {
	BATCH_LINES = 512,
	BATCH_BYTES = 16384,
};

/*
 * Lines from inside a document, end to end and without their indentation. yajl reads that in half
 * the time that it takes for the text as it was written, or for one line after another.
 */
struct batch {
	struct buffer text;
	struct batched_line {
		size_t end; /* in `text` */
		uint32_t number;
	} * lines;
	size_t count;

	/* While yajl reads it. */
	bool is_parsing;
	size_t current;   /* index into `lines` */
	size_t start;     /* of the part of `text` that yajl was given */
	size_t value_end; /* of the last value or bracket */
};

struct json_reader {
	struct walk walk;
	yajl_handle parser; /* NULL between documents */
	struct document_damage *damage;
	struct buffer cleaned;
	struct batch batch;
	uint32_t first_line;
	char last_byte;
};

static inline size_t
parsed_to(const struct json_reader *reader)
{
	return reader->batch.start + yajl_get_bytes_consumed(reader->parser);
}

/* Moves on to the line of the last byte before `end`. */
static inline void
find_line(struct json_reader *reader, size_t end)
{
	struct batch *batch = &reader->batch;

	while (batch->lines[batch->current].end < end && batch->current + 1 < batch->count)
		batch->current++;
	reader->walk.line = batch->lines[batch->current].number;
}

/* The walk, on the line of the token that yajl has just read. */
static inline struct walk *
walk_here(struct json_reader *reader)
{
	struct batch *batch = &reader->batch;

	if (batch->is_parsing) {
		batch->value_end = parsed_to(reader);
		/* A number that ended the text before this is seen to have ended only now. */
		if (batch->value_end > batch->start)
			find_line(reader, batch->value_end);
	}
	return &reader->walk;
}

static int
on_null(void *reader)
{
	return walk_scalar(walk_here(reader), str_of(""));
}

static int
on_boolean(void *reader, int value)
{
	return walk_scalar(walk_here(reader), str_of(value ? "true" : "false"));
}

static int
on_number(void *reader, const char *text, size_t len)
{
	return walk_scalar(walk_here(reader), (struct str){text, len});
}

static int
on_string(void *reader, const unsigned char *text, size_t len)
{
	return walk_scalar(walk_here(reader), (struct str){(const char *)text, len});
}

static int
on_key(void *context, const unsigned char *text, size_t len)
{
	struct json_reader *reader = context;

	walk_key(&reader->walk, (struct str){(const char *)text, len});
	return true;
}

static int
on_map(void *reader)
{
	return walk_begin(walk_here(reader), NODE_BEGIN_MAP);
}

static int
on_list(void *reader)
{
	return walk_begin(walk_here(reader), NODE_BEGIN_LIST);
}

/* yajl is stopped at the end of a document in a batch, as the lines after it may be any text. */
static int
on_end(void *context)
{
	struct json_reader *reader = context;

	return walk_end(walk_here(reader)) && (reader->walk.depth > 0 || !reader->batch.is_parsing);
}

static void
open_parser(struct json_reader *reader)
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

	reader->parser = must_have(yajl_alloc(&callbacks, NULL, reader));
	/* Text is cleaned where it is kept, so an invalid byte need not end the document. */
	yajl_config(reader->parser, yajl_dont_validate_strings, 1);
}

/* yajl refuses a control character in a string, and cannot go on after it. */
static void
blank_controls(struct buffer *text)
{
	for (size_t i = 0; i < text->len; i++) {
		if ((unsigned char)text->data[i] < ' ')
			text->data[i] = ' ';
	}
}

static struct str
without_controls(struct str text, struct buffer *cleaned)
{
	if (document_is_plain(text))
		return text;
	buffer_truncate(cleaned, 0);
	buffer_add(cleaned, text);
	blank_controls(cleaned);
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
	walk_restart(&reader->walk);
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
abandon_document(struct json_reader *reader, struct str line_text)
{
	if (reader->walk.depth > 0 && !reader->walk.stopped)
		note_parser_error(reader);
	else if (str_is(line_text, "},"))
		note_damage(reader, "the list that holds this item has no beginning");
	leave_document(reader);
}

static void
feed(struct json_reader *reader, struct str text)
{
	if (text.len == 0)
		return;
	reader->last_byte = text.data[text.len - 1];
	if (!parse_text(reader->parser, without_controls(text, &reader->cleaned)))
		abandon_document(reader, text);
}

static void
expect_documents(struct json_reader *reader)
{
	leave_document(reader);
	reader->first_line = reader->walk.line;
	open_parser(reader);
	yajl_config(reader->parser, yajl_allow_multiple_values, 1);
}

/* False for a line of other text between documents. */
static bool
enter_line(struct json_reader *reader, struct str text, uint32_t number)
{
	reader->walk.line = number;
	if (reader->walk.depth > 0)
		return true;
	if (!opens_document(text))
		return false;
	expect_documents(reader);
	return true;
}

static struct str
current_text(const struct batch *batch)
{
	struct str text = str_first(buffer_str(&batch->text), batch->lines[batch->current].end);

	return str_skip(text, batch->current ? batch->lines[batch->current - 1].end : 0);
}

/* Another document may follow on the line where one ended. */
static void
parse_rest_of_line(struct json_reader *reader)
{
	const struct batch *batch = &reader->batch;
	struct str text = current_text(batch);
	size_t unread = batch->lines[batch->current].end - batch->value_end;
	uint32_t first_line = reader->first_line;

	if (unread == 0)
		return;
	expect_documents(reader);
	reader->first_line = first_line;
	if (!parse_text(reader->parser, str_skip(text, text.len - unread)))
		abandon_document(reader, text);
}

/* Parses from the current line to the end of the batch, or to the line where the document ends. */
static void
parse_run_of_lines(struct json_reader *reader)
{
	struct batch *batch = &reader->batch;
	bool goes_on;

	batch->start = batch->value_end =
		batch->lines[batch->current].end - current_text(batch).len;
	batch->is_parsing = true;
	goes_on = parse_text(reader->parser, str_skip(buffer_str(&batch->text), batch->start));
	batch->is_parsing = false;
	if (goes_on) {
		find_line(reader, SIZE_MAX);
	} else if (reader->walk.stopped) {
		leave_document(reader);
	} else if (reader->walk.depth == 0) {
		parse_rest_of_line(reader);
	} else {
		/* Where a comma is missing, yajl backs up to the end of the value before it. */
		find_line(reader, MAX(parsed_to(reader), batch->value_end + 1));
		abandon_document(reader, current_text(batch));
	}
}

static void
parse_batch(struct json_reader *reader)
{
	struct batch *batch = &reader->batch;

	if (!document_is_plain(buffer_str(&batch->text)))
		blank_controls(&batch->text);
	for (; batch->current < batch->count && !reader->walk.stopped; batch->current++) {
		if (reader->walk.depth > 0)
			parse_run_of_lines(reader);
		else if (enter_line(reader, current_text(batch),
		                    batch->lines[batch->current].number))
			feed(reader, current_text(batch));
	}
	if (batch->text.len > 0)
		reader->last_byte = batch->text.data[batch->text.len - 1];
	buffer_truncate(&batch->text, 0);
	batch->count = batch->current = 0;
}

/* No wrapper begins like these, as one may with a digit or a square bracket. */
static bool
has_no_wrapper(struct str text)
{
	return text.data[0] == '"' || text.data[0] == '}' || text.data[0] == '{' ||
	       text.data[0] == ']';
}

/* Adds the lines that follow in the input, for as long as they need no unwrapping. */
static void
fill_batch(struct batch *batch, struct lines *lines)
{
	struct str bytes = str_first(lines_peek(lines), BATCH_BYTES), rest = bytes, text;
	size_t len = batch->text.len, count = batch->count, taken = 0;
	uint32_t number = lines_passed(lines);

	buffer_extend(&batch->text, bytes.len);
	while (count < BATCH_LINES && take_indented_line(&rest, &text) && has_no_wrapper(text)) {
		memcpy(batch->text.data + len, text.data, text.len);
		len += text.len;
		batch->lines[count++] = (struct batched_line){len, ++number};
		taken = bytes.len - rest.len;
	}
	lines_pass(lines, taken, (uint32_t)(count - batch->count));
	buffer_truncate(&batch->text, len);
	batch->count = count;
}

static void
add_to_batch(struct json_reader *reader, struct lines *lines, const struct line *line)
{
	struct batch *batch = &reader->batch;

	buffer_add(&batch->text, line->text);
	batch->lines[batch->count++] = (struct batched_line){batch->text.len, line->number};
	if (line->stamp.kind == STAMP_NONE)
		fill_batch(batch, lines);
	if (batch->count == BATCH_LINES || batch->text.len >= BATCH_BYTES)
		parse_batch(reader);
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
	if (reader->walk.depth > 0 && !line->cut && !str_starts(line->indented, "{")) {
		add_to_batch(reader, lines, line);
		return 0;
	}
	parse_batch(reader);
	if (reader->walk.stopped)
		return 0;
	if (reader->walk.depth > 0 && interrupts_document(reader, line)) {
		note_damage(reader, "the next document begins before this one ends");
		leave_document(reader);
	}
	if (!enter_line(reader, line->text, line->number))
		return 0;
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
	struct batched_line batched[BATCH_LINES];
	struct json_reader reader = {.damage = damage, .batch = {.lines = batched}};
	struct line line;
	int result = 0;

	walk_open(&reader.walk, handler);
	while (result >= 0 && !reader.walk.stopped && (result = lines_next(lines, &line, err)) > 0)
		result = read_line(&reader, lines, &line, err);
	parse_batch(&reader);
	if (reader.walk.depth > 0)
		note_damage(&reader, "the input ends before the document does");
	leave_document(&reader);
	buffer_free(&reader.cleaned);
	buffer_free(&reader.batch.text);
	return walk_close(&reader.walk, err) < 0 || result < 0 ? -1 : 0;
}

bool
document_read_json_line(const struct line *line, struct node_handler handler)
{
	struct buffer cleaned = {0};
	struct json_reader reader;
	struct err too_deep;
	bool whole;

	if (line->cut || !opens_document(line->text))
		return false;
	walk_open(&reader.walk, handler);
	reader.walk.line = line->number;
	reader.batch = (struct batch){0};
	open_parser(&reader);
	whole = parse_text(reader.parser, without_controls(line->text, &cleaned)) &&
	        yajl_complete_parse(reader.parser) == yajl_status_ok;
	yajl_free(reader.parser);
	buffer_free(&cleaned);
	return walk_close(&reader.walk, &too_deep) == 0 && (whole || reader.walk.stopped);
}
