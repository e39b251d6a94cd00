/* The lines by which a script's log shows where its commands begin. */
#pragma once

#include "parsers/draft.h"
#include "parsers/input/line.h"

/* Each holds those after it, and ends the like ones before it. */
enum mark_rank {
	RANK_GROUP,   /* ::group::NAME */
	RANK_HEADING, /* ==> NAME */
	RANK_COMMAND, /* + COMMAND or $ COMMAND */
};

enum mark_kind {
	MARK_STEP,
	MARK_END, /* ::endgroup::, or something that the shell does itself */
	MARK_CD,  /* `key` is the folder, or NULL if that may differ between runs */
	MARK_LOOP,
	MARK_SOURCE,
	MARK_TRAP,   /* `key` is the handler's first word */
	MARK_EXCUSE, /* the `true` of "COMMAND || true" */
	MARK_EXIT,
};

struct mark {
	enum mark_rank rank;
	enum mark_kind kind;
	const char *key;
	const char *program;    /* of a command */
	const char *host;       /* as `program` in struct guest */
	const char *last_words; /* the last line before the next mark; or NULL */
	struct stamp stamp;
	struct stamp until; /* of that last line, or else `stamp` */
	uint64_t likeness;  /* the same in each execution of a script */
	uint32_t line;
	uint32_t last_line;
	uint32_t depth;        /* how many "+" it has */
	int64_t status;        /* of an exit; -1 if it names none */
	bool is_added;         /* an exit that `lapwing run` wrote, and the script did not */
	bool tidies_up;        /* it runs after a failure too */
	bool reads_pipe;       /* it is a slow program at the end of a pipeline */
	bool may_be_package;   /* "+ NAME 1.2.3", as package managers list them */
	bool leaves_line_open; /* what it prints may lack a line end */
	bool in_quotes;        /* a value that the shell shows goes on in the next line */
};

typedef VEC(struct mark) mark_list;

static inline bool
may_be_mark(const struct line *line)
{
	const char *text = line->indented.data;

	return line->indented.len > 2 && (text[0] == '+' || text[0] == '$' || text[0] == '=' ||
	                                  text[0] == ':' || text[0] == '#');
}

static inline bool
mark_runs(const struct mark *mark, const char *program)
{
	return str_is(str_of(mark->program), program);
}

/* For a line that follows `mark` while that is `in_quotes`. */
void mark_read_quoted(struct mark *mark, struct str text);
/* With no `arena`, it only tells whether the line is one. */
bool mark_read(struct arena *arena, const struct line *line, struct mark *mark);
