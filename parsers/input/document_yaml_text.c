/*
 * Nearly any text is YAML to libyaml, or else ends its parse. So the lines at a document's margin
 * are judged here: a key or an item continues it, and a prompt or a sentence does not.
 */
#include "parsers/input/document_yaml_text.h"

#include "core/base/text.h"
#include "parsers/input/document_walk.h"

#define SHORTEST_STAMP sizeof("00:00:00")

enum shape {
	SHAPE_OTHER,
	SHAPE_NOTHING,   /* empty, or a comment */
	SHAPE_SEPARATOR, /* "---" or "..." */
	SHAPE_ITEM,      /* "- ..." */
	SHAPE_OPEN_KEY,  /* "key:" */
	SHAPE_PAIR,      /* "key: value" */
	SHAPE_FLOW,      /* a bracket alone */
};

static bool
is_key_character(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
	       (c != '\0' && strchr("_-./\"'", c));
}

static struct str
leading_key(struct str text)
{
	size_t len = 0;

	while (len < text.len && is_key_character(text.data[len]))
		len++;
	return str_first(text, len);
}

/* "Error: cannot connect: timeout" and "Note: `this`" look like pairs, but are not YAML. */
static bool
can_be_value(struct str value)
{
	if (str_only(str_first(value, 1), "\"'[{"))
		return true;
	return !str_only(str_first(value, 1), "`@%") && !str_has(value, ": ") &&
	       !str_ends(value, ":");
}

static enum shape
shape_of(struct str text)
{
	struct str key, value;

	if (text.len == 0 || text.data[0] == '#')
		return SHAPE_NOTHING;
	if (str_starts(text, "- ") || str_is(text, "-"))
		return SHAPE_ITEM;
	if (str_is(text, "---") || str_starts(text, "--- ") || str_is(text, "..."))
		return SHAPE_SEPARATOR;
	if (text.len == 1 && str_only(text, "[]{}"))
		return SHAPE_FLOW;
	key = leading_key(text);
	value = str_skip(text, key.len);
	if (key.len == 0 || !str_take(&value, ":") || (value.len > 0 && !is_blank(value.data[0])))
		return SHAPE_OTHER;
	value = str_trim_left(value);
	if (value.len == 0 || str_only(str_first(value, 1), "#&!"))
		return SHAPE_OPEN_KEY;
	return can_be_value(value) ? SHAPE_PAIR : SHAPE_OTHER;
}

static bool
is_key(enum shape shape)
{
	return shape == SHAPE_OPEN_KEY || shape == SHAPE_PAIR;
}

static bool
take_line(struct yaml_text *text)
{
	int result = 1;

	if (text->failed)
		return false;
	if (!text->line_waits)
		result = lines_next(text->lines, &text->line, text->err);
	text->line_waits = false;
	text->failed = result < 0;
	return result > 0;
}

static size_t
wrapper_len_of(const struct line *line)
{
	return line->stamp.kind == STAMP_NONE ? 0
	                                      : (size_t)(line->indented.data - line->whole.data);
}

/* A timestamp that follows the indentation is part of a value, and is put back. */
static struct str
content_of(const struct yaml_text *text)
{
	const struct line *line = &text->line;
	struct str content;

	if (wrapper_len_of(line) < text->wrapper_len + SHORTEST_STAMP - 1)
		return line->indented;
	content = str_skip(line->whole, text->wrapper_len);
	return str_starts(content, text->wrapper_len ? "  " : " ") ? content : line->indented;
}

static void
add_clean(struct yaml_text *text, struct str content)
{
	struct arena *arena;

	if (document_is_plain(content) || text_is_clean(content)) {
		buffer_add(&text->ready, content);
		return;
	}
	arena = arena_open();
	buffer_puts(&text->ready, text_clean(arena, content, SIZE_MAX));
	arena_close(arena);
}

static void
add_line(struct yaml_text *text, struct str content)
{
	int result = 0;

	add_clean(text, str_skip(content, text->margin));
	while (text->line.cut && (result = lines_next_piece(text->lines, &content, text->err)) > 0)
		add_clean(text, content);
	text->failed = result < 0;
	buffer_putc(&text->ready, '\n');
}

