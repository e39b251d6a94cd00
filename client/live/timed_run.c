#include "client/live/timed_run.h"

#include <sys/wait.h>
#include <unistd.h>

#include "client/live/watch.h"
#include "client/load.h"
#include "parsers/rules/rules.h"

struct run *
timed_run_bare(struct arena *arena, msec wall, enum step_outcome outcome)
{
	struct run *run = run_new(arena, COMMAND_KEY);
	struct step *step = run_add_step(arena, run, COMMAND_KEY);

	run->naming = RUN_NAMING;
	step->start = 0;
	step->duration = run->duration = wall;
	step->resolution = run->resolution = 1;
	step->outcome = outcome;
	return run;
}

bool
timed_run_is_bare(const struct run *run)
{
	return strcmp(run->format, COMMAND_KEY) == 0;
}

/* Moves the steps to the process's clock. False if the output tells of some other time. */
static bool
align(struct run *run, msec started_at, msec wall)
{
	msec offset = msec_sub(run->started_at, started_at), slack = 2 * SECOND;

	if (msec_max(run->duration, 0) > wall + slack)
		return false;
	/* A tool's own clock may be in another zone, or have no date. */
	if (!msec_known(offset) || offset < -slack || offset > wall)
		return true;
	offset = MAX(offset, 0);
	VEC_EACH(step, &run->steps) {
		step->start = msec_add(step->start, offset);
		if (step_is_running(run, step) && msec_known(step->start))
			step->duration = msec_max(step->duration, wall - step->start);
	}
	VEC_EACH(note, &run->notes)
		note->at = msec_add(note->at, offset);
	return true;
}

/* NULL for a status of 0. */
static const char *
describe_failure(struct arena *arena, int wait_status)
{
	if (WIFSIGNALED(wait_status))
		return arena_printf(arena, "the command was ended by signal %d",
		                    WTERMSIG(wait_status));
	return wait_status ? arena_printf(arena, "the command exited with status %d",
	                                  WEXITSTATUS(wait_status))
	                   : NULL;
}

/* A tool's own step for its command lasts from its first line to its last, at most. */
static void
apply_process(struct run *run, msec wall, const char *failure)
{
	struct step *whole = run->steps.count > 0 &&
	                                     str_is(str_of(run->steps.items->key), COMMAND_KEY) &&
	                                     !str_is(str_of(run->format), SCRIPT_FORMAT)
	                             ? run->steps.items
	                             : NULL;

	run->duration = wall;
	run->widened = 0;
	if (whole) {
		whole->start = 0;
		whole->duration = wall;
	}
	if (!failure)
		return;
	if (whole && whole->outcome != STEP_FAILED) {
		whole->outcome = STEP_FAILED;
		whole->error = failure;
	} else if (run->outcome != RUN_FAILED && !run->error) {
		run->error = failure;
	}
	run->outcome = RUN_FAILED;
}

/* So that a mistake in these is not taken for output in no known format. */
static int
check_reading(struct invocation *invocation, const struct stamped_log *log, struct err *err)
{
	const char *name = args_get(&invocation->args, &format_flag);
	const struct format *format;
	struct rules *rules;

	if (log->error || access(log->path, R_OK) < 0)
		return err_set(err, ERR_LIMIT, "the stamped log could not be kept: %s",
		               log->error ? strerror(log->error) : "/proc is not mounted");
	if (name && format_find(name, &format, err) < 0)
		return -1;
	if (!invocation->settings.rules)
		return 0;
	if (rules_read_file(invocation->arena, invocation->settings.rules, &rules, err) < 0)
		return -1;
	rules_close(rules);
	return 0;
}

static struct run *
choose_run(struct arena *arena, const struct log *log)
{
	struct run *run = log->runs.items[log_default_run(log)];
	size_t alike = 0;

	VEC_EACH(other, &log->runs)
		alike += (*other)->kind != RUN_AUXILIARY;
	if (alike > 1)
		run_warn(arena, run,
		         "the output holds %zu runs: the wall time is that of all, and the steps "
		         "are those of number %zu; without --format they are one run",
		         log->runs.count, log_default_run(log) + 1);
	return run;
}

int
timed_run_read(struct invocation *invocation, const struct stamped_log *log,
               struct process_facts process, const struct ending *ending, struct run **out,
               struct err *err)
{
	struct arena *arena = invocation->arena;
	struct run *run = timed_run_bare(arena, ending->wall, STEP_OK);
	int result = check_reading(invocation, log, err);
	const struct log_options options = {.process = &process, .anonymous = true};
	struct log parsed = {0};

	process.ended_at = process.started_at + ending->wall;
	process.failure = describe_failure(arena, ending->wait_status);
	if (result == 0 && watch_read_log(invocation, log->path, options, &parsed, err) == 0) {
		run = choose_run(arena, &parsed);
		if (!align(run, log->started_at, ending->wall))
			run_warn(arena, run,
			         "the output tells of %s of work, which is more than the command "
			         "took",
			         msec_format(run->duration).text);
	} else if (result == 0 && (parsed.recognised || err->kind == ERR_LIMIT)) {
		struct str reason = str_of(err->text), name;

		str_take_until(&reason, "': ", &name);
		run_warn(arena, run,
		         "the command is timed as one, as its output cannot be read: %.*s",
		         STR_ARG(reason));
	} else if (result == 0) {
		run_warn(arena, run,
		         "no steps could be read from the output, so the command is timed as one");
	}
	run->started_at = log->started_at;
	apply_process(run, ending->wall, process.failure);
	*out = run;
	return result;
}
