/* Runs a command, passing on all that it reads and writes. It never parses or calls a server. */
#pragma once

#include "client/live/child.h"
#include "client/live/stamped.h"

/* On the pipe of notices, a line that begins with this replaces the status line. */
#define STATUS_MARK "\t"

/* The process that reads the log meanwhile. */
struct lookout {
	pid_t pid;   /* 0 if there is none */
	int notices; /* lines for standard error; -1 if there are none */
};

struct ending {
	int start_error; /* an errno; unless it is 0, nothing else is set */
	int write_error; /* an errno, if some of its output could not be passed on */
	int wait_status;
	msec wall;
	bool typed_interrupt; /* Ctrl-C went to the command alone, and not to our caller */
};

/* `argv` ends with NULL. The lookout is gone afterwards. */
struct ending relay_command(char *const *argv, const struct signals *signals,
                            struct stamped_log *log, struct lookout lookout);
