/* What the caller knows beside the log, and how it wants the log read. */
#pragma once

#include "core/base/msec.h"

/* The process that wrote a log, where the reader ran it. */
struct process_facts {
	const char *command; /* its words, with blanks between them */
	msec started_at;
	msec ended_at;       /* unknown while it runs */
	const char *failure; /* how it ended; NULL unless it failed */
};

struct log_options {
	const struct format *format;         /* NULL to detect it */
	const struct format *extra_format;   /* bids beside the built-in ones; may be NULL */
	const struct process_facts *process; /* may be NULL */
	msec since, until;                   /* what lies outside is left out; 0 for no bound */
	uint64_t most_unpacked;              /* bytes; 0 for LOG_MOST_UNPACKED */
	bool anonymous;     /* spares a digest of every line: identities are of no use */
	bool growing;       /* more may be written to it, so its end ends nothing */
	bool begins_script; /* it is known to be a script's, however little it holds so far */
	/* Optional. Called after every read, with the bytes read so far. */
	void (*progress)(void *context, uint64_t bytes_read);
	void *progress_context;
};
