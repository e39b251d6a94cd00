#include "parsers/input/trail.h"

/* Every line is kept up to twice this, then every second up to four times this, and so on. */
enum {
	LINES_PER_STRIDE = 8192
};

static size_t
slot_of(uint32_t line, bool *is_kept)
{
	unsigned doublings = 0;

	if (line >= 2 * LINES_PER_STRIDE)
		doublings = (unsigned)(__builtin_clz(LINES_PER_STRIDE) - __builtin_clz(line));
	*is_kept = line >> doublings << doublings == line;
	return (size_t)doublings * LINES_PER_STRIDE + (line >> doublings);
}

void
trail_record(struct trail *trail, uint32_t line, uint64_t digest)
{
	bool is_kept;
	size_t slot = slot_of(line, &is_kept);

	if (!is_kept)
		return;
	while (trail->digests.count <= slot)
		*VEC_PUSH(trail->arena, &trail->digests) = 0;
	trail->digests.items[slot] = digest;
}

uint64_t
trail_digest(const struct trail *trail, uint32_t line)
{
	bool is_kept;
	size_t slot = slot_of(line, &is_kept);

	return slot < trail->digests.count ? trail->digests.items[slot] : 0;
}

struct trail
trail_copy(struct arena *arena, const struct trail *trail)
{
	size_t count = trail->digests.count;

	return (struct trail){
		arena,
		{arena_copy(arena, trail->digests.items, count, sizeof(uint64_t)), count, count}};
}
