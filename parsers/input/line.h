/* One line of a log, with what wrappers and terminals added to it taken off. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/stamp.h"

/*
 * Every timestamp at the start of a line is taken off, whoever wrote it, so a parser matches on
 * `text` and finds its tool's own timestamp, or else the wrapper's, in `stamp`. For the line
 *     "[2025-04-01T16:37:14.345Z] 2025-04-01 16:37:12Z   [stack]: CREATE_COMPLETE"
 * `stamp` is 16:37:12, `indented` is "  [stack]: ..." and `text` is "[stack]: ...".
 * The slices are borrowed until the next line, hold no CR or LF, and may hold any other bytes.
 */
struct line {
	struct str text;     /* `indented` without blanks at either end */
	struct str indented; /* what follows the timestamps */
	struct str whole;    /* with the timestamps; only colour codes and a BOM are gone */
	struct stamp stamp;  /* the innermost; one with no date or year counts on past midnight */
	uint32_t number;     /* from 1, counting line feeds */
	bool cut;            /* it was longer than LINE_MAX_BYTES */
	bool unterminated;   /* the input ends in it, so its end may be missing */
};

/* What reading a line must remember of the lines before it. Zero it to start. */
struct line_history {
	msec latest[STAMP_DATED]; /* for each kind of stamp that rolls over */
	bool seen[STAMP_DATED];
	bool seen_leap_day;
	bool skipped_leap_day; /* stamps with no year went from February to March without one */
};

/* Fills the slices and the stamp from `raw`. They may point into `scratch`. */
void line_unwrap(struct line *line, struct str raw, struct line_history *history,
                 struct buffer *scratch);
