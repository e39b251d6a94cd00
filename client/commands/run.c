/*
 * lapwing run: time a command live, then report and submit its run.
 *
 * This process only relays. Whatever parses or calls the server is a fork, whose crash or hang
 * cannot reach the command or its status.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client/link/labels.h"
#include "client/link/send.h"
#include "client/live/cluster_watch.h"
#include "client/live/timed_run.h"
#include "client/live/watch.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/base/text.h"
#include "core/diff/threshold_flags.h"
#include "core/diff/verdict.h"

enum {
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
	LOOKOUT_NICENESS = 10,
};

static const struct flag log_flag = {"log", "FILE", "keep the stamped output in this file"};

static const struct flag kubernetes_flag = {"kubernetes", NULL,
                                            "watch the cluster through kubectl, and time each pod"};
static const struct flag namespace_flag = {
	"namespace", "NAME", "watch this one; may be repeated (the command's, or else kubectl's)"};

struct errand {
	struct invocation *invocation;
	enum gate gate;
	const char *identity;
	struct signals signals;
	struct stamped_log log;
	struct process_facts process; /* as it is while the command runs */
	struct cluster_scope cluster;
	struct ending ending;
	struct err settings_error;
};

static bool
wants_cluster(const struct args *args)
{
	return args_get(args, &kubernetes_flag) || args_get(args, &namespace_flag);
}

static void
send_status(const char *text)
{
	fprintf(stderr, STATUS_MARK "%s\n", text);
}

static _Noreturn void
look_out(struct errand *errand)
{
	struct invocation *invocation = errand->invocation;
	const char *id = args_get(&invocation->args, &id_flag),
		   *series = invocation->settings.series;
	struct watch watch = {invocation, errand->log.path, id, &errand->process};
	struct err err;

	if (!id && series)
		watch.run_id = run_id_derive(invocation->arena, series, errand->identity);
	if (!str_is(str_of(getenv("TERM")), "dumb"))
		watch.show_left = send_status;
	if (watch_open(&watch, &err) < 0) {
		output_notice("warning: no step is watched: %s", err.text);
		_exit(0);
	}
	setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), LOOKOUT_NICENESS));
	while (watch.baseline || watch.wants_baseline) {
		msec rest = watch_look(&watch);

		nanosleep(&(struct timespec){rest / SECOND, rest % SECOND * 1000000}, NULL);
	}
	_exit(0);
}

static struct lookout
start_lookout(struct errand *errand)
{
	const struct invocation *invocation = errand->invocation;
	bool wanted = invocation->settings.series || args_get(&invocation->args, &baseline_flag);
	pid_t parent = getpid(), pid;
	int ends[2];

	if (!wanted || errand->settings_error.kind != ERR_NONE || errand->log.error ||
	    pipe2(ends, O_CLOEXEC) < 0)
		return (struct lookout){0, -1};
	pid = fork_quiet();
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != parent)
			_exit(0);
		dup2(ends[1], STDERR_FILENO);
		look_out(errand);
	}
	close(ends[1]);
	return (struct lookout){pid, ends[0]};
}

static int
report_locally(struct errand *errand, const struct loaded_run *loaded,
               const struct baseline *baseline, struct err *err)
{
	struct invocation *invocation = errand->invocation;
	struct thresholds thresholds = DEFAULT_THRESHOLDS;
	struct diff_report report = {.after_name = loaded->name};

	if (thresholds_from_args(&invocation->args, &thresholds, err) < 0)
		return -1;
	report.diff = diff_run(invocation->arena, baseline, loaded->run, thresholds);
	report.judgement = verdict_of_diff(invocation->arena, report.diff, thresholds);
	gate_warn_without_history(errand->gate);
	gate_apply(errand->gate, report.judgement.verdict, &invocation->status);
	if (baseline && invocation->renderer->draws_baseline &&
	    renderer_check(invocation->renderer, baseline->usual, "the baseline", err) < 0)
		return -1;
	if (baseline) {
		output_diff_warnings(report.diff);
		invocation->renderer->diff(&invocation->out, &report, &invocation->style);
	} else {
		invocation->renderer->show(
			&invocation->out,
			&(struct show_report){report.diff->profile, loaded->name, 1},
			&invocation->style);
	}
	return output_flush(invocation, err);
}

