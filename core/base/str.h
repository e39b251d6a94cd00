/* Borrowed slices of text, and the cursor operations that parsers are written in. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Not NUL-terminated. `data` may be NULL when `len` is 0. */
struct str {
	const char *data;
	size_t len;
};

/* Sets of bytes, as for str_only. */
#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"

/* For "%.*s". */
#define STR_ARG(s) (int)(s).len, ((s).data ? (s).data : "")

/* Inline, so that a literal's length is known at compile time and cursors stay in registers. */
static inline struct str
str_of(const char *text)
{
	return (struct str){text, text ? strlen(text) : 0};
}

static inline bool
str_same(struct str a, struct str b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline struct str
str_first(struct str s, size_t count)
{
	return (struct str){s.data, count < s.len ? count : s.len};
}

static inline struct str
str_skip(struct str s, size_t count)
{
	if (count > s.len)
		count = s.len;
	return count ? (struct str){s.data + count, s.len - count} : s;
}

static inline bool
str_is(struct str s, const char *text)
{
	return str_same(s, str_of(text));
}

static inline bool
str_starts(struct str s, const char *prefix)
{
	size_t len = strlen(prefix);

	/* The first byte settles most cases, and a row of such tests reads it only once. */
	return len == 0 || (s.len > 0 && s.data[0] == prefix[0] && s.len >= len &&
	                    memcmp(s.data, prefix, len) == 0);
}

static inline bool
str_ends(struct str s, const char *suffix)
{
	size_t len = strlen(suffix);

	return s.len >= len && str_is(str_skip(s, s.len - len), suffix);
}

/* The str_take functions consume what they match, and leave `s` alone when they return false. */
static inline bool
str_take(struct str *s, const char *prefix)
{
	if (!str_starts(*s, prefix))
		return false;
	if (prefix[0])
		*s = (struct str){s->data + strlen(prefix), s->len - strlen(prefix)};
	return true;
}

static inline bool
str_take_suffix(struct str *s, const char *suffix)
{
	if (!str_ends(*s, suffix))
		return false;
	s->len -= strlen(suffix);
	return true;
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline struct str
str_trim_left(struct str s)
{
	while (s.len > 0 && is_blank(s.data[0]))
		s = (struct str){s.data + 1, s.len - 1};
	return s;
}

static inline struct str
str_trim_right(struct str s)
{
	while (s.len > 0 && is_blank(s.data[s.len - 1]))
		s.len--;
	return s;
}

static inline struct str
str_trim(struct str s)
{
	return str_trim_right(str_trim_left(s));
}

/* Takes 1 to 18 digits. */
static inline bool
str_take_number(struct str *s, int64_t *number)
{
	const size_t most_digits = 18;
	int64_t value = 0;
	size_t len = 0;

	for (; len < s->len && is_digit(s->data[len]); len++) {
		if (len == most_digits)
			return false;
		value = value * 10 + (s->data[len] - '0');
	}
	if (len == 0)
		return false;
	*number = value;
	*s = str_skip(*s, len);
	return true;
}

/* For str_find: neither may be empty. */
const char *str_search(struct str s, struct str needle);

/* The first `needle` in `s`, or NULL. */
static inline const char *
str_find(struct str s, const char *needle)
{
	size_t len = strlen(needle);

	if (s.len == 0 || len == 0)
		return s.len == 0 ? NULL : s.data;
	return len == 1 ? memchr(s.data, needle[0], s.len)
	                : str_search(s, (struct str){needle, len});
}

static inline bool
str_has(struct str s, const char *needle)
{
	return str_find(s, needle) != NULL;
}

/* Takes the text before the first `separator`, and the separator. */
static inline bool
str_take_until(struct str *s, const char *separator, struct str *before)
{
	const char *at = str_find(*s, separator);

	if (!at)
		return false;
	*before = str_first(*s, (size_t)(at - s->data));
	*s = str_skip(*s, before->len + strlen(separator));
	return true;
}

/* Takes the text after the last `separator`, and the separator, off the end. */
static inline bool
str_take_last(struct str *s, const char *separator, struct str *after)
{
	size_t len = strlen(separator);

	for (struct str head = *s; head.len > 0; head.len--) {
		const char *last = len ? memrchr(head.data, separator[len - 1], head.len)
		                       : head.data + head.len - 1;

		if (!last)
			return false;
		head.len = (size_t)(last - head.data) + 1;
		if (str_take_suffix(&head, separator)) {
			*after = str_skip(*s, head.len + len);
			*s = head;
			return true;
		}
	}
	return false;
}

/* Takes blanks, then returns the text up to the next blank; empty at the end. */
static inline struct str
str_take_word(struct str *s)
{
	struct str rest = str_trim_left(*s);
	size_t len = 0;

	while (len < rest.len && !is_blank(rest.data[len]))
		len++;
	*s = str_skip(rest, len);
	return str_first(rest, len);
}

bool str_is_nocase(struct str s, const char *text);
/* True when `s` is not empty and holds only characters of `alphabet`. */
bool str_only(struct str s, const char *alphabet);

/* The index of `name` in `names`, or -1. */
int str_index(struct str name, const char *const *names, size_t count);
