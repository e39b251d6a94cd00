/* Tells the commands in a log apart, and gives each to a job. */
#pragma once

#include "parsers/formats/openshift/job.h"

/* Zeroed, it is no command. */
struct install_command {
	struct install_job *job; /* NULL until a line shows what the command does */
	struct stamp first;      /* valid if `announced` */
	struct stamp last;
	bool announced; /* by a banner */
	bool versioned; /* the banner's version has been read */
	bool split_operators;
	bool succeeded;
	bool failed;
	bool ended; /* it wrote its last words */
	bool in_summary;
	bool has_summary;
};

struct commands {
	struct parse *parse;
	struct install_command current;
	struct install_job *install; /* the latest, while a wait could belong to it */
	struct install_job *paused; /* a create that the current banner may only have interrupted */
	VEC(struct install_job *) jobs;
};

/* Moves the current command's clock to `entry`. */
static inline void
command_tick(struct commands *commands, const struct install_entry *entry)
{
	struct install_job *job = commands->current.job;

	commands->current.last = entry->stamp;
	if (job) {
		job->now = draft_tick(job->draft, entry->stamp);
		job->line = entry->line;
	}
}

/* Ends the current command, as `entry` is the banner of the next. */
void command_announce(struct commands *commands, const struct install_entry *entry);
/* Makes the current command a job of its own. One that has a job already is ended first. */
struct install_job *command_start(struct commands *commands, const struct install_entry *entry,
                                  enum job_kind kind, const char *title) NEVER_NULL;
/* The install that a line about `stage` belongs to: the current one, an earlier or a new one. */
struct install_job *command_install(struct commands *commands, const struct install_entry *entry,
                                    enum stage_id stage) NEVER_NULL;
void command_fail(struct commands *commands, const struct install_entry *entry, struct str error);
/* Forgets an error that did not stop the command. */
void command_go_on(struct commands *commands);
void command_succeed(struct commands *commands);
void commands_finish(struct commands *commands);
