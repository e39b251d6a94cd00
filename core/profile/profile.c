/* Runs the stages of a profile. */
#include "core/profile/schedule.h"

struct ranked {
	msec time;
	int32_t step;
};

static int
compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->step, b->step);
}

static void
rank_steps(struct schedule *schedule)
{
	const struct run *run = schedule->run;
	struct ranked *ranking = ARENA_ARRAY(schedule->scratch, struct ranked, run->steps.count);
	size_t count = 0;

	for (size_t i = 0; i < run->steps.count; i++) {
		const struct timing *timing = &schedule->profile->timings[i];

		if (!run->steps.items[i].background && msec_known(timing->own) &&
		    (timing->leaf || timing->own > 0))
			ranking[count++] = (struct ranked){timing->own, (int32_t)i};
	}
	sort_items(ranking, count, sizeof(*ranking), compare_ranked);
	for (size_t i = 0; i < count; i++)
		*VEC_PUSH(schedule->arena, &schedule->profile->longest) = ranking[i].step;
}

struct profile *
profile_with_hints(struct arena *arena, const struct run *run, struct path_hints hints)
{
	struct profile *profile = ARENA_NEW(arena, struct profile);
	struct schedule schedule = {.arena = arena,
	                            .scratch = arena_open(),
	                            .profile = profile,
	                            .run = run,
	                            .hints = hints};

	profile->run = run;
	profile->unnamed = MSEC_UNKNOWN;
	profile->timings = ARENA_ARRAY(arena, struct timing, run->steps.count);
	schedule_place_steps(&schedule);
	schedule_follow_edges(&schedule);
	schedule_explain_waits(&schedule);
	schedule_find_path(&schedule);
	if (!hints.path_only) {
		schedule_find_slack(&schedule);
		schedule_find_root_causes(&schedule);
		schedule_find_blanks(&schedule);
		rank_steps(&schedule);
	}
	arena_close(schedule.scratch);
	return profile;
}

struct profile *
profile_run(struct arena *arena, const struct run *run)
{
	return profile_with_hints(arena, run, (struct path_hints){0});
}

const char *
link_name(enum link link)
{
	static const char *const names[] = {NULL, "dependency", "lock", "inferred"};

	return names[link];
}
