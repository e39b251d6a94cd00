/* One tool's parser, at work on lines that another log holds. */
#pragma once

#include "parsers/format.h"

enum {
	GUEST_RECENT_PIDS = 8
};

struct guest {
	struct tool_form tool;
	struct parse parse;
	void *state;
	const char *program;             /* the one that it reads in a system log; or NULL */
	int64_t pids[GUEST_RECENT_PIDS]; /* that wrote the form's lines, latest first */
	VEC(char) document;              /* JSON or YAML, which is read when it is whole */
	uint32_t lines_before_document;
};

typedef VEC(struct guest *) guest_list;

struct guest *guest_open(struct parse *host, struct tool_form tool) NEVER_NULL;
void guest_feed_slowly(struct guest *guest, const struct line *line);
void guest_finish(struct guest *guest);

static inline bool
guest_reads_documents(const struct guest *guest)
{
	return guest->tool.form->syntax != SYNTAX_LINES;
}

/* A guest's error is its own, unless it is past a limit: that fails the host. */
static inline void
guest_feed(struct guest *guest, const struct line *line)
{
	if (guest->program || guest->parse.error.kind != ERR_NONE || guest_reads_documents(guest)) {
		guest_feed_slowly(guest, line);
		return;
	}
	guest->parse.line = line->number;
	guest->tool.form->line(&guest->parse, guest->state, line);
}
