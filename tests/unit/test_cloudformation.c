/* The traps in stack events. The fixtures are checked in tests/scenarios/test_cloudformation.py. */
#include "tests/support/testing.h"

#define OWN(time, status, reason)                                                                  \
	" 0/2 | " time " | " status " | AWS::CloudFormation::Stack | shop " reason "\n"
#define QUEUE(time, status) " 1/2 | " time " | " status " | AWS::SQS::Queue | Queue \n"
#define BEGIN(time) OWN(time, "UPDATE_IN_PROGRESS", "User Initiated")
#define WORK                                                                                       \
	BEGIN("09:00:00")                                                                          \
	QUEUE("09:00:01", "UPDATE_IN_PROGRESS") QUEUE("09:00:05", "UPDATE_COMPLETE")
#define CLEANUP OWN("09:00:06", "UPDATE_COMPLETE_CLEA", "")

static void
test_clean_up_is_not_completion(void **state)
{
	assert_int_equal(read_run(*state, WORK CLEANUP)->outcome, RUN_INCOMPLETE);
}

static void
test_a_retried_clean_up_is_one_step(void **state)
{
	const struct run *run = read_run(
		*state,
		WORK CLEANUP QUEUE("09:00:07", "DELETE_IN_PROGRESS")
			QUEUE("09:00:08", "DELETE_FAILED") QUEUE("09:03:08", "DELETE_IN_PROGRESS")
				QUEUE("09:03:09", "DELETE_COMPLETE")
					OWN("09:03:10", "UPDATE_COMPLETE", ""));

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(step_named(run, "Queue")->duration, 4 * SECOND);
	assert_int_equal(step_named(run, "Queue (delete)")->attempts, 2);
	assert_int_equal(step_named(run, "Queue (delete)")->duration, 182 * SECOND);
}

static void
test_times_in_other_locales(void **state)
{
	const struct run *run =
		read_run(*state, BEGIN("11:59:58\xe2\x80\xaf"
	                               "AM") QUEUE("11.59.59 a.m.", "UPDATE_IN_PROGRESS")
	                                 QUEUE("12:00:03 pm", "UPDATE_COMPLETE"));

	assert_int_equal(step_named(run, "Queue")->duration, 4 * SECOND);
}

static void
test_a_stack_that_begins_again_is_another_run(void **state)
{
	assert_int_equal(
		read_log(*state, WORK OWN("09:00:06", "UPDATE_COMPLETE", "") WORK).runs.count, 2);
}

static void
test_no_changes_is_a_good_run_without_steps(void **state)
{
	const struct run *run =
		read_run(*state, "Synthesis time: 3s\nshop: deploying... [1/1]\n"
	                         " \xe2\x9c\x85  shop (no changes)\nDeployment time: 0.4s\n");

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(run->steps.count, 0);
}

static void
test_a_log_that_ends_between_stacks_is_incomplete(void **state)
{
	const struct run *run =
		read_run(*state, "shop: deploying... [1/2]\n" WORK OWN(
					 "09:00:06", "UPDATE_COMPLETE",
					 "") " \xe2\x9c\x85  shop\nDeployment time: 9.5s\n");

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_int_equal(step_named(run, "shop")->duration, 9500);
	assert_int_equal(step_named(run, "shop/Queue")->duration, 4 * SECOND);
}

static void
test_a_wrapper_that_stands_still_is_no_clock(void **state)
{
#define PRINTED "2026-03-02T12:00:00Z "
	const struct run *run =
		read_run(*state, PRINTED "shop: deploying... [1/1]\n" PRINTED BEGIN("09:00:00")
	                                 PRINTED OWN("09:05:00", "UPDATE_COMPLETE", "") PRINTED
	                 " \xe2\x9c\x85  shop\n");

	assert_int_equal(run->duration, 5 * MINUTE);
	assert_false(msec_known(run->started_at));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(test_clean_up_is_not_completion),
		ARENA_TEST(test_a_retried_clean_up_is_one_step),
		ARENA_TEST(test_times_in_other_locales),
		ARENA_TEST(test_a_stack_that_begins_again_is_another_run),
		ARENA_TEST(test_no_changes_is_a_good_run_without_steps),
		ARENA_TEST(test_a_log_that_ends_between_stacks_is_incomplete),
		ARENA_TEST(test_a_wrapper_that_stands_still_is_no_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
