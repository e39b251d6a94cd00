/* Names made of parts. Each event and each step needs one, and printf is several times slower. */
#pragma once

#include "core/model/run.h"

/* One byte more than a key may have, so that one which is too long is still seen to be. */
struct joined {
	char bytes[KEY_MAX_BYTES + 1];
};

/* The slices end to end in `room`, as far as they fit. */
#define JOIN(room, ...)                                                                            \
	join_parts(room, (const struct str[]){__VA_ARGS__},                                        \
	           sizeof((const struct str[]){__VA_ARGS__}) / sizeof(struct str))

static inline struct str
join_parts(struct joined *room, const struct str *parts, size_t count)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++) {
		struct str part = str_first(parts[i], sizeof(room->bytes) - len);

		if (part.len > 0)
			memcpy(room->bytes + len, part.data, part.len);
		len += part.len;
	}
	return (struct str){room->bytes, len};
}
