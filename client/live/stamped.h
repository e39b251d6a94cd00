/* The log of a command's output, in which each line begins with the time of its arrival. */
#pragma once

#include "client/command.h"

struct stamped_log {
	int fd;           /* -1 if there is none */
	const char *path; /* by which this process and its forks can read it */
	bool temporary;
	int error; /* the errno that stopped it; lines are missing unless this is 0 */
	uint64_t size;
	msec started_at;
	msec started_monotonic;
	struct buffer unwritten;
};

/* The line that one stream has begun. Zero it to start. */
struct open_line {
	struct buffer text;
	bool after_return;
};

/* Never fails: with `path` NULL or unusable (a warning), the log is a file with no name. */
void stamped_open(struct arena *arena, const char *path, struct stamped_log *log);
void stamped_close(struct stamped_log *log);
/* The time since it was opened, which setting the system's clock does not change. */
msec stamped_elapsed(const struct stamped_log *log);

void stamped_add(struct stamped_log *log, struct open_line *line, struct str bytes);
/* Writes what is left of the line, and frees it. */
void stamped_end_stream(struct stamped_log *log, struct open_line *line);
/* A whole line that is not the command's. A fork may write these meanwhile. */
void stamped_add_own(struct stamped_log *log, msec elapsed, const char *mark, struct str text);
