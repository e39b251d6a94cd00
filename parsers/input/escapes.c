#include "parsers/input/escapes.h"

static size_t
count_in_range(struct str s, char low, char high)
{
	size_t len = 0;

	while (len < s.len && s.data[len] >= low && s.data[len] <= high)
		len++;
	return len;
}

/* Up to a bell, or to the next escape sequence, which is the usual terminator. */
static struct str
skip_payload(struct str s)
{
	while (s.len > 0 && s.data[0] != ESCAPE && !str_take(&s, "\a"))
		s = str_skip(s, 1);
	return s;
}

/* `s` follows an escape character. The grammar is that of ECMA-48. */
static struct str
skip_sequence(struct str s)
{
	size_t len;

	if (str_take(&s, "[8mha:"))
		return skip_payload(s);
	if (str_take(&s, "["))
		len = count_in_range(s, ' ', '?');
	else if (str_only(str_first(s, 1), "]PX^_"))
		return skip_payload(s);
	else
		len = count_in_range(s, ' ', '/');
	s = str_skip(s, len);
	return str_skip(s, count_in_range(str_first(s, 1), '0', '~'));
}

static struct str
without_sequences(struct str raw, struct buffer *scratch)
{
	const char *escape = raw.len ? memchr(raw.data, ESCAPE, raw.len) : NULL;
	char *end;

	if (!escape)
		return raw;
	end = buffer_extend(scratch, raw.len);
	while (escape) {
		size_t plain = (size_t)(escape - raw.data);

		end = mempcpy(end, raw.data, plain);
		raw = skip_sequence(str_skip(raw, plain + 1));
		escape = memchr(raw.data, ESCAPE, raw.len);
	}
	end = mempcpy(end, raw.data, raw.len);
	return (struct str){scratch->data, (size_t)(end - scratch->data)};
}

struct str
without_escapes(struct str raw, struct buffer *scratch)
{
	struct str text, before;
	char *end;

	buffer_truncate(scratch, 0);
	text = without_sequences(raw, scratch);
	if (text.len == 0 || !memchr(text.data, NO_BREAK_SPACE[0], text.len))
		return text;
	end = scratch->len ? scratch->data : buffer_extend(scratch, text.len);
	while (str_take_until(&text, NO_BREAK_SPACE, &before)) {
		memmove(end, before.data, before.len);
		end += before.len;
		*end++ = ' ';
	}
	memmove(end, text.data, text.len);
	return (struct str){scratch->data, (size_t)(end - scratch->data) + text.len};
}
