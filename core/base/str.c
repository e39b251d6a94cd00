#include "core/base/str.h"

#include <strings.h>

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
