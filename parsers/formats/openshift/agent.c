/*
 * Reads `agent wait-for`, which reports the states that it polls and prints no summary:
 *     Cluster installation in progress
 *     Host: master-0, reached installation stage Writing image to disk: 33%
 *     Bootstrap is complete
 * A restarted wait reports the current state again, which begins nothing new.
 */
#include "parsers/formats/openshift/job.h"

struct agent_host {
	struct span *span;
	struct span *stage;
};

bool
agent_speaks(const struct install_entry *entry)
{
	static const char *const starts[] = {"Agent Rest API ",
	                                     "Waiting for cluster install to initialize",
	                                     "Cluster is not ready for install",
	                                     "Cluster is ready for install",
	                                     "Preparing cluster for installation",
	                                     "Cluster installation in progress",
	                                     "Bootstrap Kube API Initialized",
	                                     "Bootstrap is complete",
	                                     "cluster bootstrap is complete",
	                                     "Cluster is installed"};

	return ENTRY_STARTS(entry, starts) ||
	       (str_starts(entry->message, "Host: ") &&
	        str_has(entry->message, ", reached installation stage "));
}

static bool
is_first_poll(const struct install_job *job)
{
	return msec_known(job->now) && msec_known(job->command_start) &&
	       job->now - job->command_start <= FIRST_POLL;
}

/* `announced` is false when the line shows only that the stage is under way or over. */
static void
enter(struct install_job *job, enum stage_id id, bool announced)
{
	bool is_new = !job->stages[id].span;

	stage_begin(job, id);
	if (is_new && (!announced || is_first_poll(job)))
		job->stages[id].span->lower_bound = true;
	if (is_new && !announced)
		job->stages[id].span->start = job->command_start;
}

static void
leave(struct install_job *job, enum stage_id id)
{
	if (id == STAGE_API)
		enter(job, STAGE_BOOTSTRAP, false);
	enter(job, id, false);
	stage_end(job, id);
}

/* The operators begin when the bootstrap ends, if a command was there to see it. */
static void
enter_operators(struct install_job *job)
{
	const struct span *bootstrap = job->stages[STAGE_BOOTSTRAP].span;
	bool follows = bootstrap && bootstrap->outcome == STEP_OK && job->saw_bootstrap_end;
	bool is_new = !job->stages[STAGE_OPERATORS].span;

	enter(job, STAGE_OPERATORS, false);
	if (is_new && follows) {
		struct span *operators = job->stages[STAGE_OPERATORS].span;

		operators->start = bootstrap->end;
		operators->lower_bound = false;
	}
}

static struct agent_host *
find_host(struct install_job *job, struct str name)
{
	struct arena *arena = job->draft->parse->arena;
	void **slot = map_slot(arena, &job->hosts_by_name, name);
	struct agent_host *host = *slot;

	if (host)
		return host;
	if (!job->stages[STAGE_OPERATORS].span)
		enter(job, STAGE_BOOTSTRAP, false);
	*slot = host = ARENA_NEW(arena, struct agent_host);
	host->span = job_add_span(
		job, str_of(arena_printf(arena, "host/%.*s", STR_ARG(name))),
		job->stages[STAGE_OPERATORS].span ? NULL : job->stages[STAGE_BOOTSTRAP].span);
	host->span->start = MSEC_UNKNOWN;
	host->span->group = true;
	*VEC_PUSH(arena, &job->hosts) = host;
	return host;
}

static void
read_host(struct install_job *job, struct str message, struct str *failure)
{
	struct str name, stage, detail = message;
	struct agent_host *host;

	if (!str_take(&detail, "Host: ") ||
	    !str_take_until(&detail, ", reached installation stage ", &name))
		return;
	if (!str_take_until(&detail, ":", &stage))
		stage = detail;
	host = find_host(job, name);
	if (host->stage && host->stage->outcome == STEP_UNFINISHED) {
		host->stage->end = job->now;
		if (str_same(stage,
		             str_skip(str_of(host->stage->key), strlen(host->span->key) + 1)))
			return;
		host->stage->outcome = STEP_OK;
	}
	if (str_is(stage, "Failed")) {
		*failure = message;
		if (host->stage && host->stage->outcome != STEP_FAILED)
			span_fail(job->draft, host->stage, detail);
	} else if (!str_is(stage, "Done")) {
		const char *key = arena_printf(job->draft->parse->arena, "%s/%.*s", host->span->key,
		                               STR_ARG(stage));

		host->stage = job_add_span(job, str_of(key), host->span);
		host->stage->end = job->now;
		host->stage->lower_bound = is_first_poll(job);
	}
}

void
agent_read(struct install_job *job, const struct install_entry *entry, struct str *failure)
{
	struct str message = entry->message;

	if (str_starts(message, "Cluster is not ready for install")) {
		enter(job, STAGE_VALIDATION, true);
	} else if (str_starts(message, "Cluster is ready for install")) {
		leave(job, STAGE_VALIDATION);
	} else if (str_starts(message, "Preparing cluster for installation")) {
		enter(job, STAGE_PREPARATION, true);
	} else if (str_starts(message, "Cluster installation in progress")) {
		enter(job, STAGE_BOOTSTRAP, true);
		enter(job, STAGE_API, true);
	} else if (str_starts(message, "Bootstrap Kube API Initialized")) {
		leave(job, STAGE_API);
	} else if (str_starts(message, "Bootstrap is complete") ||
	           str_starts(message, "cluster bootstrap is complete")) {
		const struct span *bootstrap = job->stages[STAGE_BOOTSTRAP].span;

		if (!bootstrap || bootstrap->outcome != STEP_OK)
			job->saw_bootstrap_end = !is_first_poll(job);
		leave(job, STAGE_BOOTSTRAP);
	} else if (str_starts(message, "Still waiting for the cluster to initialize")) {
		enter_operators(job);
	} else if (str_starts(message, "Cluster is installed")) {
		enter_operators(job);
		stage_end(job, STAGE_OPERATORS);
	} else {
		read_host(job, message, failure);
	}
}

/* The service that reports on hosts goes away with the bootstrap, so last stages have no end. */
void
agent_finish(struct install_job *job)
{
	const struct span *bootstrap = job->stages[STAGE_BOOTSTRAP].span;
	bool passed = job->installed || (bootstrap && bootstrap->outcome == STEP_OK);

	/* `agent wait-for bootstrap-complete` has no last line but the bootstrap's. */
	if (job->agent && passed && !job->stages[STAGE_OPERATORS].span &&
	    job->draft->outcome == RUN_INCOMPLETE)
		job->draft->outcome = RUN_OK;
	VEC_EACH(host, &job->hosts) {
		struct span *stage = (*host)->stage;

		(*host)->span->dropped = !stage;
		if (!stage || stage->outcome != STEP_UNFINISHED)
			continue;
		stage->lower_bound = true;
		if (passed)
			stage->outcome = STEP_OK;
		else
			stage->end = MSEC_UNKNOWN;
	}
}
