/*
 * What a parser writes: drafts of runs, made of spans on the log's own clock.
 *
 * A parser fills in what the log says, in any order, and leaves the rest unknown. When the input
 * ends, each draft becomes a struct run by rules that are the same for all formats:
 * - A jump of the clock is taken out, if printed durations show it; see jumps.c.
 * - A duration is `end - start` if the clock is finer than `printed` and agrees with it to within
 *   its rounding, or if nothing was printed; otherwise it is `printed`.
 * - A missing start is the end less the duration. With no clock there are no starts.
 * - An unfinished span has lasted, at least, until its `end` or else the end of the run.
 * - A group with no times of its own takes the extent and the worst outcome of its children.
 * - Equal keys get "#2", "#3" in the order of their starts. Text is cleaned and cut to size.
 * - Without a `start` or `end` of its own, the run takes the extent of its foreground spans.
 */
#pragma once

#include "core/base/stamp.h"
#include "core/model/run.h"
#include "parsers/options.h"

/* The fields without a comment are those of struct step. */
struct span {
	const char *key;   /* may be set or changed until the input ends */
	const char *error; /* set it with span_fail */
	const char *lock;
	const char *name;
	const struct format *tool;
	struct span *parent; /* in the same draft */
	struct span *scope;  /* an ancestor whose key goes before its own; or NULL */
	msec start;          /* on the log's clock */
	msec end;
	msec printed;            /* the duration that the tool printed */
	msec printed_resolution; /* SECOND unless changed */
	msec resolution;         /* of `start` and `end`; the draft's while unknown */
	msec wait;
	uint32_t attempts;
	uint32_t line;
	uint32_t end_line;
	uint32_t source;
	enum step_outcome outcome; /* STEP_UNFINISHED until changed */
	bool lower_bound;          /* implied by STEP_UNFINISHED */
	bool group;
	bool background;
	bool continuous;
	bool manual;
	bool once_unnamed;
	bool dropped;  /* leave it out; its children move up, and its edges and notes go */
	int32_t index; /* for the builder alone */
};

struct span_edge {
	struct span *span;
	struct span *needs;
};

struct span_note {
	struct span *span;
	const char *text;
	msec at;
	uint32_t line;
	uint32_t count;
};

struct draft {
	struct parse *parse;
	enum run_kind kind;
	enum run_outcome outcome; /* RUN_INCOMPLETE until changed */
	const char *title;
	const char *error; /* set it with draft_fail */
	msec start;
	msec end;
	msec last_tick;      /* the time that draft_tick had last */
	msec date;           /* when it began, for a run whose clock does not say */
	msec widened;        /* as in struct run, for time that no span's start tells of */
	msec printed;        /* a wall time that the tool printed, in whole seconds */
	msec resolution;     /* of the clock; draft_clock keeps it */
	uint32_t ticks;      /* how many stamps it has had */
	uint32_t first_line; /* that at which it was begun, if known */
	uint32_t last_line;  /* needed where the run can have no clock: its identity ends here */
	bool dated;          /* the clock counts from the Unix epoch; draft_clock keeps it */
	bool stamped_live;   /* times follow the order of lines, so any disagreement is a jump */
	bool dropped;        /* not a run after all */
	bool names_nothing;  /* its one step is the whole run, as with naming 0 */
	bool observed;       /* it was watched from aside, so its lines are no command's output */
	bool process_ended, process_failed; /* as the watch saw it */
	bool idle;                          /* it changed nothing, and may have been only a check */
	bool removes;       /* its command can only destroy, so its keys are no deployment's */
	bool preparatory;   /* beside another run of its tool, it counts only inside a script or job
	                     */
	const char *commit; /* that the log says was deployed; or NULL */
	/* The step for the whole command, which a script or job around it has already; or NULL. */
	struct span *command;
	/* For a script: the tool's run that naming 0 took its log for, and that run's last line. */
	const struct run *former;
	uint32_t former_last_line;
	VEC(struct span *) spans;
	VEC(struct span_edge) edges;
	VEC(struct span_note) notes;
	text_list warnings;
};

