/* What a diff shows beside its causes. */
#pragma once

#include "core/diff/match.h"

/* Fills in the diff's lists of changes, its commits and the notes of its causes. */
void evidence_gather(struct match *match);
