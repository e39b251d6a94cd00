/*
 * kubectl watches one kind in one namespace, so there is a fork for each. It is in a session of
 * its own, where neither the terminal's signals nor its keys can reach it or a credential plugin.
 */
#include "client/live/cluster_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client/live/child.h"
#include "core/base/text.h"
#include "parsers/secrets/redact.h"
#include "parsers/watch_lines.h"

/* kubectl needs this long to start and list, even if the command does not. */
#define SHORTEST_WATCH (3 * SECOND / 2)
/* The command may have seen the last change just before the watch does. */
#define QUIET (SECOND / 4)
#define LONGEST_LINGER (2 * SECOND)
#define LONGEST_RETRY (30 * SECOND)
#define MOST_MIB 128

enum {
	EXIT_NO_KUBECTL = 127,
	MOST_NAMESPACES = 16,
};

struct watcher {
	struct arena *arena;
	struct stamped_log log;
	const char *kind;
	text_list words;
	bool has_news;
	bool has_complained;
};

static void
rest(msec time)
{
	nanosleep(&(struct timespec){time / SECOND, time % SECOND * 1000000}, NULL);
}

static void
note_lack(struct stamped_log *log, const char *text)
{
	stamped_add_own(log, stamped_elapsed(log), WATCH_MARK WATCH_LACKS, str_of(text));
}

static void
add_record(void *context, struct str json)
{
	struct watcher *watcher = context;

	str_take_suffix(&json, "\n");
	stamped_add_own(&watcher->log, stamped_elapsed(&watcher->log), WATCH_MARK, json);
	watcher->has_news = true;
	if (watcher->log.size > MIB(MOST_MIB))
		note_lack(&watcher->log,
		          arena_printf(watcher->arena, "the watch of %s was given up after %d MiB",
		                       watcher->kind, MOST_MIB));
	if (watcher->log.size > MIB(MOST_MIB) || watcher->log.error)
		_exit(0);
}

static pid_t
start_kubectl(const struct watcher *watcher, int output, int errors)
{
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execvp("kubectl", (char *const *)watcher->words.items);
	_exit(EXIT_NO_KUBECTL);
}

/* Warnings come first, so its last line is the reason. */
static const char *
last_words(struct arena *arena, int errors)
{
	struct buffer all = {0};
	char bytes[TEXT_MAX_BYTES];
	struct str text, line;
	const char *words;

	for (ssize_t len; (len = read(errors, bytes, sizeof(bytes))) > 0;)
		buffer_add(&all, (struct str){bytes, (size_t)len});
	text = buffer_str(&all);
	str_take_suffix(&text, "\n");
	line = text;
	str_take_last(&text, "\n", &line);
	words = redact_text(arena, line, EXCERPT_MAX_BYTES);
	buffer_free(&all);
	return words;
}

/* False if another try is of no use. */
static bool
complain(struct watcher *watcher, int status, const char *reason)
{
	bool missing = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NO_KUBECTL;
	bool forbidden = str_has(str_of(reason), "orbidden");
	const char *text;

	if (missing)
		text = "the cluster was not watched: kubectl is not in PATH, or cannot be run";
	else if (watcher->has_news && !forbidden)
		text = arena_printf(watcher->arena,
		                    "kubectl lost its watch of %s, so steps may be missing%s%s",
		                    watcher->kind, reason[0] ? ": " : "", reason);
	else
		text = arena_printf(watcher->arena, "kubectl could not watch %s: %s",
		                    forbidden ? watcher->kind : "the cluster",
		                    reason[0] ? reason : "it ended with no message");
	if (!watcher->has_complained)
		note_lack(&watcher->log, text);
	watcher->has_complained = true;
	return !missing && !forbidden;
}

