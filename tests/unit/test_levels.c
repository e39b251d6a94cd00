/* Where a history of times changes its level. */
#include "core/series/levels.h"
#include "tests/support/testing.h"

static level_list
levels_of(struct arena *arena, const msec *seconds, size_t count)
{
	msec *times = ARENA_ARRAY(arena, msec, count);

	for (size_t i = 0; i < count; i++)
		times[i] = seconds[i] * SECOND;
	return levels_find(arena, times, count, DEFAULT_THRESHOLDS);
}

#define LEVELS(...) levels_of(*state, (msec[]){__VA_ARGS__}, COUNT_OF(((msec[]){__VA_ARGS__})))

static void
a_rise_and_its_end_are_both_found(void **state)
{
	level_list levels = LEVELS(60, 61, 59, 60, 100, 102, 101, 60, 59, 61);

	assert_int_equal(levels.count, 3);
	assert_int_equal(levels.items[1].first, 4);
	assert_int_equal(levels.items[1].median, 101 * SECOND);
	assert_int_equal(levels.items[2].first, 7);
	assert_int_equal(levels.items[2].spread.count, 3);
}

static void
what_is_brief_small_or_two_sided_is_no_change(void **state)
{
	assert_int_equal(LEVELS(60, 60, 60, 200, 200, 60, 60, 60).count, 1);
	assert_int_equal(LEVELS(60, 60, 60, 64, 64, 64).count, 1);
	assert_int_equal(LEVELS(60, 60, 60, 60, 60, 60, 100, 20, 100).count, 1);
	assert_int_equal(LEVELS(60).count, 1);
	assert_int_equal(levels_find(*state, NULL, 0, DEFAULT_THRESHOLDS).count, 0);
}

static void
wide_noise_is_one_level(void **state)
{
	uint64_t seed = 1;
	msec seconds[1000];

	for (size_t i = 0; i < COUNT_OF(seconds); i++)
		seconds[i] = 60 + (msec)random_below(&seed, 60);
	assert_int_equal(levels_of(*state, seconds, COUNT_OF(seconds)).count, 1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(a_rise_and_its_end_are_both_found),
		ARENA_TEST(what_is_brief_small_or_two_sided_is_no_change),
		ARENA_TEST(wide_noise_is_one_level),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