static int
judge_run(struct errand *errand, const struct loaded_run *loaded, struct err *err)
{
	struct invocation *invocation = errand->invocation;
	const struct baseline *baseline;
	struct sender sender;

	if (errand->settings_error.kind != ERR_NONE) {
		*err = errand->settings_error;
		return -1;
	}
	if (invocation->settings.series)
		return sender_open(invocation, &sender, err) < 0 ? -1
		                                                 : send_run(&sender, loaded, err);
	if (baseline_from_flag(invocation, &baseline, err) < 0)
		return -1;
	return report_locally(errand, loaded, baseline, err);
}

/* Or else a saved log would show neither when nor how the script's last command ended. */
static void
log_exit(struct errand *errand)
{
	int ending = errand->ending.wait_status;
	int status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);

	stamped_add_own(
		&errand->log, errand->ending.wall, "+ exit ",
		str_of(arena_printf(errand->invocation->arena, "%d # lapwing run", status)));
}

/* Returns the status that the gate asks for. A run that cannot be judged is still shown. */
static int
report(struct errand *errand)
{
	struct invocation *invocation = errand->invocation;
	struct str program = str_of(invocation->args.words.items[0]), name = program;
	struct loaded_run loaded = {.runs_in_file = 1, .identity = errand->identity};
	struct err err, ignored;
	int result = timed_run_read(invocation, &errand->log, errand->process, &errand->ending,
	                            &loaded.run, &err);

	if (strcmp(loaded.run->format, SCRIPT_FORMAT) == 0 && !wants_cluster(&invocation->args))
		log_exit(errand);
	str_take_last(&program, "/", &name);
	loaded.name = text_clean(invocation->arena, name, TEXT_MAX_BYTES);
	invocation->style = output_style(&invocation->args);
	output_warnings(NULL, &loaded.run->warnings);
	if (errand->cluster.tool && !wants_cluster(&invocation->args))
		output_notice(
			"hint: `lapwing run --kubernetes -- ...` times each pod that %s deploys",
			errand->cluster.tool);
	if (renderer_check(invocation->renderer, loaded.run, loaded.name, &ignored) < 0) {
		output_notice("warning: %s", ignored.text);
		invocation->renderer = &text_renderer;
	}
	if (result == 0 && judge_run(errand, &loaded, &err) == 0)
		return invocation->status;
	output_notice("warning: the run was not judged: %s", err.text);
	report_locally(errand, &loaded, NULL, &ignored);
	return EXIT_ERROR;
}

