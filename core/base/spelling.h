/* Finds the word that a mistyped one was meant to be. */
#pragma once

#include "core/base/str.h"
#include "core/base/vec.h"

/* The one of `known` that is a slip or two from `typed`, or else the only one that it begins. */
const char *spelling_nearest(struct str typed, const text_list *known);
