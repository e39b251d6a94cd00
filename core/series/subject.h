/* The readings of one subject, and which of them its change points leave to be learned from. */
#pragma once

#include "core/series/comparison.h"

/* Where a comparison keeps the changes of the total. No key has a line end. */
#define TOTAL_SLOT "\n"

/* A trial's runs lie among its target's, so they are numbered as if they all came last. */
uint32_t trial_number(const struct comparison *c, int64_t run);
/* Whether a change point leaves the reading of `run` to be learned from. */
bool change_spares(const struct comparison *c, const struct change_link *change, int64_t run,
                   bool pinned);
/* A level that nobody accepted falls with its runs, if they are excluded or deleted. */
bool change_is_in_force(const struct change_link *change, const struct sample *sample);
struct subject subject_new(const struct comparison *c, const char *key);
/* `sample` is its learned readings. */
void subject_find_usual(const struct comparison *c, struct subject *subject,
                        const struct sample *sample);
