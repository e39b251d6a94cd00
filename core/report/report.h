/* Renders profiles and diffs. Renderers decide nothing, and append to a buffer. */
#pragma once

#include "core/base/buffer.h"
#include "core/diff/diff.h"
#include "core/model/period.h"
#include "core/profile/what_if.h"

struct report_style {
	size_t width; /* of the terminal, in columns; 0 when the output is not one */
	bool colour;
	bool all_steps; /* list every step, not only those that matter most */
};

/* All names are clean text (see text.h). */
struct show_report {
	const struct profile *profile;
	const char *name; /* a path, or "prod@7" */
	size_t runs_in_file;
	const struct what_if *what_if; /* may be NULL */
};

struct diff_report {
	const struct diff *diff;
	struct judgement judgement;
	const char *before_name; /* a path or stored run; NULL for a baseline of many */
	const char *after_name;
	/* For `submit`, and otherwise NULL. `stored_as` is also NULL when nothing was stored. */
	const char *series;
	const char *stored_as;
	const char *left_out; /* why the run does not join the baseline, or NULL */
	const char *url;      /* of this diff on the server, or NULL */
};

/* What an output must know of a run, as it invents no times. */
enum needs {
	NEEDS_NOTHING,
	NEEDS_STARTS, /* when steps began, from the start of the run */
	NEEDS_DATES,  /* the same, and when the run began and ended */
};

/* One value of --output. */
struct renderer {
	const char *name;
	const char *alias; /* may be NULL */
	enum needs needs;
	bool draws_baseline; /* the earlier side of a diff must meet `needs` too */
	bool tells_what_if;
	bool repeatable; /* several reports may follow one another on one stream */
	void (*show)(struct buffer *out, const struct show_report *report,
	             const struct report_style *style);
	/* May be NULL. */
	void (*period)(struct buffer *out, const struct period_report *report,
	               const struct report_style *style);
	void (*diff)(struct buffer *out, const struct diff_report *report,
	             const struct report_style *style);
};
