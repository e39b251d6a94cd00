/* Collects the fields of each record in a JSON or YAML document, by a table of where they lie. */
#pragma once

#include "core/base/vec.h"
#include "parsers/input/document.h"

enum {
	FIELDS_MOST = 40,
	FIELD_MAX_DEPTH = 4,
};

/* A field may have several places. Of those that a record fills, the last counts. */
struct field_place {
	int field;
	const char *path[FIELD_MAX_DEPTH]; /* the keys from the record down; "" is a list's item */
};

struct field_table {
	const struct field_place *places;
	size_t count;
	/*
	 * Whether the map that begins is a record. It replaces one that is open around it.
	 * With NULL, a record is any map that has one of the fields directly in it.
	 */
	bool (*is_record)(const struct node *map);
	bool any_spelling; /* "Event Time" is the key "event_time" too */
	size_t most_bytes; /* that are kept of a value; 0 for all */
};

/* Zero it to start. Its memory serves one record after another. */
struct fields {
	struct str of[FIELDS_MOST]; /* empty when absent; valid until the next record begins */
	uint32_t line;              /* where the record begins */
	size_t depth;               /* of its map */
	bool open;
	/* The table as a tree: the keys to look for at each depth below the record, or NULL. */
	struct field_key *keys[FIELD_MAX_DEPTH];
	VEC(char) room[FIELDS_MOST];
};

/* Takes each node of a document in turn. True at the end of a record. */
bool fields_read(struct arena *arena, struct fields *fields, const struct field_table *table,
                 const struct node *node);
/* For a line that is one JSON document. False if it is not. */
bool fields_read_line(struct arena *arena, struct fields *fields, const struct field_table *table,
                      const struct line *line);
/* Whether `text` is `name`, but for its capitals and with spaces for underscores. */
bool fields_is_spelling(struct str text, struct str name);