/* A signal ends the report, and nothing else. */
static int
report_in_fork(struct errand *errand)
{
	pid_t pid = fork();
	int status = 0;

	if (pid == 0) {
		if (!freopen("/dev/null", "r", stdin) || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
			_exit(EXIT_ERROR);
		_exit(report(errand));
	}
	while (pid > 0 && waitpid(pid, &status, WNOHANG) == 0) {
		if (signal_is_for_command(sigwaitinfo(&errand->signals.taken, NULL)))
			kill_and_reap(&pid);
	}
	if (pid > 0 && WIFEXITED(status))
		return WEXITSTATUS(status);
	output_notice("warning: the report was cut short, so the run may not be stored");
	return EXIT_ERROR;
}

/* Yesterday's log is a natural baseline, and must not be emptied before it is read. */
static const char *
log_path(const struct args *args)
{
	const char *path = args_get(args, &log_flag), *baseline = args_get(args, &baseline_flag);
	struct stat one, other;

	if (!path || !baseline || stat(path, &one) < 0 || stat(baseline, &other) < 0 ||
	    one.st_dev != other.st_dev || one.st_ino != other.st_ino)
		return path;
	output_notice("warning: the log is not kept in '%s': it is the baseline", path);
	return NULL;
}

/* Or our own files would take their numbers. Writing to them still fails. */
static void
fill_closed_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static void
load_settings(struct errand *errand)
{
	struct invocation *invocation = errand->invocation;
	struct err err;

	if (settings_load(invocation->arena, &invocation->args, &invocation->settings, &err) == 0)
		return;
	errand->settings_error = err;
	invocation->settings = (struct client_settings){0};
	output_notice("warning: %s; the command runs all the same", err.text);
}

static const char *
join_words(struct arena *arena, const text_list *words)
{
	struct buffer text = {0};
	const char *joined;

	VEC_EACH(word, words)
		buffer_printf(&text, "%s%s", text.len ? " " : "", *word);
	joined = arena_str(arena, buffer_str(&text));
	buffer_free(&text);
	return joined;
}

static struct cluster_scope
choose_cluster(const struct invocation *invocation, const char *command)
{
	struct cluster_scope scope = cluster_scope_of(invocation->arena, command);

	if (args_get(&invocation->args, &namespace_flag))
		scope.namespaces.count = 0;
	VEC_EACH(use, &invocation->args.flags) {
		if (use->flag == &namespace_flag)
			cluster_scope_add(invocation->arena, &scope, str_of(use->value));
	}
	return scope;
}

static void
run_command_watched(struct errand *errand, char *const *argv)
{
	bool wanted = wants_cluster(&errand->invocation->args);
	watcher_list watchers = {0};

	errand->cluster = choose_cluster(errand->invocation, errand->process.command);
	if (wanted)
		watchers = cluster_watch_start(errand->invocation->arena, &errand->cluster,
		                               &errand->log);
	errand->ending = relay_command(argv, &errand->signals, &errand->log, start_lookout(errand));
	/* The command could not learn of it, so it is failed here as most would fail themselves. */
	if (errand->ending.write_error) {
		output_notice("cannot write the command's output: %s",
		              strerror(errand->ending.write_error));
		if (errand->ending.wait_status == 0)
			errand->ending.wait_status = W_EXITCODE(1, 0);
	}
	if (wanted)
		cluster_watch_end(&watchers, &errand->log, errand->ending.wall,
		                  errand->ending.wait_status == 0);
}

static int
run_run(struct invocation *invocation, struct err *err)
{
	struct errand errand = {invocation, GATE_NEVER};
	const struct ending *ending = &errand.ending;
	const text_list *words = &invocation->args.words;
	char **argv = ARENA_ARRAY(invocation->arena, char *, words->count + 1);
	int judged;

	if (gate_from_args(&invocation->args, &errand.gate, err) < 0)
		return -1;
	memcpy(argv, words->items, words->count * sizeof(*argv));
	fill_closed_streams();
	signals_take(&errand.signals);
	load_settings(&errand);
	stamped_open(invocation->arena, log_path(&invocation->args), &errand.log);
	errand.identity =
		arena_printf(invocation->arena, "%" PRId64 " %" PRId64 " %d", errand.log.started_at,
	                     errand.log.started_monotonic, (int)getpid());
	errand.process = (struct process_facts){join_words(invocation->arena, words),
	                                        errand.log.started_at, MSEC_UNKNOWN};
	run_command_watched(&errand, argv);
	judged = ending->start_error ? EXIT_ERROR : report_in_fork(&errand);
	stamped_close(&errand.log);
	if (ending->start_error) {
		output_notice("cannot run '%s': %s", argv[0], strerror(ending->start_error));
		invocation->status =
			ending->start_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
		return 0;
	}
	/* A script that runs us stops on Ctrl-C only if it gets the signal too. */
	if (ending->typed_interrupt && WIFSIGNALED(ending->wait_status) &&
	    WTERMSIG(ending->wait_status) == SIGINT)
		kill(0, SIGINT);
	if (ending->wait_status != 0)
		end_like(ending->wait_status);
	invocation->status = errand.gate == GATE_NEVER ? EXIT_OK : judged;
	return 0;
}

static const struct flag *const flags[] = {
	&series_flag,    &baseline_flag,   &log_flag,         &label_flag,
	&id_flag,        &fail_on_flag,    &min_percent_flag, &min_seconds_flag,
	&all_steps_flag, &format_flag,     &rules_flag,       &no_excerpts_flag,
	&spool_flag,     &kubernetes_flag, &namespace_flag,   NULL,
};

const struct command run_command = {
	.name = "run",
	.arguments = "-- COMMAND...",
	.summary = "time a deployment live, then submit it",
	.details =
		"Runs the command with its input, output, signals and exit status unchanged, and\n"
		"notes when each line arrives. With --series or --baseline, it warns of a step\n"
		"that is far beyond its usual time. At the end it reports on standard error and,\n"
		"with --series, submits the run. Only --fail-on can change the exit status.\n",
	.examples = "  lapwing run --series prod-eu --log apply.log -- terraform apply\n"
		    "  lapwing run --series shop -- bash -x deploy.sh\n"
		    "  lapwing run --series web --kubernetes -- helm upgrade web ./chart --wait\n",
	.least_words = 1,
	.most_words = ANY_NUMBER,
	.any_output = true,
	.takes_command = true,
	.loads_settings = true,
	.flags = flags,
	.run = run_run,
};
