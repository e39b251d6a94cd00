#include "core/base/str.h"

#include <strings.h>

enum {
	MAX_DIGITS = 18
};

static const char *
find(struct str s, const char *needle)
{
	if (s.len == 0)
		return NULL;
	if (needle[0] != '\0' && needle[1] == '\0')
		return memchr(s.data, needle[0], s.len);
	return memmem(s.data, s.len, needle, strlen(needle));
}

bool
str_take_number(struct str *s, int64_t *number)
{
	int64_t value = 0;
	size_t len = 0;

	for (; len < s->len && is_digit(s->data[len]); len++) {
		if (len == MAX_DIGITS)
			return false;
		value = value * 10 + (s->data[len] - '0');
	}
	if (len == 0)
		return false;
	*number = value;
	*s = str_skip(*s, len);
	return true;
}

bool
str_take_until(struct str *s, const char *separator, struct str *before)
{
	const char *at = find(*s, separator);

	if (!at)
		return false;
	*before = str_first(*s, (size_t)(at - s->data));
	*s = str_skip(*s, before->len + strlen(separator));
	return true;
}

bool
str_take_last(struct str *s, const char *separator, struct str *after)
{
	for (struct str head = *s; head.len > 0; head.len--) {
		size_t end = head.len;

		if (str_take_suffix(&head, separator)) {
			*after = str_skip(*s, end);
			*s = head;
			return true;
		}
	}
	return false;
}

struct str
str_take_word(struct str *s)
{
	struct str rest = str_trim_left(*s);
	size_t len = 0;

	while (len < rest.len && !is_blank(rest.data[len]))
		len++;
	*s = str_skip(rest, len);
	return str_first(rest, len);
}

bool
str_has(struct str s, const char *needle)
{
	return find(s, needle) != NULL;
}

bool
str_is_nocase(struct str s, const char *text)
{
	return s.len == strlen(text) && (s.len == 0 || strncasecmp(s.data, text, s.len) == 0);
}

bool
str_only(struct str s, const char *alphabet)
{
	for (size_t i = 0; i < s.len; i++) {
		if (s.data[i] == '\0' || !strchr(alphabet, s.data[i]))
			return false;
	}
	return s.len > 0;
}

struct str
str_trim_left(struct str s)
{
	size_t blanks = 0;

	while (blanks < s.len && is_blank(s.data[blanks]))
		blanks++;
	return str_skip(s, blanks);
}

struct str
str_trim_right(struct str s)
{
	while (s.len > 0 && is_blank(s.data[s.len - 1]))
		s.len--;
	return s;
}

struct str
str_trim(struct str s)
{
	return str_trim_right(str_trim_left(s));
}

int
str_index(struct str name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (names[i] && str_is(name, names[i]))
			return (int)i;
	}
	return -1;
}
