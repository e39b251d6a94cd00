/*
 * Takes a line apart. The log file has the first shape, a pipe the second, a terminal the third:
 *     time="2025-04-01T16:37:12Z" level=info msg="Creating infrastructure resources..."
 *     level=info msg=Creating infrastructure resources...
 *     INFO Creating infrastructure resources...
 */
#include "parsers/formats/openshift/entry.h"

static const struct {
	const char *field;
	const char *console;
	enum entry_level level;
} levels[] = {
	{"debug", "DEBUG", LEVEL_DEBUG},       {"info", "INFO", LEVEL_INFO},
	{"warning", "WARNING", LEVEL_WARNING}, {"error", "ERROR", LEVEL_ERROR},
	{"fatal", "FATAL", LEVEL_FATAL},       {"trace", "TRACE", LEVEL_DEBUG},
};

static inline bool
take_level(struct str *s, bool console, enum entry_level *level)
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
unescape(struct install_entry *entry, struct str s, size_t plain, struct entry_room *room)
{
	const size_t size = sizeof(room->text);
	size_t len = MIN(plain, size);

	memmove(room->text, s.data, len); /* GCC would make a bounded memcpy a slow `rep movs` */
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
unquote(struct install_entry *entry, struct str s, struct entry_room *room, struct str *message)
{
	struct str rest = s, plain;
	bool closed;

	if (!str_take_until(&rest, "\"", message))
		return false;
	rest = *message;
	if (!str_take_until(&rest, "\\", &plain))
		return true;
	closed = unescape(entry, s, plain.len, room);
	*message = entry->message;
	return closed;
}

/* The length of the time and the level; 0 if they are broken. */
OUT_OF_LINE static size_t
read_head(struct install_entry *entry, struct str text, struct entry_head *head)
{
	struct str s = text;
	bool timed = str_take(&s, "time=\"");

	if (timed && (!stamp_take(&s, &entry->stamp) || !str_take(&s, "\" ")))
		return 0;
	s = str_trim_left(s);
	if (!str_take(&s, "level=") || !take_level(&s, false, &entry->level))
		return 0;
	text.len -= s.len;
	if (timed && s.len > 0 && text.len <= sizeof(head->text)) {
		memcpy(head->text, text.data, text.len);
		head->len = text.len;
		head->stamp = entry->stamp;
		head->level = entry->level;
	}
	return text.len;
}

static inline bool
take_head(struct str *s, struct install_entry *entry, struct entry_head *head)
{
	size_t len = head->len;

	if (len > 0 && s->len >= len && memcmp(s->data, head->text, len) == 0) {
		entry->stamp = head->stamp;
		entry->level = head->level;
	} else {
		len = read_head(entry, *s, head);
	}
	*s = str_trim_left(str_skip(*s, len));
	return len > 0;
}

/* `*message` is set to as much as could be read. */
static inline bool
read_fields(struct install_entry *entry, const struct line *line, struct entry_room *room,
            struct str *message)
{
	struct str s = line->text;

	if (!take_head(&s, entry, &room->head))
		return false;
	/* Cut off before its message, it may be the first line of a much later command. */
	if (!str_take(&s, "msg=") || s.len == 0)
		return !line->unterminated;
	entry->rest = *message = s;
	return !str_take(&s, "\"") || unquote(entry, s, room, message) || line->cut;
}

enum entry_result
entry_read(struct install_entry *entry, const struct line *line, struct entry_room *room)
{
	struct str s = line->text, message = {0};

	*entry = (struct install_entry){.stamp = line->stamp, .line = line->number};
	if (str_starts(s, "time=\"") || str_starts(s, "level=")) {
		if (!read_fields(entry, line, room, &message))
			return ENTRY_BROKEN;
	} else if (take_level(&s, true, &entry->level)) {
		entry->rest = message = s;
	} else {
		return ENTRY_FOREIGN;
	}
	entry->indented = str_starts(message, " ");
	entry->message = str_trim(message);
	return ENTRY_READ;
}

struct str
entry_field(const struct install_entry *entry, const char *name)
{
	struct str s = entry->rest, value = {0};

	if (!str_take_until(&s, name, &value))
		return (struct str){0};
	if (str_take(&s, "\"") && str_take_until(&s, "\"", &value))
		return value;
	return str_take_word(&s);
}
