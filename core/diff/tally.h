/* Collects the parts of a change in time, and turns them into a short list of causes. */
#pragma once

#include "core/diff/usual_path.h"

struct tally {
	struct match *match;
	VEC(struct cause) entries;
	msec total; /* of the entries */
};

/* Books `delta` to a step, as slower, faster, added, removed or retried. */
struct cause *tally_book_step(struct tally *tally, const struct change *change, msec delta);
struct cause *tally_book(struct tally *tally, enum cause_kind kind, enum cause_scope scope,
                         msec delta);
/* Sets the diff's causes. What is not booked becomes the remainder, so they sum to its delta. */
void tally_close(struct tally *tally);

/* Each of these books the whole of the diff's delta, for its basis. */
void account_for_wall_time(struct tally *tally, struct usual_path path);
void account_for_steps(struct tally *tally);
/* For wall times whose steps have lengths but no starts. */
void account_for_stages(struct tally *tally);
