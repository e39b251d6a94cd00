#include "store/dump_line.h"

#include <errno.h>
#include <yajl/yajl_parse.h>

#include "core/base/buffer.h"

/* The longest line holds one compressed run, in base64. */
enum {
	MAX_LINE_MIB = 96,
	MAX_LINE_ITEMS = 1000,
};

struct reader {
	struct arena *arena;
	dump_line *line;
	int depth;
	size_t items;
};

static int
add_value(struct reader *reader, struct db_value value)
{
	dump_line *line = reader->line;

	if (line->count == 0 || ++reader->items > MAX_LINE_ITEMS)
		return false;
	*VEC_PUSH(reader->arena, &line->items[line->count - 1].values) = value;
	return true;
}

static struct str
copy_text(struct reader *reader, const unsigned char *text, size_t len)
{
	return (struct str){arena_str(reader->arena, (struct str){(const char *)text, len}), len};
}

static int
on_null(void *context)
{
	return add_value(context, (struct db_value){DB_NULL});
}

static int
on_boolean(void *context, int value)
{
	return false;
}

static int
on_integer(void *context, long long value)
{
	return add_value(context, db_int(value));
}

static int
on_fraction(void *context, double value)
{
	return false;
}

static int
on_text(void *context, const unsigned char *text, size_t len)
{
	return !memchr(text, 0, len) &&
	       add_value(context, (struct db_value){DB_TEXT, 0, copy_text(context, text, len)});
}

static int
on_key(void *context, const unsigned char *text, size_t len)
{
	struct reader *reader = context;

	VEC_PUSH(reader->arena, reader->line)->name = copy_text(reader, text, len);
	return ++reader->items <= MAX_LINE_ITEMS;
}

static int
on_object(void *context)
{
	return ((struct reader *)context)->depth++ == 0;
}

static int
on_list(void *context)
{
	return ((struct reader *)context)->depth++ == 1;
}

static int
on_end(void *context)
{
	((struct reader *)context)->depth--;
	return true;
}

static bool
parse(struct arena *arena, struct str text, dump_line *line)
{
	static const yajl_callbacks callbacks = {on_null, on_boolean, on_integer, on_fraction,
	                                         NULL,    on_text,    on_object,  on_key,
	                                         on_end,  on_list,    on_end};
	struct reader reader = {arena, line};
	yajl_handle parser = must_have(yajl_alloc(&callbacks, NULL, &reader));
	bool valid =
		yajl_parse(parser, (const unsigned char *)text.data, text.len) == yajl_status_ok &&
		yajl_complete_parse(parser) == yajl_status_ok;

	yajl_free(parser);
	return valid;
}

int
dump_line_read(struct arena *arena, FILE *in, dump_line *line, struct err *err)
{
	struct buffer bytes = {0};
	struct str text;
	int c, result = 1;

	*line = (dump_line){0};
	while ((c = getc_unlocked(in)) != EOF && c != '\n' && bytes.len <= MIB(MAX_LINE_MIB))
		buffer_putc(&bytes, (char)c);
	text = buffer_str(&bytes);
	str_take(&text, "\xef\xbb\xbf");
	str_take_suffix(&text, "\r");
	if (ferror(in))
		result = err_set(err, ERR_INVALID, "reading failed: %s", strerror(errno));
	else if (bytes.len > MIB(MAX_LINE_MIB))
		result = err_set(err, ERR_LIMIT, "it is longer than %d MiB", MAX_LINE_MIB);
	else if (text.len == 0)
		result = c != EOF;
	else if (!parse(arena, text, line))
		result = err_set(
			err, ERR_INVALID,
			"it is cut off, damaged, compressed, or not from `lapwingd export`");
	buffer_free(&bytes);
	return result;
}

const struct dump_member *
dump_line_find(const dump_line *line, const char *name)
{
	VEC_EACH(member, line) {
		if (str_is(member->name, name))
			return member;
	}
	return NULL;
}

struct db_value
dump_line_value(const dump_line *line, const char *name)
{
	const struct dump_member *member = dump_line_find(line, name);

	return member && member->values.count == 1 ? member->values.items[0]
	                                           : (struct db_value){DB_NULL};
}
