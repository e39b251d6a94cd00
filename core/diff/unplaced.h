/* Steps with a duration but no start inside one that has both: a clockless tool in a CI job. */
#pragma once

#include "core/diff/tally.h"

struct unplaced;

struct unplaced *unplaced_find(struct match *match) NEVER_NULL;
/* Books as much of `delta` as the steps inside `host` explain, largest first, and returns that. */
msec unplaced_book(const struct unplaced *unplaced, struct tally *tally, const struct step *host,
                   msec delta);
