/* What several runs say is usual. */
#include "core/diff/baseline.h"
#include <stdlib.h>

#include "core/stats/spread.h"
#include "proto/run.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

static const struct baseline *
checked_baseline(struct arena *arena, const struct run *const *runs, size_t count)
{
	const struct baseline *baseline = baseline_from_runs(arena, runs, count);
	struct err err;

	if (run_check(baseline->usual, &err) < 0)
		fail_msg("%s", err.text);
	return baseline;
}

static void
medians_are_taken_by_key(void **state)
{
	const struct run *runs[] = {sketch_run(*state, "a:0+10 b:10+1"),
	                            sketch_run(*state, "b:0+3 a:3+90"),
	                            sketch_run(*state, "a:0+12 b:12+2")};
	const struct baseline *baseline = checked_baseline(*state, runs, COUNT_OF(runs));

	assert_int_equal(step_named(baseline->usual, "a")->duration, 12 * SECOND);
	assert_int_equal(step_named(baseline->usual, "b")->duration, 2 * SECOND);
	assert_int_equal(baseline->usual->duration, 14 * SECOND);
	assert_int_equal(baseline->wall.slowest, 93 * SECOND);
	assert_int_equal(baseline->steps[0].count, 3);
	assert_int_equal(baseline->steps[0].fastest, 10 * SECOND);
	assert_in_range(baseline->steps[0].deviation, 2900, 3000);
}

static void
incremental_applies_give_steps_but_no_wall_time(void **state)
{
	const char *full = "a:0+10 b:10+10 c:20+10 d:30+10";
	const struct run *runs[] = {sketch_run(*state, full), sketch_run(*state, full),
	                            sketch_run(*state, "d:0+40"), sketch_run(*state, "d:0+50"),
	                            sketch_run(*state, "x:0+1")};
	const struct baseline *baseline = checked_baseline(*state, runs, COUNT_OF(runs));

	assert_int_equal(baseline->wall.count, 2);
	assert_int_equal(baseline->usual->duration, 40 * SECOND);
	assert_int_equal(step_named(baseline->usual, "d")->start, 30 * SECOND);
	assert_int_equal(step_named(baseline->usual, "d")->duration, 25 * SECOND);
	assert_int_equal(step_named(baseline->usual, "x")->outcome, STEP_SKIPPED);
	assert_int_equal(step_named(baseline->usual, "x")->duration, SECOND);
}

static void
failed_and_empty_runs_count_only_alone(void **state)
{
	struct run *failed = sketch_run(*state, "a:0+3 b:3+1");
	const struct run *runs[] = {failed, sketch_run(*state, ""),
	                            sketch_run(*state, "a:0+5 b:5+9")};
	const struct baseline *baseline;

	failed->outcome = RUN_FAILED;
	sketch_step(failed, "b")->outcome = STEP_FAILED;
	baseline = checked_baseline(*state, runs, 3);
	assert_int_equal(baseline->run_count, 1);
	assert_contains(baseline->usual->warnings.items[0], "leaves out 2 of its 3 runs");
	baseline = checked_baseline(*state, runs, 1);
	assert_int_equal(step_named(baseline->usual, "a")->duration, 3 * SECOND);
	assert_false(msec_known(step_named(baseline->usual, "b")->duration));
	assert_int_equal(checked_baseline(*state, runs + 1, 1)->usual->steps.count, 0);
}

/* Each run is within the limit, but hangs its steps under the deepest step of the other. */
static void
merged_nesting_stays_within_the_limit(void **state)
{
	const struct run *runs[2];

	for (int i = 0; i < 2; i++) {
		struct run *run = run_new(*state, "sketch");

		for (int depth = 0; depth < RUN_MAX_DEPTH; depth++) {
			int name = depth + (i == 0 ? RUN_MAX_DEPTH - 1 : 0);

			run_add_step(*state, run, arena_printf(*state, "s%d", name))->parent =
				depth - 1;
		}
		runs[i] = run;
	}
	assert_int_equal(checked_baseline(*state, runs, 2)->usual->steps.count,
	                 2 * RUN_MAX_DEPTH - 1);
}

/* The times are spread evenly, so that no outlier widens the deviation. */
static void
a_deviation_follows_the_median_distance(void **state)
{
	uint64_t seed = 2;

	for (size_t count = 1; count <= 64; count++) {
		msec times[64], room[64], median, deviation;

		for (size_t i = 0; i < count; i++)
			times[i] = (msec)(i * 1000 + random_below(&seed, 500));
		deviation = spread_of(times, count, room, &median).deviation;
		for (size_t i = 0; i < count; i++)
			room[i] = llabs(times[i] - median);
		assert_int_equal(deviation, (msec)((double)median_of(room, count) * 1.4826));
	}
}

static void
the_pattern_is_one_run_with_the_pauses_of_all(void **state)
{
	const struct run *runs[] = {sketch_run(*state, "a:1+30 b:31+12 b/c:32+10"),
	                            sketch_run(*state, "a:3+10 b:22+14 b/c:23+10"),
	                            sketch_run(*state, "a:2+10 b:17+13 b/c:18+10")};
	struct baseline *baseline = baseline_from_runs(*state, runs, COUNT_OF(runs));
	const struct placing expected[] = {{3 * SECOND, 10 * SECOND, 0, MSEC_UNKNOWN},
	                                   {22 * SECOND, 14 * SECOND, 5 * SECOND, 3 * SECOND},
	                                   {23 * SECOND, 10 * SECOND, 0, MSEC_UNKNOWN}};
	struct str frame;
	struct err err;

	assert_int_equal(baseline_encode(*state, baseline, &frame, &err), 0);
	assert_int_equal(baseline_decode(*state, frame, &baseline, &err), 0);
	assert_memory_equal(baseline->pattern.steps, expected, sizeof(expected));
	assert_int_equal(baseline->pattern.duration, 36 * SECOND);
	assert_int_equal(baseline->pattern.outside, 2 * SECOND);
	baseline->pattern.duration = MSEC_LONGEST + 1;
	assert_int_equal(baseline_encode(*state, baseline, &frame, &err), 0);
	assert_int_equal(baseline_decode(*state, frame, &baseline, &err), -1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(medians_are_taken_by_key),
		ARENA_TEST(the_pattern_is_one_run_with_the_pauses_of_all),
		ARENA_TEST(incremental_applies_give_steps_but_no_wall_time),
		ARENA_TEST(failed_and_empty_runs_count_only_alone),
		ARENA_TEST(merged_nesting_stays_within_the_limit),
		ARENA_TEST(a_deviation_follows_the_median_distance),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
