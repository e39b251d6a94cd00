/* What a log format provides, and the table of all formats. */
#pragma once

#include "parsers/draft.h"
#include "parsers/input/document.h"
#include "parsers/watch_lines.h"

/* What one line says about the format. The highest sum wins, if it reaches BID_SURE. */
enum {
	BID_NONE = 0,
	BID_HINT = 1,                 /* other formats could write this line too */
	BID_LIKELY = 4,               /* three such lines settle it */
	BID_SURE = 10,                /* no other format writes this line */
	BID_DECISIVE = 30 * BID_SURE, /* nothing that follows can change that */
};

enum syntax {
	SYNTAX_LINES,
	SYNTAX_JSON,
	SYNTAX_YAML,
};

/*
 * One form of one tool's output. A parser sees lines or nodes and writes drafts: it opens no
 * files, reads no clock and prints nothing. `state` is `state_size` zeroed bytes. Keep
 * everything in parse->arena, and let it grow with steps, not with lines.
 */
struct form {
	const char *name; /* for `lapwing formats`, such as "table" */
	const char *summary;
	enum syntax syntax;
	size_t state_size;
	/*
	 * With `spans_files`: forms that give the same name here have the same type of state and
	 * the same `finish`, and their files are read into one state. NULL for a state of its own.
	 */
	const char *shared_state;
	bool complements; /* another form of its format may read the same log too */
	int (*bid)(const struct line *line);
	/* Optional. Called before each file, with parse->file set. */
	void (*begin_file)(struct parse *parse, void *state);
	/* With SYNTAX_LINES. */
	void (*line)(struct parse *parse, void *state, const struct line *line);
	/* With the other two. */
	void (*node)(struct parse *parse, void *state, const struct node *node);
	/* Optional. Called once, after the last file. */
	void (*finish)(struct parse *parse, void *state);
	/* For a form that is made at run time: its parse->context, and what stands in for `bid`. */
	const void *context;
	int (*bid_with_context)(const void *context, const struct line *line);
};

/* One tool. All its forms give the same keys. */
struct format {
	const char *name;     /* for --format, and stored with each run */
	uint32_t key_version; /* raise it when a released key rule changes */
	/* One deployment can be spread over several files, which one state then reads in turn.
	 * Where a directory fills several states, that of the earliest form is used. */
	bool spans_files;
	const struct form *const *forms; /* ends with NULL */
	/* Its logs hold the output of other formats, so one sure bid beats any sum of theirs. */
	bool hosts;
	/* Other tools print its output on their way, so a few sure bids of theirs beat it.
	 * A host that yields can be a guest too. */
	bool yields;
	/* It wins only what no other format is sure of. */
	bool last_resort;
};

static inline int
form_bid(const struct form *form, const struct line *line)
{
	return form->bid ? form->bid(line) : form->bid_with_context(form->context, line);
}

/* Ends with NULL. */
extern const struct format *const formats[];

/* Reads every text log that is no other host's, as any of them may turn out to hold several tools.
 */
extern const struct format script_format;
/* Takes in the logs beside it, and with no file of its own makes a run of them. */
extern const struct format pipeline_format;
/* The OpenShift installer embeds it. */
extern const struct format terraform_format;

/* Reads the lines that begin with WATCH_MARK. */
extern const struct tool_form watch_reader;

/*
 * Whether agents of naming 0 had a format of this name. Users' rules may bear the name of any
 * other, and its steps name time that those agents left without a name.
 */
bool format_is_original(const char *name);
/* Fails with the list of known names. */
int format_find(const char *name, const struct format **format, struct err *err);
