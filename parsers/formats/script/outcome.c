/*
 * How a script ended. Its log holds no exit status, unless it traces an `exit`, so there a tool's
 * failure counts until something shows that the script got past it. The status of its process,
 * where that is known, shows more.
 */
#include "parsers/formats/script/commands.h"

struct script_ending {
	const char *failure;                   /* how it ended, if that is known to be badly */
	bool ended_well;                       /* its status is known to be 0 */
	bool exited;                           /* by a command of its own */
	const struct script_command *working;  /* the last command that is not tidying up */
	const struct script_command *deployed; /* the last of those in which a tool deployed */
};

static bool
has_deployed(const struct script_command *command)
{
	const struct tenant *last =
		command->tenants.count ? &command->tenants.items[command->tenants.count - 1] : NULL;

	return last && last->run->outcome == RUN_OK && last->run->kind == RUN_DEPLOYMENT;
}

/* What a substitution gives is used by a later command. So a deeper end is the trap for errors. */
static const struct script_command *
find_error_trap(const struct script_command *first, const struct script_command *end)
{
	const struct script_command *trap = end;

	while (trap > first && trap[-1].mark.depth > 1)
		trap--;
	return trap < end && trap > first && trap[-1].mark.depth == 1 &&
	                       trap[-1].mark.kind != MARK_SOURCE
	               ? trap
	               : end;
}

/* As in `migrate || die "no luck"`. */
static bool
tells_of_failure(const struct mark *mark)
{
	static const char *const words[] = {"abort", "alert", "bail", "die",    "err",   "error",
	                                    "fail",  "fatal", "log",  "notify", "slack", "warn"};
	struct str rest = str_of(mark->program), word;

	while (rest.len > 0) {
		word = str_first(rest, strcspn(rest.data, "_-."));
		if (str_index(word, words, COUNT_OF(words)) >= 0)
			return true;
		rest = str_skip(rest, word.len + 1);
	}
	return str_has(str_of(mark->key), " hooks.slack.com");
}

static struct script_ending
find_ending(const struct job_log *job, const script_commands *commands,
            const struct process_facts *process, bool is_open)
{
	const struct mark *last = &commands->items[commands->count - 1].mark;
	size_t own = commands->count - (last->is_added && commands->count > 1);
	const struct script_command *end = commands->items + own;
	const struct script_command *trap = is_open ? end : find_error_trap(commands->items, end);
	struct script_ending ending = {.exited = end[-1].mark.kind == MARK_EXIT};

	for (const struct script_command *command = commands->items; command < trap; command++) {
		if (!command->step || command->mark.tidies_up ||
		    (ending.exited && last->status != 0 && ending.working &&
		     tells_of_failure(&command->mark)))
			continue;
		ending.working = command;
		ending.deployed = has_deployed(command) ? command : ending.deployed;
	}
	if (process) {
		ending.failure = process->failure;
		ending.ended_well = !is_open && !process->failure;
	} else if (last->kind == MARK_EXIT && last->status >= 0) {
		ending.ended_well = last->status == 0;
		ending.failure = last->status ? arena_printf(job->parse->arena,
		                                             "the script exited with status %lld",
		                                             (long long)last->status)
		                              : NULL;
	} else if (trap < end) {
		ending.failure = "the script's trap for errors ran";
	}
	return ending;
}

/* The outcome of the last run that matters in it. A document that is printed may be old. */
static enum run_outcome
outcome_of_tools(const struct script_command *command, bool is_last)
{
	enum run_outcome outcome = RUN_OK;

	VEC_EACH(tenant, &command->tenants) {
		const struct run *run = tenant->run;

		if (guest_reads_documents(tenant->guest) && run->outcome != RUN_FAILED)
			continue;
		if (run->outcome != RUN_OK
		            ? is_last || run->outcome == RUN_FAILED || !tenant->draft->preparatory
		            : run->kind == RUN_DEPLOYMENT)
			outcome = run->outcome;
	}
	return outcome;
}

