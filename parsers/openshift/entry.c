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

/* The first `plain` bytes of `s` hold no escape. */
OUT_OF_LINE static bool
unescape(struct entry *entry, struct str s, size_t plain, struct entry_room *room)
{
	const size_t size = sizeof(room->text);
	size_t len = MIN(plain, size);

	memcpy(room->text, s.data, len);
	for (size_t i = len; i < s.len && len < size; i++) {
		char c = s.data[i];

		if (c == '"') {
			entry->message = (struct str){room->text, len};
			return true;
		}
		if (c == '\\' && ++i < s.len) {
			c = s.data[i];
			entry->multiline |= c == 'n';
			if (c == 'n' || c == 't' || c == 'r')
				c = c == 'n' ? '\n' : ' ';
			else if (c != '"' && c != '\\' && len + 1 < size)
				room->text[len++] = '\\';
		}
		room->text[len++] = c;
	}
	entry->message = (struct str){room->text, len};
	return len == size;
}

/* `s` follows the opening quote. False if the closing one is missing. */
static inline bool
unquote(struct entry *entry, struct str s, struct entry_room *room)
{
	struct str rest = s, quoted, plain;

	if (!str_take_until(&rest, "\"", &quoted))
		return false;
	entry->message = quoted;
	return !str_take_until(&quoted, "\\", &plain) || unescape(entry, s, plain.len, room);
}

/* Takes the time and the level. */
static inline bool
take_head(struct str *s, struct entry *entry, struct entry_room *room)
{
	if (str_take(s, "time=\"")) {
		if (!stamp_take_next(s, &room->memo, &entry->stamp) || !str_take(s, "\" "))
			return false;
		*s = str_trim_left(*s);
	}
	if (!str_take(s, "level=") || !take_level(s, false, &entry->level))
		return false;
	*s = str_trim_left(*s);
	return true;
}

static inline bool
read_fields(struct entry *entry, struct str s, const struct line *line, struct entry_room *room)
{
	if (!take_head(&s, entry, room))
		return false;
	/* Cut off before its message, it may be the first line of a much later command. */
	if (!str_take(&s, "msg=") || s.len == 0)
		return !line->unterminated;
	entry->message = s;
	entry->rest = s;
	return !str_take(&s, "\"") || unquote(entry, s, room) || line->cut;
}

enum entry_result
entry_read(struct entry *entry, const struct line *line, struct entry_room *room)
{
	struct str s = line->text;

	*entry = (struct entry){.stamp = line->stamp, .line = line->number};
	if (str_starts(s, "time=\"") || str_starts(s, "level=")) {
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
