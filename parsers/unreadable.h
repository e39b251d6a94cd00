/* Counts the lines that are a format's own but cannot be read, for one warning at the end. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct unreadable {
	size_t count;
	uint32_t first_line;
};

static inline void
unreadable_add(struct unreadable *unreadable, uint32_t line)
{
	if (unreadable->count++ == 0)
		unreadable->first_line = line;
}
