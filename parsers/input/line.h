/* One line of a log, with what wrappers and terminals added to it taken off. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/stamp.h"

/*
 * Every timestamp at the start of a line is taken off, whoever wrote it, so a parser matches on
 * `text` and finds its tool's own timestamp, or else the wrapper's, in `stamp`. For the line
 *     "[2025-04-01T16:37:14.345Z] 2025-04-01 16:37:12Z   [stack]: CREATE_COMPLETE"
 * `stamp` is 16:37:12, `indented` is "  [stack]: ..." and `text` is "[stack]: ...".
 * What a wrapper writes after its timestamp goes too: GitLab's stream, the "HOST UNIT[PID]:" of
 * a system log, a marker such as "##[error]". A tool's stamp takes a missing date from the wrapper.
 * The slices are borrowed until the next line, hold no CR or LF, and may hold any other bytes.
 */
struct line {
	struct str text;     /* `indented` without blanks at either end */
	struct str indented; /* what follows the timestamps */
	struct str whole;   /* with the timestamps; only escapes, a BOM and leading NULs are gone */
	struct stamp stamp; /* the innermost; one with no date or year counts on past midnight */
	struct stamp outer; /* the outermost, if it has a date or is the only one */
	struct str origin;  /* "HOST UNIT" in a system log, and otherwise empty */
	int64_t pid;        /* of `origin` */
	uint32_t number;    /* from 1, counting line feeds */
	bool cut;           /* it was longer than LINE_MAX_BYTES */
	bool unterminated;  /* the input ends in it, so its end may be missing */
};

/* What reading a line must remember of the lines before it. Zero it to start. */
struct line_history {
	msec latest[STAMP_DATED]; /* for each kind of stamp that rolls over */
	bool seen[STAMP_DATED];
	bool seen_leap_day;
	bool skipped_leap_day; /* stamps with no year went from February to March without one */
	bool anchored;
	msec anchor;                /* from a tool's clock to its wrapper's, which knows the date */
	msec anchor_used_at;        /* on the wrapper's clock */
	struct stamp_memo memos[2]; /* of the outermost stamp, and of those inside it */
};

/* Fills the slices and the stamp from `raw`. They may point into `scratch`. */
void line_unwrap(struct line *line, struct str raw, struct line_history *history,
                 struct buffer *scratch);
/* The same for a line that is known to hold no escape character and no no-break space. */
void line_unwrap_plain(struct line *line, struct str raw, struct line_history *history);
/* The same for one that holds no tab either. */
void line_unwrap_usual(struct line *line, struct str raw, struct line_history *history);

/* "2026-11-05T15:27:20.257212Z 00O " begins a line, and "... 00O+" continues its stream's last. */
enum {
	GITLAB_STREAM_AT = 28,
	GITLAB_HEADER_BYTES = 32,
};

static inline bool
has_gitlab_header(struct str s)
{
	return s.len >= GITLAB_HEADER_BYTES && s.data[26] == 'Z' && s.data[27] == ' ' &&
	       is_digit(s.data[25]) && s.data[19] == '.' &&
	       (s.data[30] == 'O' || s.data[30] == 'E') &&
	       (s.data[31] == ' ' || s.data[31] == '+') &&
	       str_only((struct str){s.data + GITLAB_STREAM_AT, 2}, "0123456789abcdef");
}
