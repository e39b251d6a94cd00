/*
 * Takes a line apart. The log file has the first shape, a pipe the second, a terminal the third:
 *     time="2025-04-01T16:37:12Z" level=info msg="Creating infrastructure resources..."
 *     level=info msg=Creating infrastructure resources...
 *     INFO Creating infrastructure resources...
 */
#include "parsers/openshift/entry.h"

static const struct {
	const char *field;
	const char *console;
	enum level level;
} levels[] = {
	{"debug", "DEBUG", LEVEL_DEBUG},       {"info", "INFO", LEVEL_INFO},
	{"warning", "WARNING", LEVEL_WARNING}, {"error", "ERROR", LEVEL_ERROR},
	{"fatal", "FATAL", LEVEL_FATAL},       {"trace", "TRACE", LEVEL_DEBUG},
};

static inline bool
take_level(struct str *s, bool console, enum level *level)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < COUNT_OF(levels); i++) {
		const char *name = console ? levels[i].console : levels[i].field;

		if (str_take(s, name)) {
			*level = levels[i].level;
			return s->len == 0 || str_take(s, " ");
		}
	}
	return false;
}

/* `s` follows the opening quote. False if the closing one is missing. */
static inline bool
unquote(struct str s, struct entry_room *room, struct str *text)
{
	const char *quote = s.len ? memchr(s.data, '"', s.len) : NULL;
	const char *escape;
	size_t len;

	if (!quote)
		return false;
	*text = str_first(s, (size_t)(quote - s.data));
	escape = str_find(*text, "\\");
	if (!escape)
		return true;
	len = MIN((size_t)(escape - s.data), sizeof(room->text));
	memcpy(room->text, s.data, len);
	for (size_t i = len; i < s.len && len < sizeof(room->text); i++) {
		char c = s.data[i];

		if (c == '"') {
			*text = (struct str){room->text, len};
			return true;
		}
		if (c == '\\' && ++i < s.len) {
			c = s.data[i];
			if (c == 'n' || c == 't' || c == 'r')
				c = c == 'n' ? '\n' : ' ';
			else if (c != '"' && c != '\\' && len + 1 < sizeof(room->text))
				room->text[len++] = '\\';
		}
		room->text[len++] = c;
	}
	*text = (struct str){room->text, len};
	return len == sizeof(room->text);
}

static inline bool
read_fields(struct entry *entry, struct str s, const struct line *line, struct entry_room *room)
{
	if (!str_take(&s, "level=") || !take_level(&s, false, &entry->level))
		return false;
	s = str_trim_left(s);
	/* Cut off before its message, it may be the first line of a much later command. */
	if (!str_take(&s, "msg=") || s.len == 0)
		return !line->unterminated;
	entry->rest = entry->message = s;
	return !str_take(&s, "\"") || unquote(s, room, &entry->message) || line->cut;
}

enum entry_result
entry_read(struct entry *entry, const struct line *line, struct entry_room *room)
{
	struct str s = line->text;

	*entry = (struct entry){.stamp = line->stamp, .line = line->number};
	if (str_take(&s, "time=\"")) {
		if (!stamp_take(&s, &entry->stamp) || !str_take(&s, "\" ") ||
		    !read_fields(entry, str_trim_left(s), line, room))
			return ENTRY_BROKEN;
	} else if (str_starts(s, "level=")) {
		if (!read_fields(entry, s, line, room))
			return ENTRY_BROKEN;
	} else if (take_level(&s, true, &entry->level)) {
		entry->rest = entry->message = s;
	} else {
		return ENTRY_FOREIGN;
	}
	entry->indented = str_starts(entry->message, " ");
	entry->message = str_trim(entry->message);
	return ENTRY_READ;
}

struct str
entry_field(const struct entry *entry, const char *name)
{
	struct str s = entry->rest, value = {0};

	if (!str_take_until(&s, name, &value))
		return (struct str){0};
	if (str_take(&s, "\"") && str_take_until(&s, "\"", &value))
		return value;
	return str_take_word(&s);
}
