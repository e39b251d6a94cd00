/* Keeps the path to the current node of a document, and hands nodes to the handler. */
#include <stdio.h>

#include "parsers/input/document_walk.h"

/* The arrays are filled as the walk descends, since zeroing them would cost more than a line. */
void
walk_open(struct walk *walk, struct node_handler handler)
{
	walk->handler = handler;
	walk->line = 0;
	walk_restart(walk);
	walk->stopped = false;
	walk->too_deep = false;
	walk->keys = (struct buffer){0};
	buffer_extend(&walk->keys, 200);
}

void
walk_restart(struct walk *walk)
{
	walk->depth = 0;
	walk->skipped_depth = SIZE_MAX;
}

int
walk_close(struct walk *walk, struct err *err)
{
	buffer_free(&walk->keys);
	if (walk->too_deep)
		return err_set(err, ERR_LIMIT,
		               "line %u nests more than %d levels deep; check that it is a log",
		               walk->line, DOCUMENT_MAX_DEPTH);
	return 0;
}

static void
grow_keys(struct walk *walk, size_t len)
{
	size_t offset = 0;

	buffer_extend(&walk->keys, len);
	for (size_t i = 0; i < walk->depth; i++) {
		walk->path[i].data = walk->keys.data + offset;
		offset += walk->path[i].len;
	}
}

void
walk_key(struct walk *walk, struct str key)
{
	struct str *last = &walk->path[walk->depth - 1];
	size_t offset;

	if (walk_is_skipping(walk))
		return;
	offset = (size_t)(last->data - walk->keys.data);
	if (offset + key.len > walk->keys.len)
		grow_keys(walk, key.len);
	if (key.len > 0)
		memcpy(walk->keys.data + offset, key.data, key.len);
	last->len = key.len;
}

static inline bool
deliver(struct walk *walk, enum node_kind kind, struct str value)
{
	struct node node = {
		.kind = kind,
		.depth = walk->depth,
		.path = walk->path,
		.key = walk->depth > 0 ? walk->path[walk->depth - 1] : str_of(""),
		.value = value,
		.line = walk->line,
		.walk = walk,
	};

	walk->stopped = !walk->handler.node(walk->handler.context, &node);
	return !walk->stopped;
}

void
document_skip(const struct node *node)
{
	node->walk->skipped_depth = node->depth + 1;
}

/* Where the keys of the next level go. */
static const char *
end_of_keys(const struct walk *walk)
{
	if (walk->depth == 0)
		return walk->keys.data;
	return walk->path[walk->depth - 1].data + walk->path[walk->depth - 1].len;
}

bool
walk_begin(struct walk *walk, enum node_kind kind)
{
	if (walk->depth == DOCUMENT_MAX_DEPTH) {
		walk->stopped = walk->too_deep = true;
		return false;
	}
	if (!walk_is_skipping(walk)) {
		if (!deliver(walk, kind, str_of("")))
			return false;
		walk->path[walk->depth] = (struct str){end_of_keys(walk), 0};
	}
	walk->in_map[walk->depth++] = kind == NODE_BEGIN_MAP;
	return true;
}

bool
walk_end(struct walk *walk)
{
	walk->depth--;
	if (walk_is_skipping(walk))
		return true;
	walk->skipped_depth = SIZE_MAX;
	return deliver(walk, walk->in_map[walk->depth] ? NODE_END_MAP : NODE_END_LIST, str_of(""));
}

/* A scalar outside any map or list is text around the documents. */
bool
walk_scalar(struct walk *walk, struct str value)
{
	return walk->depth == 0 || walk_is_skipping(walk) || deliver(walk, NODE_SCALAR, value);
}

void
document_note_damage(struct document_damage *damage, uint32_t line, struct str reason)
{
	if (damage->line)
		return;
	damage->line = line;
	snprintf(damage->reason, sizeof(damage->reason), "%.*s", STR_ARG(reason));
}

/* Sets the top bit of some byte if any of the eight is below a space or above a tilde. */
static uint64_t
odd_bytes(const char *bytes)
{
	const uint64_t each = UINT64_MAX / 0xff;
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return ((word - each * ' ') | (word + each) | word) & each * 0x80;
}

bool
document_is_plain(struct str text)
{
	const size_t word = sizeof(uint64_t);
	uint64_t odd = 0;

	if (text.len < word) {
		for (size_t i = 0; i < text.len; i++)
			odd |= text.data[i] < ' ' || text.data[i] > '~';
		return odd == 0;
	}
	for (size_t at = 0; at + word < text.len; at += word)
		odd |= odd_bytes(text.data + at);
	return (odd | odd_bytes(text.data + text.len - word)) == 0;
}
