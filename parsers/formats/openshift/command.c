/*
 * The installer appends every command to one file. A command gets a job when a line shows what it
 * does; a wait joins the install before it, unless assets were made or destroyed in between.
 */
#include "parsers/formats/openshift/command.h"

/* `create cluster` repeats its banner straight after provisioning. */
#define SECOND_BANNER_WITHIN MINUTE
/* An install's first certificates expire after a day, so no wait goes on after such a pause. */
#define LONGEST_PAUSE DAY

static bool
within(msec from, msec to, msec limit)
{
	return !msec_known(from) || !msec_known(to) || (to >= from && to - from <= limit);
}

static void
suspend(struct install_job *job, bool finished)
{
	assets_close(job, finished);
	provision_close(job, job->draft->outcome == RUN_FAILED ? STEP_FAILED : STEP_UNFINISHED);
	stages_suspend(job);
}

/* The create did not go on after all. */
static void
release_paused(struct commands *commands)
{
	if (commands->paused)
		suspend(commands->paused, false);
	commands->paused = NULL;
}

static void
attach(struct commands *commands, struct install_job *job, const struct install_entry *entry)
{
	struct install_command *command = &commands->current;

	release_paused(commands);
	command->job = job;
	job->commands++;
	job->command_start =
		draft_tick(job->draft, command->announced ? command->first : entry->stamp);
	job->split_operators |= command->split_operators;
	job->draft->printed = MSEC_UNKNOWN;
	command_go_on(commands);
	command_tick(commands, entry);
}

static struct install_job *
add_job(struct commands *commands, const struct install_entry *entry, enum job_kind kind,
        const char *title)
{
	struct install_job *job = ARENA_NEW(commands->parse->arena, struct install_job);

	job->draft = parse_begin_run(commands->parse);
	job->draft->title = title;
	job->kind = kind;
	job->applied = job->listed_infrastructure = MSEC_UNKNOWN;
	*VEC_PUSH(commands->parse->arena, &commands->jobs) = job;
	attach(commands, job, entry);
	if (kind == JOB_WAIT)
		job->follows_install = commands->install && commands->install->installed;
	if (kind != JOB_OTHER)
		commands->install = kind == JOB_CREATE || kind == JOB_WAIT ? job : NULL;
	return job;
}

static void
end_command(struct commands *commands, bool followed)
{
	struct install_command *command = &commands->current;
	struct install_job *job = command->job;

	if (!job && command->announced)
		job = add_job(commands, &(struct install_entry){.stamp = command->last}, JOB_OTHER,
		              "other command");
	if (job) {
		/* Up to 4.1 nothing marks the end of the assets. */
		bool finished = command->succeeded ||
		                (job->kind == JOB_ASSETS && followed && !command->ended &&
		                 !command->failed && job->fetching.count == 0);

		suspend(job, finished);
		if (finished && !command->failed)
			job->draft->outcome = RUN_OK;
	}
	*command = (struct install_command){0};
}

void
command_announce(struct commands *commands, const struct install_entry *entry)
{
	struct install_command *command = &commands->current;
	struct install_job *job = command->job;

	if (job && job->stages[STAGE_INFRASTRUCTURE].span && !job->stages[STAGE_BOOTSTRAP].span &&
	    !command->ended && !command->failed &&
	    within(job->now, entry->stamp.at, SECOND_BANNER_WITHIN))
		commands->paused = job;
	else
		end_command(commands, true);
	*command = (struct install_command){
		.announced = true, .first = entry->stamp, .last = entry->stamp};
}

struct install_job *
command_start(struct commands *commands, const struct install_entry *entry, enum job_kind kind,
              const char *title)
{
	if (commands->current.job)
		end_command(commands, true);
	return add_job(commands, entry, kind, title);
}

static bool
can_join(const struct install_job *install, const struct install_entry *entry)
{
	const struct span *infrastructure;

	if (!install || install->installed || !within(install->now, entry->stamp.at, LONGEST_PAUSE))
		return false;
	infrastructure = install->stages[STAGE_INFRASTRUCTURE].span;
	return install->kind == JOB_WAIT ||
	       (infrastructure && infrastructure->outcome != STEP_FAILED);
}

static struct install_job *
join(struct commands *commands, const struct install_entry *entry)
{
	struct install_job *job = commands->paused;

	if (job) {
		commands->paused = NULL;
		commands->current.job = job;
		command_tick(commands, entry);
		return job;
	}
	if (!can_join(commands->install, entry))
		return add_job(commands, entry, JOB_WAIT, "wait-for");
	attach(commands, commands->install, entry);
	return commands->install;
}

