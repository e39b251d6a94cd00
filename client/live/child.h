/* Starts the command, and gives it the signals that it would have had without Lapwing. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "client/live/terminal.h"

struct signals {
	sigset_t taken;         /* blocked, to be waited for */
	sigset_t original_mask; /* this and the next are handed on to the command */
	struct sigaction original_child_action;
};

struct child {
	pid_t pid; /* the command, or the leader of its session, which stops and ends as it does */
	pid_t witness; /* see child_signal */
	int witness_fd;
};

/* From now on no signal that can be caught ends this process. */
void signals_take(struct signals *signals);
bool signal_is_for_command(int number);
/* Ends this process in the way that `wait_status` tells of. */
_Noreturn void end_like(int wait_status);
/* Forks a process that has /dev/null for its standard streams. */
pid_t fork_quiet(void);
/* Does nothing unless `*pid` is positive. */
void kill_and_reap(pid_t *pid);

/* Call this before opening anything that a fork must not hold. */
void child_prepare(struct child *child);
/* `outputs` become its standard output and error. Returns 0, or the errno of its failure. */
int child_start(struct child *child, char *const *argv, const int outputs[2],
                const struct terminal *terminal, const struct signals *signals);
/* Passes on a signal that this process got, unless the command got it too. */
void child_signal(const struct child *child, const struct terminal *terminal, int number);
void child_release(struct child *child);