static bool
watch_once(struct watcher *watcher)
{
	int output[2], errors[2], status = 0;
	struct err ignored;
	const char *reason;
	pid_t pid;

	/* Its errors are read only when it has ended, so they must never hold it up. */
	if (pipe2(output, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC | O_NONBLOCK) < 0 ||
	    (pid = start_kubectl(watcher, output[1], errors[1])) < 0) {
		complain(watcher, 0, strerror(errno));
		return false;
	}
	close(output[1]);
	close(errors[1]);
	watch_distil(source_from_fd(&output[0]), add_record, watcher, &ignored);
	close(output[0]);
	waitpid(pid, &status, 0);
	reason = last_words(watcher->arena, errors[0]);
	close(errors[0]);
	return complain(watcher, status, reason);
}

static text_list
kubectl_words(struct arena *arena, const struct cluster_scope *scope, const char *kind,
              const char *namespace)
{
	const char *const always[] = {"kubectl", "get", kind, "--watch", "--output-watch-events",
	                              "-o",      "json"};
	const char *const chosen[][2] = {{"--namespace", namespace},
	                                 {"--context", scope->context},
	                                 {"--kubeconfig", scope->kubeconfig}};
	text_list words = {0};

	for (size_t i = 0; i < COUNT_OF(always); i++)
		*VEC_PUSH(arena, &words) = always[i];
	for (size_t i = 0; i < COUNT_OF(chosen); i++) {
		if (str_of(chosen[i][1]).len > 0)
			*VEC_PUSH(arena, &words) =
				arena_printf(arena, "%s=%s", chosen[i][0], chosen[i][1]);
	}
	*VEC_PUSH(arena, &words) = NULL;
	return words;
}

static pid_t
start_watcher(struct watcher watcher)
{
	pid_t parent = getpid(), pid = fork_quiet();

	if (pid != 0)
		return pid;
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Only the relay may empty a log that has run out of room. */
	watcher.log.temporary = false;
	for (msec pause = SECOND / 2; getppid() == parent && watch_once(&watcher);
	     pause = MIN(2 * pause, LONGEST_RETRY))
		rest(pause);
	_exit(0);
}

watcher_list
cluster_watch_start(struct arena *arena, const struct cluster_scope *scope, struct stamped_log *log)
{
	static const char *const kinds[] = {"events",      "pods",         "replicasets",
	                                    "deployments", "statefulsets", "daemonsets",
	                                    "jobs"};
	watcher_list watchers = {0};

	stamped_add_own(log, 0, WATCH_MARK, str_of(WATCH_BEGAN));
	if (scope->namespaces.count > MOST_NAMESPACES)
		note_lack(log, arena_printf(arena, "only the first %d namespaces were watched",
		                            MOST_NAMESPACES));
	for (size_t n = 0; !log->error && n < MIN(scope->namespaces.count, MOST_NAMESPACES); n++) {
		for (size_t k = 0; k < COUNT_OF(kinds); k++) {
			pid_t pid = start_watcher((struct watcher){
				arena, *log, kinds[k],
				kubectl_words(arena, scope, kinds[k], scope->namespaces.items[n])});

			if (pid > 0)
				*VEC_PUSH(arena, &watchers) = pid;
			else
				note_lack(log, "a watch could not be started: there are too many "
				               "processes");
		}
	}
	return watchers;
}

static bool
any_at_work(const watcher_list *watchers)
{
	VEC_EACH(pid, watchers) {
		siginfo_t info = {0};

		if (waitid(P_PID, (id_t)*pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
		    !info.si_pid)
			return true;
	}
	return false;
}

void
cluster_watch_end(const watcher_list *watchers, struct stamped_log *log, msec wall, bool ended_well)
{
	struct stat before = {0}, after;

	stamped_add_own(log, wall, WATCH_MARK WATCH_ENDED, str_of(ended_well ? "well" : "badly"));
	while (any_at_work(watchers) && fstat(log->fd, &after) == 0 &&
	       stamped_elapsed(log) < wall + LONGEST_LINGER &&
	       (after.st_size != before.st_size || stamped_elapsed(log) < SHORTEST_WATCH)) {
		before = after;
		rest(QUIET);
	}
	VEC_EACH(pid, watchers) {
		kill(-*pid, SIGKILL);
		kill_and_reap(pid);
	}
}
