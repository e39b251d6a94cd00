/* The traps in Ansible's output. The fixtures are checked in tests/scenarios/test_ansible.py. */
#include "tests/support/testing.h"

#define PLAY "PLAY [Web] ****\n"
#define TASK(name) "TASK [" name "] ****\n"
#define TIME(previous, elapsed)                                                                    \
	"Montag 02 Mai 2026  09:00:00 +0100 (0:00:" previous ")       0:00:" elapsed " ****\n"
#define FIRST_TASK PLAY TASK("Install") TIME("00.020", "00.020")
#define RECAP(failed) "PLAY RECAP ****\na : ok=1 changed=0 unreachable=0 failed=" failed "\n"
#define FATAL "fatal: [a]: FAILED! => {\"msg\": \"no space\"}\n"

static void
test_output_without_a_clock_is_refused(void **state)
{
	assert_contains(read_error(*state, PLAY TASK("Install") "ok: [a]\n" RECAP("0")),
	                "profile_tasks");
}

static void
test_a_restarted_clock_begins_a_run(void **state)
{
	struct log log = read_log(*state, FIRST_TASK "ok: [a]\n" TASK("Wait")
	                                          TIME("05.000", "05.020") FIRST_TASK
	                          "ok: [a]\n" RECAP("0") TIME("03.000", "03.020"));

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(log.runs.items[0]->outcome, RUN_INCOMPLETE);
	assert_int_equal(log.runs.items[0]->steps.count, 3);
	assert_int_equal(step_named(log.runs.items[0], "Web / Wait")->outcome, STEP_UNFINISHED);
	assert_int_equal(log.runs.items[1]->outcome, RUN_OK);
	assert_int_equal(step_named(log.runs.items[1], "Web / Install")->duration, 3000);
}

static void
test_a_log_cut_before_its_last_time_is_incomplete(void **state)
{
	const struct run *run = read_run(
		*state,
		FIRST_TASK "ok: [a]\n" RECAP(
			"0") "Montag 02 Mai 2026  09:00:00 +0100 (0:00:03.000)       0:00:03.0");

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_false(msec_known(step_named(run, "Web / Install")->duration));
}

static void
test_the_recap_decides_whether_a_failure_counts(void **state)
{
	const struct run *rescued =
		read_run(*state, FIRST_TASK FATAL RECAP("0") TIME("01.000", "01.020"));
	const struct run *failed =
		read_run(*state, FIRST_TASK FATAL RECAP("1") TIME("01.000", "01.020"));

	assert_int_equal(rescued->outcome, RUN_OK);
	assert_int_equal(step_named(rescued, "Web / Install")->outcome, STEP_OK);
	assert_int_equal(failed->outcome, RUN_FAILED);
	assert_string_equal(step_named(failed, "Web / Install")->error, "a: no space");
}

static void
test_an_ignored_failure_after_a_fatal_one_is_not_blamed(void **state)
{
	const struct run *run =
		read_run(*state, FIRST_TASK FATAL TASK("Tidy") TIME("01.000", "01.020") FATAL
	                 "...ignoring\n" RECAP("1") TIME("01.000", "02.020"));

	assert_int_equal(step_named(run, "Web / Install")->outcome, STEP_FAILED);
	assert_int_equal(step_named(run, "Web / Tidy")->outcome, STEP_OK);
}

static void
test_an_error_with_no_recap_fails_the_run(void **state)
{
	const struct run *run =
		read_run(*state, FIRST_TASK "ERROR! The handler 'x' was not found\n");

	assert_int_equal(run->outcome, RUN_FAILED);
	assert_contains(run->error, "handler 'x'");
}

static void
test_a_second_plugins_time_line_starts_no_task(void **state)
{
	const struct run *run =
		read_run(*state, FIRST_TASK TIME("00.019", "00.019") "ok: [a]\n" RECAP("0")
	                                 TIME("04.000", "04.020") TIME("04.005", "04.024"));

	assert_int_equal(step_named(run, "Web / Install")->duration, 4000);
}

static void
test_check_mode_is_no_deployment(void **state)
{
	const struct run *run = read_run(
		*state,
		"PLAY [Web] [CHECK MODE] ****\nTASK [Install] [CHECK MODE] ****\n" TIME(
			"00.020", "00.020") "ok: [a]\n" RECAP("0") TIME("01.000", "01.020"));

	assert_int_equal(run->kind, RUN_AUXILIARY);
	assert_int_equal(step_named(run, "Web / Install")->duration, 1000);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(test_output_without_a_clock_is_refused),
		ARENA_TEST(test_a_restarted_clock_begins_a_run),
		ARENA_TEST(test_a_log_cut_before_its_last_time_is_incomplete),
		ARENA_TEST(test_the_recap_decides_whether_a_failure_counts),
		ARENA_TEST(test_an_ignored_failure_after_a_fatal_one_is_not_blamed),
		ARENA_TEST(test_an_error_with_no_recap_fails_the_run),
		ARENA_TEST(test_a_second_plugins_time_line_starts_no_task),
		ARENA_TEST(test_check_mode_is_no_deployment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