/* What a parser holds outside the arena. */
struct resource {
	const void *name;
	void *value;
	void (*release)(void *value);
};

struct tool_form {
	const struct format *format;
	const struct form *form;
	const struct prefix *prefix; /* that a wrapper put before each of its lines; or NULL */
};

/* A run that was read from another file of the same directory or archive. */
struct neighbour {
	const char *file;
	const struct format *format;
	const struct run *run;
	bool taken; /* into one of the drafts */
};

typedef VEC(struct neighbour) neighbour_list;

/* The reading of one RUN argument. */
struct parse {
	const struct format *format;
	struct arena *arena; /* for the parser's own use too; it lasts until the runs are built */
	const void *context; /* that of the form */
	const char *file;    /* the name of the file being read */
	uint32_t source;     /* its index in `sources` */
	uint32_t line;       /* the number of the line being read, or 0 */
	text_list sources;
	VEC(struct draft *) drafts; /* oldest first */
	text_list warnings;         /* for every run */
	size_t span_count;
	bool damaged;     /* a JSON or YAML document was cut off or broken */
	struct err error; /* the first failure; reading stops after the current line or node */
	const struct log_options *options;
	struct tool_form first_guest; /* for a script: the tool that won the bidding, if one did */
	struct parse *host;           /* for a tool's output inside another log */
	neighbour_list neighbours;    /* for a pipeline, when it finishes */
	VEC(struct resource) resources;
};

/* Releases the resources and closes the arena. */
void parse_close(struct parse *parse);
/* The place for a value, NULL at first, that lasts until parse_close and that guests share. */
void **parse_resource(struct parse *parse, const void *name, void (*release)(void *value));

struct draft *parse_begin_run(struct parse *parse) NEVER_NULL;
void parse_warn(struct parse *parse, const char *format, ...) PRINTF_LIKE(2, 3);
/* Refuses the input. Say why and what to try; the caller adds the file's name. */
void parse_fail(struct parse *parse, enum err_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* Copies `key`. A span never moves. Past the limit on steps, this fails the parse. */
struct span *draft_add_span(struct draft *draft, struct str key, uint32_t line) NEVER_NULL;
void draft_add_edge(struct draft *draft, struct span *span, struct span *needs);
/* `span` may be NULL and `at` unknown. Notes past RUN_MAX_NOTES are dropped. */
void draft_add_note(struct draft *draft, struct span_note note, struct str text);
/* Moves all its times. */
void draft_shift(struct draft *draft, msec shift);
void draft_warn(struct draft *draft, const char *format, ...) PRINTF_LIKE(2, 3);

/* Notes the clock's resolution and returns the stamp's time, which is unknown for NO_STAMP. */
static inline msec
draft_clock(struct draft *draft, struct stamp stamp)
{
	if (stamp.kind != STAMP_NONE) {
		draft->resolution = msec_max(draft->resolution, stamp.resolution);
		draft->dated = stamp.kind == STAMP_DATED;
		draft->ticks++;
	}
	return stamp.at;
}

/* The same, and stretches the run from `start` to `end` to include that time. */
static inline msec
draft_tick(struct draft *draft, struct stamp stamp)
{
	draft->start = msec_min(draft->start, stamp.at);
	draft->end = msec_max(draft->end, stamp.at);
	draft->last_tick = stamp.at;
	return draft_clock(draft, stamp);
}

/* These set the outcome to failed and, unless it is empty, keep an excerpt of `error`. */
void draft_fail(struct draft *draft, struct str error);
void span_fail(struct draft *draft, struct span *span, struct str error);
/* The short, redacted form in which text from a log may leave the agent; see redact_text. */
const char *draft_excerpt(struct draft *draft, struct str text) NEVER_NULL;
