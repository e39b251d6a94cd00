/* The new run's steps over the runs before it: a table of times, and the noise that it shows. */
#pragma once

#include "core/series/judge.h"
#include "core/stats/shift.h"

struct column {
	struct past_run past;
	bool in_baseline;
	bool recent;    /* a change may have begun in it */
	bool same_work; /* as the new run */
	double factor;  /* how much slower than usual its steps were, as a logarithm */
	/* Its wall time or, with no clock, what its steps suggest; unknown for other work. */
	msec total;
};

struct window {
	const struct diff *diff;
	VEC(struct column) columns; /* oldest first; the last is the new run */
	struct map steps;           /* of the new run */
	msec *times;                /* of each step of the new run, for each column */
	bool has_factors;           /* there are enough steps to tell them from the run */
	struct noise noise;
};

/* Fills in the rest of a window that has its `diff`, and the first three fields of each column. */
void window_fill(struct arena *arena, struct window *window);

/* Of a step of the new run, unknown where the column has none. For a NULL step, the column's total.
 */
msec window_time(const struct window *window, const struct step *step, const struct column *column);
