/* The rules that recognise a secret. Each is asked at the start of every word. */
#pragma once

#include "core/base/attributes.h"
#include "core/base/str.h"

/* One text, split where a word begins. */
struct place {
	struct str before;
	struct str rest;
};

/* The secret that the word at this place begins or announces, as a part of `rest`; or nothing. */
typedef struct str secret_finder(struct place at);

/* Unmistakable: a vendor's token, a JWT, a private key, a kubeadmin password. */
secret_finder find_token;
/* Unmistakable: scheme://user:PASSWORD@host. */
secret_finder find_url_password;
/* A long string that is neither words nor called an id or a digest. */
secret_finder find_random_text;
/* What follows a name such as password, token or Authorization. */
secret_finder find_named_value;
/* For command lines, which must stay the same from run to run where they hold no secret. */
secret_finder find_mixed_random_text;
secret_finder find_assigned_value;
/* A password that one program or another takes by a short option, or by its place. */
secret_finder find_option_value;

/* The quoted string or the word that `text` begins with, unless it only stands for a value. */
struct str value_at(struct str text);

/* Whether the name that ends `text` ends in `term`, which is lower case: db_pass, apiKey, X-Auth.
 */
bool ends_in_term(struct str text, const char *term);
/* Whether it is mostly pronounceable pieces, as in AccessDeniedException. */
bool reads_as_words(struct str text);

static inline bool
is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

static inline bool
is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static inline bool
is_alnum(char c)
{
	return is_lower(c) || is_upper(c) || is_digit(c);
}

static inline bool
is_one_of(char c, const char *set)
{
	while (*set && *set != c)
		set++;
	return *set != '\0';
}

/* The letters, digits and characters of `extra` that `text` begins with. */
static inline struct str
run_at(struct str text, const char *extra)
{
	size_t len = 0;

	while (len < text.len && (is_alnum(text.data[len]) || is_one_of(text.data[len], extra)))
		len++;
	return str_first(text, len);
}

static inline struct str
word_at(struct str text)
{
	return run_at(text, "");
}

/* The text up to the first white space or character of `stops`. */
static inline struct str
text_until(struct str text, const char *stops)
{
	size_t len = 0;

	while (len < text.len && (unsigned char)text.data[len] > ' ' &&
	       !is_one_of(text.data[len], stops))
		len++;
	return str_first(text, len);
}

static inline struct str
without_trailing(struct str text, const char *set)
{
	while (text.len > 0 && is_one_of(text.data[text.len - 1], set))
		text.len--;
	return text;
}

static inline struct place
place_after(struct place at, size_t count)
{
	const char *start = at.before.len ? at.before.data : at.rest.data;

	return (struct place){{start, at.before.len + count}, str_skip(at.rest, count)};
}
