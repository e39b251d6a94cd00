/* What the JSON and YAML readers share: the path to the current node, and its delivery. */
#pragma once

#include "parsers/input/document.h"

struct walk {
	struct node_handler handler;
	uint32_t line;
	size_t depth;
	size_t skipped_depth; /* no node this deep is delivered */
	bool stopped;         /* by the handler, or by the limit */
	bool too_deep;
	struct buffer keys; /* those of `path`, end to end */
	struct str path[DOCUMENT_MAX_DEPTH];
	bool in_map[DOCUMENT_MAX_DEPTH];
};

void walk_open(struct walk *walk, struct node_handler handler);
/* Leaves the current document, wherever in it the walk is. */
void walk_restart(struct walk *walk);
/* Fails if the walk met the limit on nesting. */
int walk_close(struct walk *walk, struct err *err);

/* Names the next value of the innermost map. */
void walk_key(struct walk *walk, struct str key);
/* These return false once the walk has stopped. */
bool walk_begin(struct walk *walk, enum node_kind kind);
bool walk_end(struct walk *walk);
bool walk_scalar(struct walk *walk, struct str value);

static inline bool
walk_is_skipping(const struct walk *walk)
{
	return walk->depth >= walk->skipped_depth;
}

static inline bool
walk_in_map(const struct walk *walk)
{
	return walk->depth > 0 && walk->in_map[walk->depth - 1];
}

/*
 * Takes a whole line off what lines_peek gave, if it is indented and has no blank at its end.
 * That is nearly every line of a document that no wrapper has touched. `text` is not empty.
 */
static inline bool
take_indented_line(struct str *bytes, struct str *text)
{
	struct str rest = *bytes;
	size_t indent = 0;

	if (!str_starts(rest, " ") || !str_take_until(&rest, "\n", text) || str_ends(*text, " "))
		return false;
	while (indent + 4 < text->len && memcmp(text->data + indent, "    ", 4) == 0)
		indent += 4;
	while (text->data[indent] == ' ')
		indent++;
	*text = (struct str){text->data + indent, text->len - indent};
	*bytes = rest;
	return true;
}

/* Keeps the first damage only. */
void document_note_damage(struct document_damage *damage, uint32_t line, struct str reason);
/* True when `text` holds printable ASCII only, which both libraries accept anywhere. */
bool document_is_plain(struct str text);
