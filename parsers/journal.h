/* Keeps the programs of a system log apart: each has its own state of the form that reads it. */
#pragma once

#include "parsers/format.h"

enum {
	JOURNAL_RECENT_PIDS = 8
};

struct journal_program {
	void *state;
	VEC(struct draft *) drafts;
	int64_t pids[JOURNAL_RECENT_PIDS]; /* that wrote the form's lines, latest first */
};

/* Fill in the first three and zero the rest. */
struct journal {
	struct parse *parse;
	const struct form *form;
	void *state; /* for the lines before any that names a program */
	struct map by_name;
	VEC(struct journal_program *) programs;
	struct journal_program *current;
};

/* A line that names no program continues the one before it. */
void journal_feed(struct journal *journal, const struct line *line);
/* Finishes the programs' states, but not `journal->state`. */
void journal_finish(struct journal *journal);
