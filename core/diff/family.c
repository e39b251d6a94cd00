#include "core/diff/family.h"

#include <ctype.h>

/* Past the mark of an instance that begins at `at`, if one does. */
static const char *
skip_mark(const char *at)
{
	const char *sign = at + (at[0] == ' ' && at[1] == '#'), *end;

	if (*at == '[') {
		end = strchr(at, ']');
		return end ? end + 1 : at;
	}
	if (!*sign || !strchr("./-#", *sign) || !is_digit(sign[1]))
		return at;
	end = sign + 1 + strspn(sign + 1, "0123456789");
	return isalpha((unsigned char)*end) || *end == '_' ? at : end;
}

static const char *
skip_instance(const char *at)
{
	while (skip_mark(at) != at)
		at = skip_mark(at);
	return at;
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

const char *
family_pattern(struct arena *arena, const char *key)
{
	char *pattern = ARENA_ARRAY(arena, char, strlen(key) * 2 + 1), *end = pattern;
	bool owned = false;

	while (*key && !(owned && *key == ':')) {
		const char *next = skip_mark(key);

		owned |= *key == '/';
		if (next == key)
			*end++ = *next++;
		else if (*key == '[')
			end = stpcpy(end, "[*]");
		else if (*key != '#' && *key != ' ')
			end = stpcpy(end, (char[]){*key, '*', '\0'});
		key = next;
	}
	stpcpy(end, *key ? ":*" : "");
	return pattern;
}
