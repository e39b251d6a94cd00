/* Time in milliseconds: a duration, an offset, or an instant since the Unix epoch. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/str.h"

typedef int64_t msec;

/* Unknown is not zero. Test with msec_known before any arithmetic. */
#define MSEC_UNKNOWN INT64_MIN
#define SECOND ((msec)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* No duration is longer (100 years), so sums over a run's steps cannot overflow. */
#define MSEC_LONGEST (36525 * DAY)

static inline bool
msec_known(msec time)
{
	return time != MSEC_UNKNOWN;
}

/* The earlier or later of two times, ignoring an unknown one. */
static inline msec
msec_min(msec a, msec b)
{
	return !msec_known(a) || (msec_known(b) && b < a) ? b : a;
}

static inline msec
msec_max(msec a, msec b)
{
	return a > b ? a : b; /* unknown is the smallest value */
}

/* Unknown if either is. */
static inline msec
msec_add(msec a, msec b)
{
	return msec_known(a) && msec_known(b) ? a + b : MSEC_UNKNOWN;
}

static inline msec
msec_sub(msec a, msec b)
{
	return msec_known(a) && msec_known(b) ? a - b : MSEC_UNKNOWN;
}

/* Only client/ and server/ read the clock; everything else is given `now`. */
msec msec_now(void);
msec msec_monotonic(void);

/* Takes a Go duration: "0s", "1h2m3s", "00m10s", "13.069719754s", "457ms"; also "2d". */
bool msec_take_duration(struct str *s, msec *duration);
/* Takes decimal seconds: "12", "0.25". */
bool msec_take_seconds(struct str *s, msec *duration);

/* Returned by value, so `msec_format(d).text` can be an argument to printf. */
struct time_text {
	char text[40];
};

/* "457ms", "5.5s", "47s", "4m02s", "2h48m57s"; "-" when unknown. */
struct time_text msec_format(msec duration);
/* The same with a sign. */
struct time_text msec_format_change(msec change);
/* Exact decimal seconds: "12", "-0.25". */
struct time_text msec_format_seconds(msec duration);
/* RFC 3339 in UTC, with milliseconds if there are any; "-" when unknown. */
struct time_text msec_format_date(msec instant);
