/* Which running steps are overdue, and how much time is left. */
#include "core/diff/baseline.h"
#include "core/series/overdue.h"
#include "tests/support/testing.h"

enum {
	PLAY,
	FIRST,
	SECOND_TASK
};

/* A play of two tasks, one after the other. */
static struct run *
play(struct arena *arena, msec first, msec second)
{
	struct run *run = run_new(arena, "test");
	const char *keys[] = {"play", "first", "second"};
	msec starts[] = {0, 0, first}, durations[] = {first + second, first, second};

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		struct step *step = run_add_step(arena, run, keys[i]);

		step->start = starts[i];
		step->duration = durations[i];
		step->resolution = 1;
		step->parent = i == PLAY ? NO_STEP : PLAY;
	}
	run->duration = first + second;
	run->resolution = 1;
	return run;
}

static struct run *
in_second_task(struct arena *arena, msec first, msec second)
{
	struct run *run = play(arena, first, second);

	run->steps.items[PLAY].outcome = run->steps.items[SECOND_TASK].outcome = STEP_UNFINISHED;
	return run;
}

/* The usual runs take a minute for the first task, and `seconds` for the other. */
static struct outlook
look(struct arena *arena, const struct run *run, const int *seconds, size_t count)
{
	const struct run **runs = ARENA_ARRAY(arena, const struct run *, count);

	for (size_t i = 0; i < count; i++)
		runs[i] = play(arena, MINUTE, seconds[i] * SECOND);
	return outlook_of(arena, baseline_from_runs(arena, runs, count), run, OVERDUE_LEAST_EXCESS);
}

static const int steady[] = {240, 238, 243, 240, 241};

static struct outlook
look_at(struct arena *arena, const struct run *run)
{
	return look(arena, run, steady, COUNT_OF(steady));
}

static void
only_the_innermost_step_is_overdue(void **state)
{
	struct outlook outlook = look_at(*state, in_second_task(*state, MINUTE, 14 * MINUTE));

	assert_int_equal(outlook.overdue.count, 1);
	assert_string_equal(outlook.overdue.items[0].key, "second");
	assert_int_equal(outlook.overdue.items[0].running, 14 * MINUTE);
	assert_int_equal(outlook.overdue.items[0].usual, 4 * MINUTE);
	assert_false(msec_known(outlook.left));
}

static void
a_parent_speaks_for_a_step_with_no_history(void **state)
{
	struct run *run = in_second_task(*state, MINUTE, 14 * MINUTE);
	struct outlook outlook;

	run->steps.items[SECOND_TASK].key = "new";
	outlook = look_at(*state, run);
	assert_int_equal(outlook.overdue.count, 1);
	assert_string_equal(outlook.overdue.items[0].key, "play");
}

static void
a_slow_step_that_has_ended_does_not_make_its_parent_overdue(void **state)
{
	struct run *run = in_second_task(*state, HOUR, MINUTE);

	run->steps.items[SECOND_TASK].outcome = STEP_OK;
	assert_int_equal(look_at(*state, run).overdue.count, 0);
}

static void
spread_few_runs_and_short_steps_raise_the_limit(void **state)
{
	static const int varied[] = {240, 60, 600, 200, 420}, brief[] = {1, 1, 1, 1, 1};
	const struct run *late = in_second_task(*state, MINUTE, 10 * MINUTE);

	assert_int_equal(look_at(*state, late).overdue.count, 1);
	assert_int_equal(look(*state, late, varied, COUNT_OF(varied)).overdue.count, 0);
	assert_int_equal(look(*state, late, steady, 1).overdue.count, 0);
	late = in_second_task(*state, MINUTE, 10 * SECOND);
	assert_int_equal(look(*state, late, brief, COUNT_OF(brief)).overdue.count, 0);
}

static void
a_queued_step_is_not_running(void **state)
{
	struct run *run = in_second_task(*state, MINUTE, 0);
	struct step *step = &run->steps.items[SECOND_TASK];

	assert_true(step_is_running(run, step));
	step->duration = MSEC_UNKNOWN;
	step->wait = HOUR;
	assert_false(step_is_running(run, step));
}

static void
the_time_left_follows_the_running_step_and_not_the_clock(void **state)
{
	assert_int_equal(look_at(*state, in_second_task(*state, MINUTE, MINUTE)).left, 3 * MINUTE);
	assert_int_equal(look_at(*state, in_second_task(*state, HOUR, MINUTE)).left, 3 * MINUTE);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(only_the_innermost_step_is_overdue),
		ARENA_TEST(a_parent_speaks_for_a_step_with_no_history),
		ARENA_TEST(a_slow_step_that_has_ended_does_not_make_its_parent_overdue),
		ARENA_TEST(spread_few_runs_and_short_steps_raise_the_limit),
		ARENA_TEST(a_queued_step_is_not_running),
		ARENA_TEST(the_time_left_follows_the_running_step_and_not_the_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
