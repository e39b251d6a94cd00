/* Turns a parser's draft into a run, by the rules in draft.h. */
#pragma once

#include "parsers/draft.h"

/* The run has copies, in `arena`. The draft is used up. */
int build_run(struct arena *arena, struct draft *draft, struct run **built, struct err *err);

/* `wanted`, or else with "#2", "#3". `taken` starts zeroed, and borrows the keys. */
const char *unique_key(struct arena *arena, struct arena *scratch, struct map *taken,
                       const char *wanted);
