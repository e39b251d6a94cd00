#include "client/live/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/attributes.h"

enum {
	EXIT_NOT_STARTED = 127,
	EXIT_SIGNAL_BASE = 128,
	/* A service manager signals its processes one by one. */
	WITNESS_WAIT_NS = 50 * 1000 * 1000,
};

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

void
signals_take(struct signals *signals)
{
	static const int own[] = {SIGCHLD, SIGCONT, SIGWINCH, SIGPIPE, SIGXFSZ};

	sigemptyset(&signals->taken);
	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		sigaddset(&signals->taken, passed_on[i]);
	for (size_t i = 0; i < COUNT_OF(own); i++)
		sigaddset(&signals->taken, own[i]);
	sigprocmask(SIG_BLOCK, &signals->taken, &signals->original_mask);
	/* Where it is ignored, there is no status to wait for. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
	          &signals->original_child_action);
}

bool
signal_is_for_command(int number)
{
	for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
		if (number == passed_on[i])
			return true;
	}
	return false;
}

void
end_like(int wait_status)
{
	int number = WTERMSIG(wait_status);
	sigset_t only;

	if (!WIFSIGNALED(wait_status))
		_exit(WEXITSTATUS(wait_status));
	prctl(PR_SET_DUMPABLE, 0); /* a core of ours would replace the command's */
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	_exit(EXIT_SIGNAL_BASE + number);
}

pid_t
fork_quiet(void)
{
	pid_t pid = fork();
	int nothing = pid == 0 ? open("/dev/null", O_RDWR) : -1;

	for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	return pid;
}

void
kill_and_reap(pid_t *pid)
{
	if (*pid > 0 && kill(*pid, SIGKILL) == 0)
		waitpid(*pid, NULL, 0);
	*pid = 0;
}

static bool
take_signal(int number, long nanoseconds)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	return sigtimedwait(&only, NULL, &(struct timespec){0, nanoseconds}) == number;
}

/* Answers, for each signal that it is asked about, whether it got that one too. */
static _Noreturn void
bear_witness(int fd)
{
	int number;

	prctl(PR_SET_NAME,
	      "signal-witness"); /* a signal to all that are named lapwing must miss it */
	while (read(fd, &number, sizeof(number)) == sizeof(number)) {
		bool seen = take_signal(number, WITNESS_WAIT_NS);

		if (write(fd, &seen, sizeof(seen)) < 0)
			break;
	}
	_exit(0);
}

void
child_prepare(struct child *child)
{
	int ends[2];

	*child = (struct child){.witness_fd = -1};
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	child->witness = fork_quiet();
	if (child->witness == 0) {
		close(ends[0]);
		bear_witness(ends[1]);
	}
	close(ends[1]);
	child->witness_fd = ends[0];
}

/*
 * A process cannot tell a signal to its group from one to itself, but a second member can. It
 * matters: Terraform stops cleanly on one interrupt, and drops its work on two.
 */
void
child_signal(const struct child *child, const struct terminal *terminal, int number)
{
	bool to_group = false;
	pid_t foreground;

	if (write(child->witness_fd, &number, sizeof(number)) < 0 ||
	    read(child->witness_fd, &to_group, sizeof(to_group)) <= 0 || !to_group) {
		kill(child->pid, number);
		return;
	}
	/* `timeout` signals its child and then the group, which is one request. */
	take_signal(number, 0);
	if (terminal->whole) {
		foreground = tcgetpgrp(terminal->master);
		kill(foreground > 1 ? -foreground : child->pid, number);
	} else if (getpgid(child->pid) != getpgrp()) {
		kill(child->pid, number);
	}
}

static _Noreturn void
give_up(int failures)
{
	int error = errno;

	_exit(write(failures, &error, sizeof(error)) < 0 ? 1 : EXIT_NOT_STARTED);
}

/* Mirrors the command until it ends. */
static _Noreturn void
lead_session(pid_t command, const struct signals *signals)
{
	for (;;) {
		int number = sigwaitinfo(&signals->taken, NULL), status;

		if (signal_is_for_command(number))
			kill(command, number);
		if (waitpid(command, &status, WNOHANG | WUNTRACED) <= 0)
			continue;
		if (!WIFSTOPPED(status)) {
			tcsetpgrp(STDIN_FILENO, getpid());
			end_like(status);
		}
		raise(SIGSTOP);
		kill(-command, SIGCONT);
	}
}

/*
 * Returns in the foreground job of a new session. Were the command its leader, Ctrl-Z would not
 * stop it, and its end would hang up on whatever it left running.
 */
static void
enter_session(int slave, int failures, const struct signals *signals)
{
	sigset_t background_write;
	pid_t command;

	sigemptyset(&background_write);
	sigaddset(&background_write, SIGTTOU);
	sigprocmask(SIG_BLOCK, &background_write, NULL);
	if (setsid() < 0 || ioctl(slave, TIOCSCTTY, 0) < 0 || dup2(slave, STDIN_FILENO) < 0)
		give_up(failures);
	command = fork();
	if (command < 0)
		give_up(failures);
	if (command > 0) {
		close(failures);
		prctl(PR_SET_NAME, "session-leader");
		lead_session(command, signals);
	}
	setpgid(0, 0);
	tcsetpgrp(STDIN_FILENO, getpid());
}

int
child_start(struct child *child, char *const *argv, const int outputs[2],
            const struct terminal *terminal, const struct signals *signals)
{
	int failures[2], error = 0;

	if (pipe2(failures, O_CLOEXEC) < 0)
		return errno;
	child->pid = fork();
	if (child->pid == 0) {
		dup2(outputs[0], STDOUT_FILENO);
		dup2(outputs[1], STDERR_FILENO);
		if (terminal->whole) {
			close(terminal->master);
			enter_session(outputs[0], failures[1], signals);
		}
		sigaction(SIGCHLD, &signals->original_child_action, NULL);
		sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
		execvp(argv[0], argv);
		give_up(failures[1]);
	}
	if (child->pid < 0)
		error = errno;
	close(failures[1]);
	if (read(failures[0], &error, sizeof(error)) > 0)
		waitpid(child->pid, NULL, 0);
	close(failures[0]);
	return error;
}

void
child_release(struct child *child)
{
	kill_and_reap(&child->witness);
	if (child->witness_fd >= 0)
		close(child->witness_fd);
}
