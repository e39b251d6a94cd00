/* Finds the tools that wrote a stretch of a job's output, and has their parsers read it. */
#pragma once

#include "parsers/format.h"

struct guest {
	const struct format *format;
	const struct form *form;
	struct parse parse;
	void *state; /* NULL for a JSON or YAML document, which is not read */
};

typedef VEC(struct guest *) guest_list;

struct guests;

struct guests *guests_open(struct parse *host) NEVER_NULL;
void guests_feed(struct guests *guests, const struct line *line);
/* Ends the stretch, and returns the parsers that read it, finished. */
guest_list guests_finish(struct guests *guests);
