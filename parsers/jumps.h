/* Takes a clock's jumps out of a draft: summer time in stamps with no zone, or a clock being set.
 */
#pragma once

#include "parsers/draft.h"

/* A smaller disagreement is put down to buffers and rounding. */
#define LEAST_JUMP MINUTE

/* Moves the times after each jump and warns of it; only warns if no jump explains the times. */
void jumps_mend(struct arena *scratch, struct draft *draft);
