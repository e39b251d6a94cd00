/* Reads a log into the runs that it holds: the one entry to parsers/. */
#pragma once

#include "parsers/format.h"
#include "parsers/identity.h"

#define LOG_MOST_UNPACKED ((uint64_t)2048 * MIB(1))

struct log {
	VEC(struct run *) runs;          /* oldest first; never empty */
	VEC(struct identity) identities; /* one for each run */
	bool recognised;                 /* as a tool's, even if it was then refused */
};

/* `path` is a file, an archive, a directory or "-" for standard input. Errors name it. */
int log_read_path(struct arena *arena, const char *path, const struct log_options *options,
                  struct log *log, struct err *err);
int log_read_source(struct arena *arena, const char *name, struct source source,
                    const struct log_options *options, struct log *log, struct err *err);

/* The index of the run that people mean: the last deployment, or else teardown, or else run. */
size_t log_default_run(const struct log *log);
