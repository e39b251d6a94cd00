#include "core/analysis/profile.h"

struct profile *
profile_run(struct arena *arena, const struct run *run)
{
	struct profile *profile = ARENA_NEW(arena, struct profile);

	profile->run = run;
	profile->timings = ARENA_ARRAY(arena, struct timing, run->steps.count);
	return profile;
}
