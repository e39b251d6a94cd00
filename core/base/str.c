#include "core/base/str.h"

#include <strings.h>

/* Below this, memmem spends longer on preparing its table than on the search. */
enum {
	SHORT_TEXT_BYTES = 256
};

const char *
str_search(struct str s, struct str needle)
{
	if (s.len > SHORT_TEXT_BYTES)
		return memmem(s.data, s.len, needle.data, needle.len);
	while (s.len >= needle.len) {
		const char *at = memchr(s.data, needle.data[0], s.len - needle.len + 1);

		if (!at || memcmp(at, needle.data, needle.len) == 0)
			return at;
		s = str_skip(s, (size_t)(at - s.data) + 1);
	}
	return NULL;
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

int
str_index(struct str name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (names[i] && str_is(name, names[i]))
			return (int)i;
	}
	return -1;
}
