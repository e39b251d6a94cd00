#include "core/base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "..."

struct character {
	size_t len;
	size_t width;
	bool printable;
};

static locale_t utf8;

static void
load_utf8(void)
{
	utf8 = must_have(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
}

static bool
is_printable(wchar_t c)
{
	bool control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
	bool direction = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
	bool outside_xml = c == 0xfffe || c == 0xffff || c > 0x10ffff;

	return !control && !direction && !outside_xml;
}

static struct character
decode(struct str text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct character result = {.len = 1, .width = 1};
	mbstate_t state = {0};
	locale_t previous;
	wchar_t c;
	size_t len;

	if ((unsigned char)text.data[0] < 0x80) {
		result.printable = is_printable((unsigned char)text.data[0]);
		return result;
	}
	pthread_once(&once, load_utf8);
	previous = uselocale(utf8);
	len = mbrtowc(&c, text.data, text.len, &state);
	if (len <= text.len) {
		int width = wcwidth(c);

		result = (struct character){len, width < 0 ? 1 : (size_t)width, is_printable(c)};
	}
	uselocale(previous);
	return result;
}

bool
text_is_clean(struct str text)
{
	for (size_t at = 0; at < text.len;) {
		struct character c;

		if (text.data[at] >= ' ' && text.data[at] <= '~') {
			at++;
			continue;
		}
		c = decode(str_skip(text, at));
		if (!c.printable)
			return false;
		at += c.len;
	}
	return true;
}

const char *
text_clean(struct arena *arena, struct str text, size_t limit)
{
	size_t len = 0, len_before_ellipsis = 0;
	char *out;

	if (text.len <= limit && text_is_clean(text))
		return arena_str(arena, text);
	out = arena_alloc(arena, MIN(limit, text.len * strlen(REPLACEMENT)) + sizeof(ELLIPSIS), 1);
	while (text.len > 0) {
		struct character c = decode(text);
		struct str shown = str_first(text, c.len);

		if (!c.printable)
			shown = str_of(str_only(shown, "\t\n\r") ? " " : REPLACEMENT);
		if (len + shown.len > limit) {
			memcpy(out + len_before_ellipsis, ELLIPSIS, sizeof(ELLIPSIS));
			break;
		}
		memcpy(out + len, shown.data, shown.len);
		len += shown.len;
		if (len + strlen(ELLIPSIS) <= limit)
			len_before_ellipsis = len;
		text = str_skip(text, c.len);
	}
	return out;
}

size_t
text_next(struct str text, size_t *width)
{
	struct character c = decode(text);

	*width = c.width;
	return c.len;
}

size_t
text_width(struct str text)
{
	size_t total = 0, width;

	while (text.len > 0) {
		text = str_skip(text, text_next(text, &width));
		total += width;
	}
	return total;
}

const char *
text_hex(struct arena *arena, const unsigned char *bytes, size_t count)
{
	char *text = arena_alloc(arena, count + 1, 2);

	for (size_t i = 0; i < count; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

const char *
text_count(struct arena *arena, size_t count, const char *noun)
{
	return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *
text_number(struct arena *arena, int64_t number)
{
	return arena_printf(arena, "%lld", (long long)number);
}
