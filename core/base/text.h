/* Makes untrusted bytes safe to keep and show. */
#pragma once

#include "core/base/arena.h"

/*
 * Returns valid UTF-8 of at most `limit` bytes with no control or direction characters: white
 * space becomes a space and the others U+FFFD. Longer text is cut and ends in "...".
 */
const char *text_clean(struct arena *arena, struct str text, size_t limit) NEVER_NULL;
/* True when text_clean would change nothing but the length. */
bool text_is_clean(struct str text);
/* The columns that clean text takes on a terminal. */
size_t text_width(struct str text);
/* The bytes in the first character of non-empty clean text; `width` gets its columns. */
size_t text_next(struct str text, size_t *width);
/* Two lower-case digits for each byte. */
const char *text_hex(struct arena *arena, const unsigned char *bytes, size_t count) NEVER_NULL;
/* "1 step", "2 steps". */
const char *text_count(struct arena *arena, size_t count, const char *noun) NEVER_NULL;
const char *text_number(struct arena *arena, int64_t number) NEVER_NULL;
