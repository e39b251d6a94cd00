/* Turns a RUN argument into a run: from a file, or from the server. */
#pragma once

#include "client/command.h"

extern const struct flag format_flag;
extern const struct flag max_unpacked_flag;
extern const struct flag since_flag;
extern const struct flag until_flag;

/* Leaves alone the one that is not given. */
int period_from_args(const struct args *args, msec *since, msec *until, struct err *err);

struct loaded_run {
	const char *name; /* for people */
	struct run *run;
	const struct baseline *baseline; /* for SERIES@baseline, whose `run` is the usual one */
	size_t runs_in_file;
	const char *identity;        /* see parsers/identity.h */
	const char *former_identity; /* what naming 0 made of the same log; may be NULL */
};

typedef VEC(struct loaded_run) loaded_runs;

/* Prints the run's warnings. */
int load_run(struct invocation *invocation, const char *argument, struct loaded_run *loaded,
             struct err *err);
/* Appends to `runs`. With `all`, a file gives each of its runs, oldest first. */
int load_runs(struct invocation *invocation, const char *argument, bool all, loaded_runs *runs,
              struct err *err);
