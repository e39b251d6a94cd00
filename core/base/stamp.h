/* Timestamps as logs write them. */
#pragma once

#include "core/base/msec.h"

enum stamp_kind {
	STAMP_NONE,
	STAMP_TIME_OF_DAY, /* `at` counts from a midnight */
	STAMP_NO_YEAR,     /* `at` counts from a new year */
	STAMP_DATED,       /* `at` counts from the Unix epoch; UTC when the log names no zone */
};

struct stamp {
	enum stamp_kind kind;
	msec at;         /* unknown with STAMP_NONE */
	msec resolution; /* SECOND, or finer with a fraction */
};

#define NO_STAMP ((struct stamp){STAMP_NONE, MSEC_UNKNOWN, MSEC_UNKNOWN})

/*
 * Reads one of these, each with an optional fraction after "." or ",":
 *   2025-04-01T16:37:12Z   2025-04-01 16:37:12+05:30   2025/04/01 16:37:12
 *   Apr  1 16:37:12        16:37:12                    2025-04-01CEST16:37:12+02:00
 * Returns its length, or 0 if `text` begins with none.
 */
size_t stamp_scan(struct str text, struct stamp *stamp);

static inline bool
stamp_take(struct str *s, struct stamp *stamp)
{
	size_t len = stamp_scan(*s, stamp);

	*s = str_skip(*s, len);
	return len > 0;
}

/* The minute of the last dated stamp, which the next in a log nearly always shares. Zero it. */
struct stamp_memo {
	char text[sizeof("2025-04-01T16:37") - 1];
	msec at;
	bool known;
};

/* The same results as stamp_scan, sooner. */
size_t stamp_scan_next(struct str text, struct stamp_memo *memo, struct stamp *stamp);

static inline bool
stamp_take_next(struct str *s, struct stamp_memo *memo, struct stamp *stamp)
{
	size_t len = stamp_scan_next(*s, memo, stamp);

	*s = str_skip(*s, len);
	return len > 0;
}

/* For a text that holds nothing else; NO_STAMP if it is not one. */
struct stamp stamp_parse(struct str text);
/* Takes "Jan" to "Dec" as 1 to 12. */
bool stamp_take_month(struct str *s, int *month);
/* The instant at which a day begins, in UTC. */
msec stamp_midnight(int year, int month, int day);
