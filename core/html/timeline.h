/* The timeline of one run, or of a run beside its baseline: its rows, and their markup. */
#pragma once

#include "core/html/parts.h"

/* One step, in either run or both. */
struct lane {
	const char *key;
	const struct step *now;      /* NULL when removed */
	const struct step *before;   /* NULL in `show`, or when added */
	const struct change *change; /* NULL in `show`, and for a background step */
	const struct timing *timing; /* of `now` */
	VEC(const struct note *) notes;
	struct lane *parent;
	VEC(struct lane *) children; /* those that are kept, in the order of their rows */
	double weight;               /* how much it matters */
	bool named;                  /* the report names it above the timeline */
	bool kept;                   /* it has a row */
	bool notable;                /* its row is in sight when the page opens */
};

struct timeline {
	const struct profile *profile;
	const struct diff *diff;  /* NULL in `show` */
	const struct run *before; /* NULL when there is one run */
	bool run_has_clock;
	bool clock; /* both runs have one; otherwise every bar begins at 0 */
	struct scale scale;
	struct lane root; /* no step: the parent of the outermost ones */
	size_t left_out;
};

/* Chooses the rows, and fills in `html->ids`. `diff` may be NULL. */
struct timeline *html_timeline_plan(struct html *html, const struct profile *profile,
                                    const struct diff *diff);
void html_timeline(struct html *html, const struct timeline *timeline);

/* What a diff calls its baseline: "usual" or "before". */
const char *html_baseline_word(const struct diff *diff);
