/* Reads a log into the runs that it holds: the one entry to parsers/. */
#pragma once

#include "parsers/format.h"
#include "parsers/identity.h"

#define LOG_MOST_UNPACKED ((uint64_t)2048 * MIB(1))

struct log_options {
	const struct format *format;       /* NULL to detect it */
	const struct format *extra_format; /* bids beside the built-in ones; may be NULL */
	uint64_t most_unpacked;            /* bytes; 0 for LOG_MOST_UNPACKED */
	bool anonymous; /* spares a digest of every line: identities are of no use */
	/* Optional. Called after every read, with the bytes read so far. */
	void (*progress)(void *context, uint64_t bytes_read);
	void *progress_context;
};

struct log {
	VEC(struct run *) runs;          /* oldest first; never empty */
	VEC(struct identity) identities; /* one for each run */
};

/* `path` is a file, an archive, a directory or "-" for standard input. Errors name it. */
int log_read_path(struct arena *arena, const char *path, const struct log_options *options,
                  struct log *log, struct err *err);
int log_read_source(struct arena *arena, const char *name, struct source source,
                    const struct log_options *options, struct log *log, struct err *err);

/* The index of the run that people mean: the last deployment, or else teardown, or else run. */
size_t log_default_run(const struct log *log);
