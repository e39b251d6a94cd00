/* Text that is put together in a fixed room, with no allocation. What does not fit is dropped. */
#pragma once

#include "core/base/str.h"

/* Set `len` to 0 to start. It holds more than any key, so one that is too long is seen to be. */
struct clipped {
	size_t len;
	char bytes[2048];
};

static inline struct str
clipped_str(const struct clipped *text)
{
	return (struct str){text->bytes, text->len};
}

static inline void
clipped_add(struct clipped *text, struct str part)
{
	part = str_first(part, sizeof(text->bytes) - text->len);
	/* GCC would make a bounded memcpy a slow `rep movs`. */
	if (part.len > 0)
		memmove(text->bytes + text->len, part.data, part.len);
	text->len += part.len;
}

static inline struct str
clipped_join(struct clipped *text, const struct str *parts, size_t count)
{
	text->len = 0;
	for (size_t i = 0; i < count; i++)
		clipped_add(text, parts[i]);
	return clipped_str(text);
}

/* Replaces the text with the slices, end to end. printf is several times slower. */
#define CLIPPED_JOIN(text, ...)                                                                    \
	clipped_join(text, (const struct str[]){__VA_ARGS__},                                      \
	             sizeof((const struct str[]){__VA_ARGS__}) / sizeof(struct str))
