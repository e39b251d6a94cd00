/* What the command that made a rollout says of it: its bounds, its outcome and what it waited for.
 */
#pragma once

#include "parsers/format.h"

enum deploy_tool {
	TOOL_UNKNOWN,
	TOOL_HELM,
	TOOL_KUBECTL,
	TOOL_ARGOCD,
	TOOL_FLUX,
};

struct command_wait {
	const char *key; /* such as "job/migrate" */
	const char *error;
	msec start, end;
	uint32_t line, end_line;
	enum step_outcome outcome;
	bool comes_first; /* nothing else is applied until it has ended */
};

struct deploy_command {
	enum deploy_tool tool;
	enum run_outcome outcome;
	const char *error;
	const char *release; /* or NULL */
	const char *echo;    /* its words, if the log shows them; or NULL */
	const char *commit;  /* or NULL */
	msec from, until;    /* either may be unknown */
	struct stamp clock;  /* its latest stamp */
	uint32_t line, last_line, source;
	bool from_summary; /* `from` is a local time in whole seconds, */
	bool zone_guessed; /* and not one in the zone of the stamps */
	bool waited;       /* for what it deployed, so its end is the rollout's */
	bool ended;        /* no further line is its own */
	bool deploys_nothing;
	bool rolls_back;
	bool has_nameless_set;       /* kubectl does not name a StatefulSet that it waits for */
	struct map names;            /* of workloads */
	VEC(const char *) name_list; /* the same */
	struct map waits_by_key;
	VEC(struct command_wait *) waits;
};

typedef VEC(struct deploy_command *) deploy_commands;

struct command_reader {
	struct parse *parse;
	const struct line *line; /* that is being read */
	deploy_commands commands;
	struct deploy_command *latest;
	bool error_goes_on;
	bool in_summary;
	bool waits_for_one;
	const char *last_deployed;
	const char *failed_release; /* which Helm 4 names just before its error */
};

/* Each takes any line, and says whether it is its tool's. */
bool helm_read(struct command_reader *reader);
bool kubectl_read(struct command_reader *reader);
bool argocd_read(struct command_reader *reader);
bool flux_read(struct command_reader *reader);
int helm_bid(struct str text);
int kubectl_bid(struct str text);
int argocd_bid(const struct line *line);
int flux_bid(struct str text);

void commands_read(struct command_reader *reader, struct parse *parse, const struct line *line);
int commands_bid(const struct line *line);

/* The command of that tool which is at work, or NULL. */
struct deploy_command *command_at_work(const struct command_reader *reader, enum deploy_tool tool);
/* The same, but begun if need be, and stretched to the line and to `stamp`. */
struct deploy_command *command_at_line(struct command_reader *reader, enum deploy_tool tool,
                                       struct stamp stamp) NEVER_NULL;
struct deploy_command *command_new(struct parse *parse, enum deploy_tool tool) NEVER_NULL;
/* These are for the latest command, at its latest time. */
void command_name(struct command_reader *reader, struct str workload);
struct command_wait *command_find_wait(const struct command_reader *reader, struct str key);
/* Returns the open wait with that key, if there is one. */
struct command_wait *command_begin_wait(struct command_reader *reader, struct str key) NEVER_NULL;
/* Does nothing for NULL, or for one that has ended. */
void command_end_wait(struct command_reader *reader, struct command_wait *wait,
                      enum step_outcome outcome);
void command_end_waits(struct command_reader *reader, enum step_outcome outcome);
/* Fails what it was waiting for, too. */
void command_give_up(struct command_reader *reader, struct str error);

/* Adds `next` to the command before it, as in `kubectl apply && kubectl rollout status`. */
void command_join(struct deploy_command *command, const struct deploy_command *next);
/* Moves its bounds. */
void command_shift(struct deploy_command *command, msec shift);

/* Gives a run its command's outcome, and the step for it. That is NULL if it has no times. */
struct span *command_write(struct draft *draft, const struct deploy_command *command);
/* For a command whose cluster was not captured: its waits are the steps. */
void command_to_run(struct parse *parse, const struct deploy_command *command);
