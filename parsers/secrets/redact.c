#include "parsers/secrets/redact.h"

#include <xxhash.h>

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/model/run.h"
#include "parsers/secrets/find.h"

#define MASK "[redacted]"

/* The end of text that may have been cut is never shown: half a secret could stand there. */
enum {
	UNSAFE_TAIL_BYTES = 256
};

/* Moves to the next word. An escape such as \n or %3D is no part of the word behind it. */
static struct place
next_word(struct place at)
{
	size_t skip = 0;

	while (skip < at.rest.len && !is_alnum(at.rest.data[skip])) {
		struct str tail = str_skip(at.rest, skip);

		if (str_starts(tail, "\\n") || str_starts(tail, "\\t"))
			skip += 2;
		else if (tail.len > 2 && tail.data[0] == '%' && is_digit(tail.data[1]))
			skip += 3;
		else
			skip++;
	}
	return place_after(at, skip);
}

static struct place
place_behind(struct place at, struct str part)
{
	return place_after(at, (size_t)(part.data + part.len - at.rest.data));
}

/* Adds the text from `*copied` up to `secret`, and passes over that. */
static void
copy_around(struct buffer *out, const char **copied, struct str secret)
{
	buffer_add(out, (struct str){*copied, (size_t)(secret.data - *copied)});
	*copied = secret.data + secret.len;
}

static struct str
find_secret(struct place at)
{
	static secret_finder *const finders[] = {find_token, find_url_password, find_random_text,
	                                         find_named_value, find_option_value};
	struct str secret = {0};

	for (size_t i = 0; i < COUNT_OF(finders) && secret.len == 0; i++)
		secret = finders[i](at);
	return secret;
}

const char *
redact_text(struct arena *arena, struct str text, size_t limit)
{
	bool cut = text.len >= TEXT_MAX_BYTES;
	struct place at = {.rest = str_trim(str_first(text, TEXT_MAX_BYTES))};
	size_t shown = at.rest.len - (cut ? MIN(at.rest.len, UNSAFE_TAIL_BYTES) : 0);
	const char *start = at.rest.data, *copied = start, *result;
	struct buffer out = {0};

	if (at.rest.len == 0)
		return "";
	for (at = next_word(at); at.before.len < shown; at = next_word(at)) {
		struct str secret = find_secret(at);

		if (secret.len > 0) {
			copy_around(&out, &copied, secret);
			buffer_puts(&out, MASK);
		}
		at = place_behind(at, secret.len > 0 ? secret : word_at(at.rest));
	}
	if (copied < start + shown)
		copy_around(&out, &copied, (struct str){start + shown, 0});
	if (cut)
		buffer_puts(&out, "...");
	result = text_clean(arena, buffer_str(&out), limit);
	buffer_free(&out);
	return result;
}

/* A key with blanks may be a command line. Its variables are not yet expanded, and stay. */
static struct str
find_in_command(struct place at)
{
	struct str secret = find_assigned_value(at);

	secret = secret.len > 0 ? secret : find_option_value(at);
	secret = secret.len > 0 ? secret : find_mixed_random_text(at);
	return str_starts(secret, "$") ? (struct str){0} : secret;
}

const char *
redact_key(struct arena *arena, const char *key)
{
	struct place at = {.rest = str_of(key)};
	const char *copied = key;
	bool has_blank = strchr(key, ' ');
	struct buffer out = {0};

	for (at = next_word(at); at.rest.len > 0; at = next_word(at)) {
		struct str token = find_token(at);
		struct str secret = token.len > 0 ? token : find_url_password(at);

		if (secret.len == 0 && has_blank)
			secret = find_in_command(at);
		if (secret.len > 0)
			copy_around(&out, &copied, secret);
		/* A password gets no digest, which would let a reader test guesses. */
		if (token.len > 0)
			buffer_printf(&out, "[redacted-%08x]",
			              (uint32_t)XXH3_64bits(token.data, token.len));
		else if (secret.len > 0)
			buffer_puts(&out, MASK);
		at = place_behind(at, secret.len > 0 ? secret : word_at(at.rest));
	}
	if (copied == key)
		return key;
	buffer_puts(&out, copied);
	key = arena_str(arena, buffer_str(&out));
	buffer_free(&out);
	return key;
}
