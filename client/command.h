/* What a command is, and what every command is given. */
#pragma once

#include "core/base/flags.h"
#include "core/export/renderers.h"

enum exit_status {
	EXIT_OK = 0,
	EXIT_GATE_REACHED = 1,
	EXIT_ERROR = 2,
	EXIT_NO_JUDGEMENT = 3,
};

/* Each from a flag, or else the environment, or else the configuration file. */
struct client_settings {
	text_list servers;  /* one or more addresses of one installation */
	const char *ca;     /* the path of the authorities to trust; NULL for the system's */
	const char *spool;  /* a folder; NULL when there is no home for it */
	const char *token;  /* may be NULL */
	const char *series; /* may be NULL */
	const char *rules;  /* the path of a rules file; may be NULL */
	bool excerpts;      /* errors and notes may be sent */
};

struct invocation {
	struct arena *arena;
	struct args args;
	struct client_settings settings;
	const struct renderer *renderer;
	struct report_style style;
	struct rpc *rpc;   /* opened on first use */
	struct log *input; /* standard input, once it has been read */
	struct buffer out; /* for standard output; see output_flush */
	int status;        /* the exit status, unless the command fails */
	bool anonymous;    /* it sends no run, so logs are read without a digest */
};

#define ANY_NUMBER SIZE_MAX

/* Help for a shared flag that means something else in one command. */
struct flag_help {
	const struct flag *flag;
	const char *help;
};

struct command {
	const char *name;
	const char *arguments; /* for the usage line */
	const char *summary;
	const char *details; /* ends with a newline */
	const char *examples;
	size_t least_words;
	size_t most_words;
	const char *other_outputs;        /* beside text and json, as "csv, markdown"; or NULL */
	bool any_output;                  /* it takes every --output, not only text and json */
	bool takes_command;               /* its words follow "--" */
	bool loads_settings;              /* itself, as it must outlive a mistake in them */
	const struct flag *const *flags;  /* beside the common ones; ends with NULL */
	const struct flag_help *own_help; /* may be NULL; ends with an empty one */
	int (*run)(struct invocation *invocation, struct err *err);
};

#define RUN_HELP                                                                                   \
	"A RUN is a log file, a directory or archive of logs, - for standard input, FILE#2 for\n"  \
	"the second run in a file, or a stored run: SERIES@7, SERIES@latest, SERIES@baseline,\n"   \
	"SERIES@commit:4f2a9c, SERIES@pr:42 or SERIES@date:2026-03-01.\n"

static inline bool
wants_csv(const struct invocation *invocation)
{
	return invocation->renderer == &csv_renderer;
}

static inline bool
wants_json(const struct invocation *invocation)
{
	return invocation->renderer == &json_renderer;
}
