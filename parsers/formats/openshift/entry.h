/* One line of openshift-install, in any of the ways that its logger writes it. */
#pragma once

#include "core/base/attributes.h"
#include "parsers/input/line.h"

enum entry_level {
	LEVEL_DEBUG,
	LEVEL_INFO,
	LEVEL_WARNING,
	LEVEL_ERROR,
	LEVEL_FATAL,
};

/* The slices are borrowed until the next line. */
struct install_entry {
	struct str message; /* unquoted and trimmed; a bare one runs on into its fields */
	struct str rest;    /* the message and its fields, as written */
	struct stamp stamp; /* the installer's own, or else a wrapper's */
	uint32_t line;
	enum entry_level level;
	bool indented;
	bool multiline; /* the message holds line feeds */
};

enum entry_result {
	ENTRY_READ,
	ENTRY_FOREIGN,
	ENTRY_BROKEN, /* it begins like a line of the log file */
};

/* What comes before "msg=", which is the same for all lines of one second and level. */
struct entry_head {
	char text[64];
	size_t len; /* 0 if there is none */
	struct stamp stamp;
	enum entry_level level;
};

/* Set head.len to 0 to start. */
struct entry_room {
	struct entry_head head; /* of the last line with a time */
	char text[8192]; /* a message that has escapes; longer ones, Ignition files, are cut */
};

enum entry_result entry_read(struct install_entry *entry, const struct line *line,
                             struct entry_room *room);
/* The value of a field; `name` is like " arn=". Empty if there is none. */
struct str entry_field(const struct install_entry *entry, const char *name);

/* True when the message starts with one of `prefixes`, an array. */
#define ENTRY_STARTS(entry, prefixes) entry_starts(entry, prefixes, COUNT_OF(prefixes))

static inline bool
entry_starts(const struct install_entry *entry, const char *const *prefixes, size_t count)
{
	struct str message = entry->message;

#pragma GCC unroll 16 /* so that this compares with constants */
	for (size_t i = 0; i < count; i++) {
		if (str_starts(message, prefixes[i]))
			return true;
	}
	return false;
}
