/* A log's clock, kept steady where it is set: by a machine's uptime, or by a leap of years. */
#pragma once

#include "core/base/msec.h"

/* Times are on the clock as it was at first. Zero it to start. */
struct steady_clock {
	msec set_by; /* how far it has been set in all */
	msec latest; /* as the log wrote it */
	msec boot;   /* the steady time less the uptime */
	bool has_ticked, has_boot;
	/* The longest leaps forward and back since the last uptime. */
	struct clock_leap {
		msec size;
		uint32_t line; /* the first after it */
	} forward, back;
};

/* Returns the steady time. */
msec clock_tick(struct steady_clock *clock, msec at, uint32_t line);
/*
 * After the tick of a line that tells the uptime. If the clock turns out to have been set, the
 * times from the leap's line on were too late by its size; otherwise that is 0.
 */
struct clock_leap clock_check(struct steady_clock *clock, msec uptime);
