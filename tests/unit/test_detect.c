/* The statistics behind alerts: what counts as a rise, and what as noise. */
#include <math.h>
#include <stdlib.h>

#include "core/diff/family.h"
#include "core/series/replay.h"
#include "core/stats/change.h"
#include "core/stats/spread.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

#define STEADY "62 64 61 65 63 62 66 63 61 64 "

/* Of whole seconds, such as "60 61 90". */
static struct rise
rise_in(const char *seconds)
{
	double levels[CHANGE_LONGEST];
	size_t count = 0;

	for (char *end; *seconds; seconds = end)
		levels[count++] = log1p(strtod(seconds, &end));
	return change_find_rise(levels, count, 3, count - 1, log(1.1));
}

static void
a_rise_is_found_where_it_began(void **state)
{
	assert_int_equal(rise_in(STEADY "95 97 94").length, 3);
	assert_int_equal(rise_in(STEADY "68 95 97 96 95").length, 4);
	assert_int_equal(rise_in(STEADY "200 63 62 95 97 93 94 96 95").length, 6);
}

static void
one_outlier_and_an_improvement_are_no_rise(void **state)
{
	assert_true(rise_in(STEADY "600").odds < 1);
	assert_true(rise_in(STEADY "33 34 33 35 34").odds < 1);
}

static void
evidence_grows_with_repeats(void **state)
{
	assert_true(rise_in(STEADY "95 97 94 96").odds > 2 * rise_in(STEADY "95 97 94").odds);
}

static void
a_mode_that_was_seen_before_is_expected_again(void **state)
{
	assert_true(rise_in("62 96 61 65 94 62 66 95 61 64 95 97 94").odds * 10 <
	            rise_in(STEADY "95 97 94").odds);
}

static void
extreme_times_give_a_finite_answer(void **state)
{
	struct rise rise = rise_in("0 0 0 0 0 0 0 0 0 0 2000000 2000000 2000000");

	assert_int_equal(rise.length, 3);
	assert_true(isfinite(rise.odds) && rise.odds > 100);
}

static void
the_median_agrees_with_sorting(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		size_t count = 1 + random_below(&seed, 150);
		uint64_t kinds = 1 + random_below(&seed, 100);
		msec times[150], sorted[150];

		for (size_t i = 0; i < count; i++)
			times[i] = sorted[i] = (msec)random_below(&seed, kinds) - 3;
		sort_items(sorted, count, sizeof(*sorted), compare_times);
		assert_int_equal(median_of(times, count),
		                 (sorted[(count - 1) / 2] + sorted[count / 2]) / 2);
		assert_memory_equal(times, sorted, count * sizeof(*times));
	}
}

static void
instances_are_of_one_family(void **state)
{
	static const struct {
		const char *one;
		const char *other;
		bool same;
	} pairs[] = {
		{"x[0]", "x[12]", true},
		{"m[\"a\"].x", "m[\"b\"].x", true},
		{"Nodes.0.Boot", "Nodes.1.Boot", true},
		{"db/0 install", "db/1 install #2", true},
		{"hook", "hook#2", true},
		{"Step1.0", "Step2.0", false},
		{"net.2fa", "net.3fa", false},
		{"x[0]", "y[0]", false},
		{"x[", "x", false},
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		assert_int_equal(same_family(pairs[i].one, pairs[i].other), pairs[i].same);
		assert_int_equal(strcmp(family_of(*state, pairs[i].one),
		                        family_of(*state, pairs[i].other)) == 0,
		                 pairs[i].same);
	}
}

/* Its wall time is anywhere from 70 s to 130 s. */
static void
a_noisy_series_is_seldom_slower_and_raises_nothing(void **state)
{
	struct replay replay = {*state, &DEFAULT_POLICY, "noisy"};
	uint64_t seed = 1;
	int slower = 0;

	for (int i = 0; i < 300; i++) {
		int first = 30 + (int)random_below(&seed, 31),
		    second = 40 + (int)random_below(&seed, 31);
		const char *sketch = arena_printf(*state, "a:0+%d b:%d+%d", first, first, second);

		slower += replay_add(&replay, sketch_run(*state, sketch)) == VERDICT_SLOWER;
	}
	assert_in_range(slower, 0, 24);
	assert_int_equal(replay.alerts.count, 0);
	replay_close(&replay);
}

static void
a_pattern_shows_where_instances_differ(void **state)
{
	static const char *const cases[][2] = {
		{"module.app[\"eu\"].aws_instance.web[3]", "module.app[*].aws_instance.web[*]"},
		{"Compute.12.NovaServer#2", "Compute.*.NovaServer"},
		{"mysql/0/relation-changed:db", "mysql/*/relation-changed:*"},
		{"pod/db-1 #3", "pod/db-*"},
		{"aws_route53_record.2nd[", "aws_route53_record.2nd["},
		{"role : task", "role : task"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(family_pattern(*state, cases[i][0]), cases[i][1]);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(a_pattern_shows_where_instances_differ),
		ARENA_TEST(a_rise_is_found_where_it_began),
		ARENA_TEST(one_outlier_and_an_improvement_are_no_rise),
		ARENA_TEST(evidence_grows_with_repeats),
		ARENA_TEST(a_mode_that_was_seen_before_is_expected_again),
		ARENA_TEST(extreme_times_give_a_finite_answer),
		ARENA_TEST(the_median_agrees_with_sorting),
		ARENA_TEST(instances_are_of_one_family),
		ARENA_TEST(a_noisy_series_is_seldom_slower_and_raises_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
