/* What a diff shows beside its causes. */
#pragma once

#include "core/analysis/match.h"

/* Fills in the diff's lists of changes, its commits and the notes of its causes. */
void evidence_gather(struct match *match);
/* Pairs added steps with the removed ones that they most likely are. */
void evidence_find_renames(struct match *match);
void evidence_measure_overlap(struct match *match);
