/* The progress and the summary of many runs that are sent at once. */
#pragma once

#include "core/base/buffer.h"
#include "core/model/run.h"
#include "core/model/verdict.h"

struct run_batch {
	size_t total;
	size_t verdicts[VERDICT_COUNT]; /* of the runs that are new */
	size_t stored, known;           /* `known` were stored before */
	size_t out_of_order;
	msec first, last; /* of their starts */
	msec next_draw_at;
	bool draws;
};

struct run_batch batch_begin(size_t total);
/* Moves the bar on standard error, if that is a terminal. */
void batch_count(struct run_batch *batch, const struct run *run, enum verdict verdict,
                 bool duplicate);
void batch_end(const struct run_batch *batch, const char *series, struct buffer *out);
