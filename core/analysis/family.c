#include "core/analysis/family.h"

#include <ctype.h>

/* Past any marks of an instance that begin at `at`. */
static const char *
skip_instance(const char *at)
{
	for (;;) {
		const char *end = at;

		if (*at == '[') {
			end = strchr(at, ']');
			if (!end)
				return at;
			end++;
		} else if (*at && strchr("./-#", *at) && is_digit(at[1])) {
			end = at + 1 + strspn(at + 1, "0123456789");
			if (isalpha((unsigned char)*end) || *end == '_')
				return at;
		} else if (*at == ' ' && at[1] == '#' && is_digit(at[2])) {
			end++;
		} else {
			return at;
		}
		at = end;
	}
}

const char *
family_of(struct arena *arena, const char *key)
{
	char *family = ARENA_ARRAY(arena, char, strlen(key) + 1), *end = family;

	for (key = skip_instance(key); *key; key = skip_instance(key + 1))
		*end++ = *key;
	return family;
}

bool
same_family(const char *key, const char *other)
{
	for (;; key++, other++) {
		key = skip_instance(key);
		other = skip_instance(other);
		if (*key != *other || !*key)
			return *key == *other;
	}
}
