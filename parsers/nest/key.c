#include "parsers/nest/key.h"

#include <ctype.h>

enum {
	KEY_BYTES = 120,
	SHORTEST_HASH = 7,
	SHORTEST_SERIAL = 5,
	UUID_BYTES = 36,
};

static size_t
count_of(struct str s, const char *alphabet)
{
	size_t len = 0;

	while (len < s.len && s.data[len] && strchr(alphabet, s.data[len]))
		len++;
	return len;
}

static size_t
word_length(struct str s)
{
	size_t len = 0;

	while (len < s.len && isalnum((unsigned char)s.data[len]))
		len++;
	return len;
}

/* The length of a UUID, hash or serial number at the start of `s`, or 0. */
static size_t
random_length(struct str s)
{
	struct str word = str_first(s, word_length(s));

	if (word.len == 8 && count_of(str_first(s, UUID_BYTES), DIGITS "abcdef-") == UUID_BYTES)
		return UUID_BYTES;
	if (word.len >= SHORTEST_HASH && str_only(word, DIGITS "abcdef"))
		return word.len;
	return word.len >= SHORTEST_SERIAL && str_only(word, DIGITS) ? word.len : 0;
}

/* The same for a number or version. A lone digit, as in "eu-west-1", is one only as a value. */
static size_t
number_length(struct str s, char before)
{
	size_t mark = str_starts(s, "v"), len = count_of(str_skip(s, mark), DIGITS ".");

	while (len > 0 && s.data[mark + len - 1] == '.')
		len--;
	if (len == 0 || !is_digit(s.data[mark]) || word_length(str_skip(s, mark + len)) > 0)
		return 0;
	return len > 1 || before == ':' || before == '=' ? mark + len : 0;
}

static struct str
steady(struct arena *arena, struct str text, bool numbers)
{
	char key[KEY_BYTES] = {0};
	size_t len = 0;
	char before = ' ';

	text = str_trim(text);
	while (text.len > 0 && len < sizeof(key)) {
		size_t varying = random_length(text), taken;
		struct str piece;

		if (numbers && varying == 0)
			varying = number_length(text, before);
		taken = varying ? varying : MAX(word_length(text), 1);
		piece = varying ? str_of("*") : str_first(text, MIN(taken, sizeof(key) - len));
		memcpy(key + len, piece.data, piece.len);
		len += piece.len;
		before = key[len - 1];
		text = str_skip(text, taken);
	}
	/* Not in the middle of a character. */
	while (text.len > 0 && len > 0 && (key[len - 1] & 0x80))
		len--;
	return str_trim((struct str){arena_str(arena, (struct str){key, len}), len});
}

struct str
key_of_name(struct arena *arena, struct str name)
{
	return steady(arena, name, false);
}

struct str
key_of_command(struct arena *arena, struct str command)
{
	return steady(arena, command, true);
}