/* For a line at the margin or left of it. Two outputs in a row repeat their first key. */
static bool
begins_another(const struct yaml_text *text, enum shape shape, struct str words, size_t indent)
{
	bool is_list = text->first_key.len == 0;

	if (shape == SHAPE_SEPARATOR || indent < text->margin)
		return true;
	if (text->in_flow)
		return shape != SHAPE_FLOW;
	if (shape == SHAPE_ITEM)
		return !text->takes_items || (is_list && text->interrupted);
	return is_list || shape == SHAPE_FLOW || text->interrupted ||
	       str_same(leading_key(words), buffer_str(&text->first_key));
}

/* One line of other text, such as a warning from stderr, may stand inside a document. */
static bool
continue_at_margin(struct yaml_text *text, struct str content, struct str words)
{
	enum shape shape = shape_of(words);

	if (shape == SHAPE_OTHER && text->interrupted)
		return false;
	if (shape == SHAPE_OTHER || shape == SHAPE_NOTHING) {
		text->interrupted |= shape == SHAPE_OTHER;
		buffer_putc(&text->ready, '\n');
		return true;
	}
	if (begins_another(text, shape, words, content.len - words.len))
		return false;
	text->takes_items = shape != SHAPE_PAIR;
	text->interrupted = false;
	add_line(text, content);
	return true;
}

/* False if the line is no part of the document. */
static bool
continue_document(struct yaml_text *text)
{
	struct str content = content_of(text);
	struct str words =
		content.data == text->line.indented.data ? text->line.text : str_trim_left(content);

	if (content.len - words.len <= text->margin)
		return continue_at_margin(text, content, words);
	if (text->interrupted && !is_key(shape_of(words)) && shape_of(words) != SHAPE_ITEM)
		return false;
	text->interrupted = false;
	add_line(text, content);
	return true;
}

/* Indented lines of plain text continue a document that has no wrapper or margin, as they are. */
static void
add_plain_lines(struct yaml_text *text, size_t most)
{
	struct str bytes = str_first(lines_peek(text->lines), most), rest = bytes, words;
	uint32_t count = 0;
	size_t taken = 0;

	while (take_indented_line(&rest, &words) && document_is_plain(words)) {
		taken = bytes.len - rest.len;
		count++;
	}
	if (count == 0)
		return;
	buffer_add(&text->ready, str_first(bytes, taken));
	lines_pass(text->lines, taken, count);
	text->line.number = lines_passed(text->lines);
}

static bool
refill(struct yaml_text *text, size_t wanted)
{
	buffer_truncate(&text->ready, 0);
	text->taken = 0;
	while (!text->ended && text->ready.len < wanted) {
		if (!take_line(text))
			text->ended = true;
		else if (!continue_document(text))
			text->ended = text->line_waits = true;
		else if (text->wrapper_len == 0 && text->margin == 0 && !text->interrupted)
			add_plain_lines(text, wanted);
	}
	return text->ready.len > 0;
}

static void
begin_document(struct yaml_text *text, enum shape shape)
{
	const struct line *line = &text->line;

	text->ended = text->interrupted = false;
	text->first_line = line->number;
	text->wrapper_len = wrapper_len_of(line);
	text->margin = line->indented.len - line->text.len;
	text->in_flow = shape == SHAPE_FLOW;
	text->takes_items = shape != SHAPE_PAIR;
	buffer_truncate(&text->first_key, 0);
	if (is_key(shape))
		buffer_add(&text->first_key, leading_key(line->text));
	add_line(text, line->indented);
}

bool
yaml_text_next(struct yaml_text *text)
{
	/* Whatever a broken document has left is of no use. */
	while (text->first_line > 0 && refill(text, 1))
		continue;
	while (take_line(text)) {
		struct str words = text->line.text;
		enum shape shape = shape_of(words);

		if (is_key(shape) || shape == SHAPE_ITEM || str_is(words, "{") ||
		    str_is(words, "[")) {
			begin_document(text, shape);
			return true;
		}
	}
	return false;
}

size_t
yaml_text_read(struct yaml_text *text, char *into, size_t size)
{
	struct str part;

	if (text->taken == text->ready.len && !refill(text, size / 2 + 1))
		return 0;
	part = str_first(str_skip(buffer_str(&text->ready), text->taken), size);
	memcpy(into, part.data, part.len);
	text->taken += part.len;
	return part.len;
}

void
yaml_text_close(struct yaml_text *text)
{
	buffer_free(&text->ready);
	buffer_free(&text->first_key);
}
