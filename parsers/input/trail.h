/* The digests of a file's first line, its first two lines, and so on. Appending changes none. */
#pragma once

#include "core/base/vec.h"

/* Zero it and set `arena` to start. */
struct trail {
	struct arena *arena;
	VEC(uint64_t) digests;
};

/* Lines come in order, but may be repeated from any earlier one. */
void trail_record(struct trail *trail, uint32_t line, uint64_t digest);
/* Far into a file, this is the digest up to a line shortly before. 0 for line 0. */
uint64_t trail_digest(const struct trail *trail, uint32_t line);
struct trail trail_copy(struct arena *arena, const struct trail *trail);
