#include "parsers/terraform/address.h"

static bool
is_name_start(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80);
}

static bool
take_name(struct str *s, struct str *name)
{
	size_t len = 0;

	while (len < s->len &&
	       (is_name_start(s->data[len]) || is_digit(s->data[len]) || s->data[len] == '-'))
		len++;
	*name = str_first(*s, len);
	*s = str_skip(*s, len);
	return len > 0;
}

bool
quoted_take(struct str *s, struct str *inside)
{
	if (!str_starts(*s, "\""))
		return false;
	for (size_t i = 1; i < s->len; i += s->data[i] == '\\' ? 2 : 1) {
		if (s->data[i] == '"') {
			*inside = str_skip(str_first(*s, i), 1);
			*s = str_skip(*s, i + 1);
			return true;
		}
	}
	return false;
}

/* Empty when there is none. */
static struct str
take_index(struct str *s)
{
	struct str rest = *s, index, inside;
	bool bracketed = str_take(&rest, "[");
	int64_t number;

	if (!bracketed && !str_take(&rest, "."))
		return (struct str){0};
	index = rest;
	if (!str_take_number(&rest, &number) && !(bracketed && quoted_take(&rest, &inside)))
		return (struct str){0};
	index.len -= rest.len;
	if (bracketed && !str_take(&rest, "]"))
		return (struct str){0};
	*s = rest;
	return index;
}

static bool
take_modules(struct str *s)
{
	struct str name;

	while (str_take(s, "module.")) {
		if (!take_name(s, &name))
			return false;
		if (str_starts(*s, "["))
			take_index(s);
		if (!str_take(s, "."))
			return false;
	}
	return true;
}

static enum address_mode
take_mode(struct str *s)
{
	if (str_take(s, "data."))
		return MODE_DATA;
	if (str_take(s, "ephemeral."))
		return MODE_EPHEMERAL;
	return str_take(s, "action.") ? MODE_ACTION : MODE_MANAGED;
}

static bool
is_reserved(struct str word)
{
	return str_is(word, "var") || str_is(word, "local") || str_is(word, "output") ||
	       str_is(word, "provider") || str_is(word, "provisioner") || str_is(word, "meta") ||
	       str_is(word, "check");
}

bool
address_take(struct str *s, struct address *address)
{
	struct str rest = *s, type, name;
	struct address found;

	if (!take_modules(&rest))
		return false;
	found.mode = take_mode(&rest);
	found.local = rest;
	if (!take_name(&rest, &type) || !str_take(&rest, ".") || !is_name_start(type.data[0]) ||
	    !take_name(&rest, &name) || is_reserved(type))
		return false;
	found.local.len -= rest.len;
	found.resource = str_first(*s, s->len - rest.len);
	found.index = take_index(&rest);
	*address = found;
	*s = rest;
	return true;
}

bool
address_parse(struct str text, struct address *address)
{
	return address_take(&text, address) && text.len == 0;
}
