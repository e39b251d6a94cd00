#include "parsers/formats/terraform/address.h"

#include "core/base/attributes.h"

static bool
is_name_start(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80);
}

/* A table, since a branch for each kind of character is often mispredicted. */
static inline bool
is_name_part(char c)
{
	/* A dot for each byte that is in no name. All those beyond ASCII may be. */
	static const char table[256] = "................................"
				       ".............-..0123456789......"
				       ".ABCDEFGHIJKLMNOPQRSTUVWXYZ...._"
				       ".abcdefghijklmnopqrstuvwxyz.....";

	return table[(unsigned char)c] != '.';
}

static inline bool
take_name(struct str *s, struct str *name)
{
	size_t len = 0;

	while (len < s->len && is_name_part(s->data[len]))
		len++;
	*name = str_first(*s, len);
	*s = str_skip(*s, len);
	return len > 0;
}

size_t
quoted_length(struct str s)
{
	struct str rest = s, piece;

	if (!str_take(&rest, "\""))
		return 0;
	while (str_take_until(&rest, "\"", &piece)) {
		while (str_take_suffix(&piece, "\\\\"))
			continue;
		if (!str_ends(piece, "\\"))
			return s.len - rest.len;
	}
	return 0;
}

/* Empty when there is none. */
static inline struct str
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

size_t
address_scan(struct str text, struct address *address)
{
	struct str rest = text, local, type, name;
	enum address_mode mode;

	if (text.len == 0 || !is_name_start(text.data[0]) || !take_modules(&rest))
		return 0;
	mode = take_mode(&rest);
	local = rest;
	if (!take_name(&rest, &type) || !str_take(&rest, ".") || !is_name_start(type.data[0]) ||
	    !take_name(&rest, &name) || is_reserved(type))
		return 0;
	address->mode = mode;
	address->local = str_first(local, local.len - rest.len);
	address->resource = str_first(text, text.len - rest.len);
	address->index = take_index(&rest);
	return text.len - rest.len;
}

static inline bool
ends_address(char c)
{
	return c == ':' || c == ' ';
}

static inline struct str
moved(struct str part, const char *from, const char *to)
{
	return (struct str){part.len ? to + (part.data - from) : NULL, part.len};
}

/* For an equal text in another place. */
static inline void
move_address(struct address *copy, const struct address *address, const char *to)
{
	const char *from = address->resource.data;

	*copy = (struct address){moved(address->resource, from, to),
	                         moved(address->local, from, to), moved(address->index, from, to),
	                         address->mode};
}

size_t
address_scan_next(struct str text, struct address_memo *memo, struct address *address)
{
	size_t len = memo->len;

	if (len > 0 && text.len >= len && text.data[0] == memo->text[0] &&
	    memcmp(text.data, memo->text, len - 1) == 0 && ends_address(text.data[len - 1])) {
		move_address(address, &memo->address, text.data);
		return len - 1;
	}
	len = address_scan(text, address);
	if (len > 0 && len < MIN(text.len, sizeof(memo->text)) && ends_address(text.data[len])) {
		memcpy(memo->text, text.data, len);
		memo->len = len + 1;
		move_address(&memo->address, address, memo->text);
	}
	return len;
}

bool
address_parse(struct str text, struct address *address)
{
	return address_take(&text, address) && text.len == 0;
}