static bool
got_past(const struct script_command *command, const script_commands *commands,
         const struct script_ending *ending)
{
	bool went_on = ending->working && ending->working > command;

	if (command + 1 < commands->items + commands->count && command[1].mark.kind == MARK_EXCUSE)
		return true;
	return (ending->deployed && ending->deployed > command) ||
	       (went_on && ending->ended_well) || (went_on && ending->failure && !ending->exited) ||
	       (command->mark.tidies_up && ending->ended_well && ending->deployed);
}

/* What was left unfinished in a command that is over is no hang. */
static void
forgive(const struct job_log *job, const struct script_command *command, enum run_outcome outcome)
{
	const struct findings *findings = &command->step->findings;

	VEC_EACH(span, &findings->running) {
		(*span)->outcome = STEP_CANCELLED;
		(*span)->dropped |= outcome == RUN_OK && (*span)->once_unnamed;
	}
	if (outcome != RUN_OK)
		draft_warn(job->draft, "the script went on after '%s' %s (line %u)%s%s",
		           command->mark.key, outcome == RUN_FAILED ? "failed" : "broke off",
		           command->mark.line, findings->error ? ": " : "",
		           findings->error ? findings->error : "");
}

static void
blame_last_command(struct job_log *job, const script_commands *commands,
                   const struct script_ending *ending)
{
	const struct script_command *command = ending->working,
				    *end = commands->items + commands->count;
	const struct script_command *next = command ? command + 1 : end;
	const char *words;

	while (next < end && next->attempts == 0)
		next++;
	/* The script stopped at once, or in a trap, if it was this command that failed. */
	if (!command ||
	    (command->tenants.count > 0 && outcome_of_tools(command, true) == RUN_OK &&
	     command->mark.rank == RANK_COMMAND &&
	     (command->unmarked ||
	      command->mark.last_line <=
	              command->tenants.items[command->tenants.count - 1].last_line + 1)) ||
	    (next < end && next->mark.kind == MARK_EXCUSE)) {
		job_fail(job,
		         job->steps.count > 0 && job->steps.items[0]->span->line == 0
		                 ? job->steps.items[0]
		                 : NULL,
		         str_of(ending->failure));
		return;
	}
	words = next[-1].mark.last_words;
	job_fail(job, command->step,
	         str_of(words && command->tenants.count == 0
	                        ? arena_printf(job->parse->arena, "%s: %s", ending->failure, words)
	                        : ending->failure));
}

void
commands_judge(struct job_log *job, const script_commands *commands,
               const struct process_facts *process, bool is_open)
{
	struct script_ending ending = find_ending(job, commands, process, is_open);
	const struct script_command *last = &commands->items[commands->count - 1];
	bool failed = false, broke_off = false;

	VEC_EACH(command, commands) {
		enum run_outcome outcome =
			outcome_of_tools(command, command == last && !ending.ended_well);

		if (!command->step || (is_open && command == last))
			continue;
		if (outcome == RUN_OK || got_past(command, commands, &ending)) {
			forgive(job, command, outcome);
		} else if (outcome == RUN_FAILED || ending.failure) {
			job_fail(job, command->step, str_of(ending.failure));
			failed = true;
		} else {
			broke_off = true;
		}
	}
	if (ending.failure && !failed)
		blame_last_command(job, commands, &ending);
	if (is_open)
		job->draft->outcome = RUN_INCOMPLETE;
	if (is_open || (broke_off && !failed)) {
		job_finish(job->parse, job);
		return;
	}
	if (job->draft->outcome != RUN_FAILED && !ending.ended_well && last->step &&
	    last->tenants.count == 0 && !last->mark.tidies_up && job->open) {
		job->open->span->lower_bound = true;
		draft_warn(job->draft,
		           "the log does not show how its last command, '%s', ended; end the "
		           "script with "
		           "`exit 0` or an echo, or run it under `lapwing run`",
		           last->mark.key);
	}
	job_end(job);
}