struct install_job *
command_install(struct commands *commands, const struct install_entry *entry, enum stage_id stage)
{
	struct install_command *command = &commands->current;
	struct install_job *job = command->job;
	bool provisions =
		stage == STAGE_INFRASTRUCTURE || stage_parent(stage) == STAGE_INFRASTRUCTURE;
	bool over = command->ended || (command->succeeded && !command->in_summary);

	if (job && !over && provisions && job->kind == JOB_ASSETS) {
		job->kind = JOB_CREATE;
		job->draft->title = "create cluster";
		commands->install = job;
	}
	if (job && !over && (job->kind == JOB_CREATE || (job->kind == JOB_WAIT && !provisions))) {
		command_tick(commands, entry);
		return job;
	}
	if (provisions)
		return command_start(commands, entry, JOB_CREATE, "create cluster");
	if (job)
		end_command(commands, true);
	return join(commands, entry);
}

/* The cause stands at the end of a chain that would fill the excerpt. */
static struct str
without_chain(struct str error)
{
	struct str link;

	while (str_starts(error, "failed to fetch ") && str_take_until(&error, ": ", &link))
		continue;
	return error;
}

void
command_fail(struct commands *commands, const struct install_entry *entry, struct str error)
{
	struct install_command *command = &commands->current;
	struct install_job *job = command->job;

	/* The first error is the cause; those after it report what was tried next. */
	if (command->failed)
		return;
	if (!job && commands->paused)
		job = join(commands, entry);
	if (!job)
		job = add_job(commands, entry, JOB_OTHER, "other command");
	command->failed = true;
	error = without_chain(error);
	assets_fail(job, error);
	stages_fail(job, error);
	if (job->teardown)
		span_fail(job->draft, job->teardown, error);
	draft_fail(job->draft, error);
}

void
command_go_on(struct commands *commands)
{
	commands->current.failed = false;
	commands->current.job->draft->outcome = RUN_INCOMPLETE;
	commands->current.job->draft->error = NULL;
}

void
command_succeed(struct commands *commands)
{
	struct install_command *command = &commands->current;
	struct install_job *job = command->job;

	command_go_on(commands);
	command->succeeded = true;
	job_end_span(job, job->teardown);
	stages_complete(job);
}

/* A wait is a deployment, unless it saw nothing of one or only checked a finished one again. */
static enum run_kind
kind_of_wait(const struct install_job *job)
{
	bool timed = false;

	VEC_EACH(span, &job->draft->spans)
		timed |= (*span)->outcome != STEP_OK || !(*span)->lower_bound;
	if (job->draft->spans.count == 0 || (job->follows_install && !timed))
		return RUN_AUXILIARY;
	return RUN_DEPLOYMENT;
}

static void
explain(const struct install_job *job)
{
	struct draft *draft = job->draft;

	if (job->prompted)
		draft_warn(draft,
		           "the installer asked questions: Assets includes the time to answer");
	if (job->commands > 1)
		draft_warn(draft,
		           "%u commands watched this install; its time includes the pauses between "
		           "them",
		           job->commands);
	if (job->kind == JOB_WAIT)
		draft_warn(draft, "wait-for times only its own wait; the install began earlier");
	if (draft->outcome == RUN_OK && job->stages[STAGE_BOOTSTRAP].span && !job->installed)
		draft_warn(draft,
		           "the log ends after the bootstrap, before the install is complete");
	if (job->kind == JOB_DESTROY && draft->spans.count > 1)
		draft_warn(draft,
		           "only completions are logged: each deletion is timed from the start");
	if (!msec_known(draft->resolution))
		draft_warn(draft,
		           "console output has no clock, so only printed durations are known; "
		           "use .openshift_install.log");
}

static void
finish_job(struct install_job *job)
{
	struct span *operators = job->stages[STAGE_OPERATORS].span;

	agent_finish(job);
	if (operators && job->split_operators && !job->agent)
		operators->key = "Cluster Operators Available";
	if (job->kind == JOB_WAIT)
		job->draft->kind = kind_of_wait(job);
	else if (job->kind == JOB_DESTROY)
		job->draft->kind = RUN_TEARDOWN;
	else if (job->kind != JOB_CREATE)
		job->draft->kind = RUN_AUXILIARY;
	if (job->kind == JOB_WAIT && job->agent)
		job->draft->title = "agent wait-for";
	explain(job);
}

void
commands_finish(struct commands *commands)
{
	/* A log that is cut off at the second banner holds no second command. */
	if (commands->paused)
		release_paused(commands);
	else
		end_command(commands, false);
	VEC_EACH(job, &commands->jobs)
		finish_job(*job);
}
