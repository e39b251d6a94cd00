/* One line on a terminal that shows how far a long read has come. */
#pragma once

#include "core/base/msec.h"

struct progress {
	uint64_t total; /* bytes; 0 when unknown */
	msec next_at;
	bool shown;
};

/* False when standard error is no terminal, and nothing is to be shown. */
bool progress_begin(struct progress *progress, const char *path);
/* `context` is the struct progress. */
void progress_show(void *context, uint64_t bytes_read);
void progress_end(const struct progress *progress);
