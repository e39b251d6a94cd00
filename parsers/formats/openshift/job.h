/*
 * What the parts of the openshift-install parser share. A command is one start of the installer;
 * a job is what becomes a run: one command, or all the commands that watched one install.
 */
#pragma once

#include "parsers/draft.h"
#include "parsers/formats/openshift/entry.h"

/* What an agent wait reports this soon had happened before it started. */
#define FIRST_POLL (2 * SECOND)

/* In the order in which they run; a stage comes before those inside it. */
enum stage_id {
	STAGE_INFRASTRUCTURE,
	STAGE_PRE_PROVISIONING,
	STAGE_NETWORK,
	STAGE_POST_NETWORK,
	STAGE_IGNITION,
	STAGE_MACHINES,
	STAGE_POST_PROVISIONING,
	STAGE_VALIDATION,
	STAGE_PREPARATION,
	STAGE_BOOTSTRAP,
	STAGE_API,
	STAGE_BOOTSTRAP_DESTROY,
	STAGE_OPERATORS,
	STAGE_OPERATORS_STABLE,
	STAGE_CONSOLE,
	STAGE_COUNT,
	STAGE_NONE = STAGE_COUNT
};

struct stage {
	struct span *span;
	uint32_t command; /* the one that began it */
	bool open;        /* the current command is watching it */
};

enum job_kind {
	JOB_OTHER,
	JOB_ASSETS,
	JOB_CREATE,
	JOB_WAIT,
	JOB_DESTROY,
};

struct install_job {
	struct draft *draft;
	enum job_kind kind;
	uint32_t commands;  /* so far; also the number of the current one */
	msec command_start; /* of the current command */
	msec now;           /* of its latest line */
	uint32_t line;
	bool installed;
	bool follows_install; /* the one before it was complete, and nothing was made since */
	bool agent;
	bool split_operators; /* this version waits for available, then for stable operators */
	struct stage stages[STAGE_COUNT];

	struct span *assets;
	struct span *asset; /* the one being generated */
	text_list fetching; /* the assets that wait for their dependencies, outermost first */
	bool prompted;

	struct guest *terraform;
	struct span *provisioning; /* what `terraform` works for */
	struct span *apply; /* the Terraform stage under way; dropped unless it gets a name */
	VEC(struct span *) applies;
	size_t listed_applies; /* how many of them the summary has named */
	msec applied;          /* when `apply` finished */
	bool apply_complete;
	msec listed_infrastructure; /* the sum of its stages in the summary */

	VEC(struct agent_host *) hosts;
	struct map hosts_by_name;
	bool saw_bootstrap_end;
	struct span *teardown;
	struct map deleted; /* kind of resource -> its span */
	bool goroutines;
};

/* job.c */
/* A span that starts with the current line. */
struct span *job_add_span(struct install_job *job, struct str key, struct span *parent) NEVER_NULL;
/* Ends `span`, which may be NULL, as a success with the current line. */
void job_end_span(struct install_job *job, struct span *span);
void job_note(struct install_job *job, struct span *span, struct str text);

/* stages.c */
/* The stage that `message` begins, or STAGE_NONE. */
enum stage_id stage_begun_by(struct str message);
void stage_begin(struct install_job *job, enum stage_id id);
void stage_end(struct install_job *job, enum stage_id id);
/* Reads the lines that end stages; false for any other. */
bool stages_read(struct install_job *job, struct str message);
/* The innermost open stage, or NULL. */
struct span *stages_current(const struct install_job *job);
void stages_fail(struct install_job *job, struct str error);
/* The command has succeeded: ends its stages, and all others once the install is complete. */
void stages_complete(struct install_job *job);
/* The command has ended: what is open stays unfinished or failed, unless another one goes on. */
void stages_suspend(struct install_job *job);
const char *stage_name(enum stage_id id);
enum stage_id stage_parent(enum stage_id id);

/* summary.c */
/* Reads "NAME: DURATION". */
bool summary_read_row(struct str message, struct str *name, msec *duration);
/* The stage of that name. A Terraform stage, which can have any name, is STAGE_NONE. */
enum stage_id summary_stage(struct str name);
void summary_add_row(struct install_job *job, struct str name, msec duration);
void summary_finish(struct install_job *job);

/* provision.c */
/* Passes the line on if the open stage runs Terraform. */
void provision_read(struct install_job *job, const struct install_entry *entry);
/* The Terraform stage that the next such row of the summary means, or NULL if none was seen. */
struct span *provision_listed(struct install_job *job, struct str name);
/* `outcome` is that of the stage that ran Terraform. */
void provision_close(struct install_job *job, enum step_outcome outcome);

/* assets.c */
/* True for "Fetching NAME...". */
bool asset_fetched_by(struct str message, struct str *name);
/* The command that fetches `name` first. */
const char *asset_command(struct str name);
void assets_fetch(struct install_job *job, struct str name);
bool assets_read(struct install_job *job, struct str message);
void assets_fail(struct install_job *job, struct str error);
void assets_close(struct install_job *job, bool finished);

/* agent.c */
bool agent_speaks(const struct install_entry *entry);
/* Sets `failure` when the line says that a host failed. */
void agent_read(struct install_job *job, const struct install_entry *entry, struct str *failure);
void agent_finish(struct install_job *job);

/* destroy.c */
/* `sure` leaves out what another command could write too. */
bool destroy_speaks(const struct install_entry *entry, bool sure);
/* True when the line shows that everything is gone. */
bool destroy_read(struct install_job *job, const struct install_entry *entry);
