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

/* For "%.*s". */
#define STR_ARG(s) (int)(s).len, ((s).data ? (s).data : "")

/* These are inline so that the length of a literal is known at compile time. */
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

	return s.len >= len && (len == 0 || memcmp(s.data, prefix, len) == 0);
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
	*s = str_skip(*s, strlen(prefix));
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

/* Takes 1 to 18 digits. */
bool str_take_number(struct str *s, int64_t *number);
/* Takes the text before the first `separator`, and the separator. */
bool str_take_until(struct str *s, const char *separator, struct str *before);
/* Takes the text after the last `separator`, and the separator, off the end. */
bool str_take_last(struct str *s, const char *separator, struct str *after);
/* Takes blanks, then returns the text up to the next blank; empty at the end. */
struct str str_take_word(struct str *s);

bool str_has(struct str s, const char *needle);
bool str_is_nocase(struct str s, const char *text);
/* True when `s` is not empty and holds only characters of `alphabet`. */
bool str_only(struct str s, const char *alphabet);
struct str str_trim_left(struct str s);
struct str str_trim_right(struct str s);
struct str str_trim(struct str s);

/* The index of `name` in `names`, or -1. */
int str_index(struct str name, const char *const *names, size_t count);
