/* Turns a RUN argument into a run: from a file, or from the server. */
#pragma once

#include "client/command.h"

extern const struct flag format_flag;

struct loaded_run {
	const char *name; /* for people */
	struct run *run;
	const struct baseline *baseline; /* for SERIES@baseline, whose `run` is the usual one */
	size_t runs_in_file;
	const char *identity; /* the same for the same run of the same content */
};

/* Prints the run's warnings. */
int load_run(struct invocation *invocation, const char *argument, struct loaded_run *loaded,
             struct err *err);
