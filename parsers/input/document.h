/* Reads JSON and YAML as one kind of event, in constant memory. */
#pragma once

#include "parsers/input/lines.h"

enum {
	DOCUMENT_MAX_DEPTH = 64
};

enum node_kind {
	NODE_BEGIN_MAP,
	NODE_END_MAP,
	NODE_BEGIN_LIST,
	NODE_END_LIST,
	NODE_SCALAR,
};

/*
 * In {"items": [{"reason": "Pulled"}]} the scalar has depth 3 and the path {"items", "", "reason"};
 * the outer map begins and ends at depth 0. Everything is borrowed until the handler returns.
 */
struct node {
	enum node_kind kind;
	size_t depth;
	const struct str *path; /* `depth` keys; that of a list's item is empty */
	struct str key;         /* the last of them */
	struct str value;       /* of a scalar; empty for null */
	uint32_t line;
	struct walk *walk; /* for document_skip */
};

/* At the beginning of a map or list: pass over what is in it, so that its end comes next. */
void document_skip(const struct node *node);

struct node_handler {
	/* Returning false stops the reading, which is not an error. */
	bool (*node)(void *context, const struct node *node);
	void *context;
};

/* Where a document was broken or cut off. The nodes before it were delivered. */
struct document_damage {
	uint32_t line; /* 0 when nothing was wrong */
	char reason[160];
};

/*
 * These read every document in the input and pass over text around them, such as a shell prompt
 * or a web page. After damage, the next document (if any) begins at depth 0 again without the
 * missing end nodes. They fail only when the input cannot be read or nests too deeply.
 */
int document_read_json(struct lines *lines, struct node_handler handler,
                       struct document_damage *damage, struct err *err);
int document_read_yaml(struct lines *lines, struct node_handler handler,
                       struct document_damage *damage, struct err *err);

/* Reads a line that is one JSON document. False if it is not, or nests too deeply. */
bool document_read_json_line(const struct line *line, struct node_handler handler);
