/* Sibling instances of one step, such as x[0] and x[1], slow down for one cause. */
#pragma once

#include "core/base/arena.h"

/* The key without what tells instances apart: the text in brackets, and `.0`, `/0`, `-0`, `#2`. */
const char *family_of(struct arena *arena, const char *key) NEVER_NULL;
bool same_family(const char *key, const char *other);
/* For a report: "*" stands for each instance, and for the object in "owner/action:object". */
const char *family_pattern(struct arena *arena, const char *key) NEVER_NULL;
