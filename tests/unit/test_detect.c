/* The statistics behind alerts: what counts as a shift, and what as noise. */
#include <math.h>
#include <stdlib.h>

#include "core/diff/family.h"
#include "core/series/replay.h"
#include "core/stats/sample.h"
#include "core/stats/shift.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

static const struct noise quiet = {.spread = 0.03, .outliers = 0.005, .modes = 0.05};
static const struct noise noisy = {.spread = 0.1, .outliers = 0.03, .modes = 0.25};

/* Of whole seconds, such as "60 61 90". */
static struct shift
shift_in(const char *seconds, const struct noise *noise)
{
	struct track track = {.resolution = SECOND};

	for (char *end; *seconds; seconds = end)
		track.times[track.count++] = strtol(seconds, &end, 10) * SECOND;
	track.testable = track.count - 1;
	return shift_find(&track, noise, 0.08);
}

#define STEADY "62 64 61 65 63 62 66 63 61 64 "

static void
a_shift_is_found_where_it_began(void **state)
{
	assert_int_equal(shift_in(STEADY "95 97 94", &noisy).runs, 3);
	assert_int_equal(shift_in(STEADY "68 95 97", &quiet).runs, 2);
	assert_int_equal(shift_in(STEADY "200 63 62 95 97 62 94 96 95", &noisy).runs, 6);
}

static void
one_outlier_and_an_improvement_are_no_shift(void **state)
{
	assert_int_equal(shift_in(STEADY "600", &quiet).runs, 0);
	assert_int_equal(shift_in(STEADY "33 34 33 35 34", &quiet).runs, 0);
}

static void
evidence_grows_with_repeats_and_with_quiet(void **state)
{
	double two = shift_in(STEADY "95 97", &noisy).evidence;

	assert_true(shift_in(STEADY "95 97 94", &noisy).evidence > two + 1);
	assert_true(shift_in(STEADY "95 97", &quiet).evidence > two + 1);
}

static void
a_mode_that_was_seen_before_is_expected_again(void **state)
{
	assert_true(shift_in("62 96 61 65 94 62 66 95 61 64 95 97 94", &noisy).evidence <
	            shift_in(STEADY "95 97 94", &noisy).evidence - 3);
}

static void
one_more_poll_is_weak_evidence(void **state)
{
	assert_true(shift_in("41 40 41 41 40 41 40 41 40 41 51 50 51", &noisy).evidence <
	            shift_in("44 43 44 44 43 44 43 44 43 44 55 54 55", &noisy).evidence - 1);
}

static void
extreme_times_give_a_finite_answer(void **state)
{
	struct shift shift =
		shift_in("0 0 0 0 0 0 0 0 0 0 3000000000 3000000000 3000000000", &quiet);

	assert_int_equal(shift.runs, 3);
	assert_true(isfinite(shift.evidence) && shift.evidence > 0);
}

static int
compare_doubles(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static void
the_median_agrees_with_sorting(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		size_t count = 1 + random_below(&seed, SAMPLE_LIMIT);
		uint64_t kinds = 1 + random_below(&seed, 100);
		double values[SAMPLE_LIMIT], median;

		for (size_t i = 0; i < count; i++)
			values[i] = (double)random_below(&seed, kinds) - 3;
		median = sample_median(values, count);
		sort_items(values, count, sizeof(*values), compare_doubles);
		assert_true(median == (values[(count - 1) / 2] + values[count / 2]) / 2);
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
	assert_in_range(slower, 0, 15);
	assert_int_equal(replay.alerts.count, 0);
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
		ARENA_TEST(a_shift_is_found_where_it_began),
		ARENA_TEST(one_outlier_and_an_improvement_are_no_shift),
		ARENA_TEST(evidence_grows_with_repeats_and_with_quiet),
		ARENA_TEST(a_mode_that_was_seen_before_is_expected_again),
		ARENA_TEST(one_more_poll_is_weak_evidence),
		ARENA_TEST(extreme_times_give_a_finite_answer),
		ARENA_TEST(the_median_agrees_with_sorting),
		ARENA_TEST(instances_are_of_one_family),
		ARENA_TEST(a_noisy_series_is_seldom_slower_and_raises_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
