/* The critical path, slack, waits and root causes of one run. */
#include "core/profile/profile.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

static const char *
keys_of(struct arena *arena, const struct run *run, const step_list *steps)
{
	const char *text = "";

	VEC_EACH(step, steps)
		text = arena_printf(arena, "%s%s%s", text, *text ? " " : "",
		                    run->steps.items[*step].key);
	return text;
}

static const char *
path_of(struct arena *arena, const struct run *run)
{
	return keys_of(arena, run, &profile_run(arena, run)->critical_path);
}

static const char *
root_causes_of(struct arena *arena, const struct run *run)
{
	return keys_of(arena, run, &profile_run(arena, run)->root_causes);
}

static const struct timing *
timing_of(struct arena *arena, const struct run *run, const char *key)
{
	return profile_timing(profile_run(arena, run), step_named(run, key));
}

static void
path_is_inferred_from_timing(void **state)
{
	struct run *run = sketch_run(*state, "net:0+5 db:5+20 cache:5+8 app:25+5");

	assert_string_equal(path_of(*state, run), "net db app");
	assert_true(profile_run(*state, run)->path_inferred);
	assert_int_equal(timing_of(*state, run, "db")->slack, 0);
	assert_int_equal(timing_of(*state, run, "cache")->slack, 12 * SECOND);
	assert_true(timing_of(*state, run, "cache")->slack_inferred);
}

static void
edges_beat_coincidence(void **state)
{
	struct run *run = sketch_run(*state, "db:0+10 dns:0+10.1 app:10.2+5");

	assert_string_equal(path_of(*state, run), "dns app");
	sketch_edge(*state, run, "app", "db");
	assert_string_equal(path_of(*state, run), "db app");
	assert_false(profile_run(*state, run)->path_inferred);
}

static void
slack_runs_along_edges(void **state)
{
	struct run *run = sketch_run(*state, "db:0+30 a:0+5 b:5+5 other:0+6 c:6+20 app:30+1");

	sketch_edge(*state, run, "b", "a");
	sketch_edge(*state, run, "app", "b");
	sketch_edge(*state, run, "app", "db");
	assert_int_equal(timing_of(*state, run, "a")->slack, 20 * SECOND);
	assert_false(timing_of(*state, run, "a")->slack_inferred);
}

static void
path_descends_into_steps_and_through_groups(void **state)
{
	struct run *run = sketch_run(*state, "s:0+20 s/a:1+5 s/b:1+9 s/c:10+8 g:20+9 g/x:20+9");

	sketch_step(run, "g")->group = true;
	assert_string_equal(path_of(*state, run), "s s/b s/c g/x");
	assert_int_equal(timing_of(*state, run, "s")->own, 3 * SECOND);
	assert_int_equal(timing_of(*state, run, "s/a")->slack, 4 * SECOND);
}

static void
path_survives_rounding_instants_and_cycles(void **state)
{
	struct run *run = sketch_run(*state, "z:0+2 a:0+11 i:10+0 j:10+0 b:10+5");
	struct run *instants = sketch_run(*state, "a:0+4 i:5+0 j:5+0 b:5+5");

	sketch_step(run, "a")->resolution = SECOND;
	assert_string_equal(path_of(*state, run), "a i j b");
	sketch_edge(*state, instants, "i", "j");
	sketch_edge(*state, instants, "j", "i");
	sketch_edge(*state, instants, "a", "b");
	assert_string_equal(path_of(*state, instants), "a i j b");
}

static void
no_clock_gives_no_path(void **state)
{
	struct run *run = sketch_run(*state, "a:5 b:9");

	assert_string_equal(path_of(*state, run), "");
	assert_false(msec_known(timing_of(*state, run, "a")->slack));
	assert_string_equal(keys_of(*state, run, &profile_run(*state, run)->longest), "b a");
}

static void
wait_names_the_longest_holder(void **state)
{
	struct run *run = sketch_run(*state, "a:0+50 tick:50+30 b:80+10 late:90+1");
	const struct profile *profile;

	VEC_EACH(step, &run->steps)
		step->lock = "machine";
	sketch_step(run, "tick")->background = true;
	sketch_step(run, "late")->wait = 60 * SECOND;
	sketch_step(run, "b")->wait = 70 * SECOND;
	profile = profile_run(*state, run);
	assert_int_equal(profile->waits.count, 2);
	assert_string_equal(run->steps.items[profile->waits.items[0].blocker].key, "a");
	assert_int_equal(profile->waits.items[0].held, 40 * SECOND);
	assert_string_equal(run->steps.items[profile->waits.items[1].blocker].key, "tick");
	assert_string_equal(path_of(*state, run), "a b late");
	assert_int_equal(timing_of(*state, run, "late")->link, LINK_LOCK);
}

static void
root_cause_is_neither_parent_nor_victim(void **state)
{
	struct run *run = sketch_run(*state, "s:0+9 s/bad:0+5 s/victim:0+9 cut:0+9");

	run->outcome = RUN_FAILED;
	sketch_step(run, "s")->outcome = sketch_step(run, "s/bad")->outcome = STEP_FAILED;
	sketch_step(run, "s/victim")->outcome = STEP_CANCELLED;
	sketch_step(run, "cut")->outcome = STEP_UNFINISHED;
	assert_string_equal(root_causes_of(*state, run), "s/bad");
}

static void
hang_is_what_the_rest_waits_for(void **state)
{
	struct run *run = sketch_run(*state, "m:0+9 m/stuck:0+9 next:0+9 next/inner:0+9");

	run->outcome = RUN_INCOMPLETE;
	VEC_EACH(step, &run->steps)
		step->outcome = STEP_UNFINISHED;
	sketch_edge(*state, run, "next", "m/stuck");
	assert_string_equal(root_causes_of(*state, run), "m/stuck");
	sketch_edge(*state, run, "m/stuck", "next");
	assert_string_equal(root_causes_of(*state, run), "m/stuck next/inner");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(path_is_inferred_from_timing),
		ARENA_TEST(edges_beat_coincidence),
		ARENA_TEST(slack_runs_along_edges),
		ARENA_TEST(path_descends_into_steps_and_through_groups),
		ARENA_TEST(path_survives_rounding_instants_and_cycles),
		ARENA_TEST(no_clock_gives_no_path),
		ARENA_TEST(wait_names_the_longest_holder),
		ARENA_TEST(root_cause_is_neither_parent_nor_victim),
		ARENA_TEST(hang_is_what_the_rest_waits_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
