/* The traps in Terraform's output. */
#include "tests/support/testing.h"

#define ONE_ADDED "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"

static void
assert_step(const struct run *run, const char *key, enum step_outcome outcome, msec duration)
{
	assert_int_equal(step_named(run, key)->outcome, outcome);
	assert_int_equal(step_named(run, key)->duration, duration);
}

static void
quoted_keys_and_ids_can_hold_anything(void **state)
{
	const struct run *run = read_run(
		*state, "module.a[\"x: \\\"]. y\"].b_c.d[\"e: Creating...\"]: Creating...\n"
			"module.a[\"x: \\\"]. y\"].b_c.d[\"e: Creating...\"]: Still creating... "
			"[id=a, [9s elapsed], 61m10s elapsed]\n");

	assert_int_equal(run->steps.count, 1);
	assert_step(run, "module.a[\"x: \\\"]. y\"].b_c.d[\"e: Creating...\"]", STEP_UNFINISHED,
	            61 * MINUTE + 10 * SECOND);
}

static void
provisioner_output_is_not_terraforms_own(void **state)
{
	const struct run *run =
		read_run(*state, "a_b.c: Creating...\n"
	                         "a_b.c (local-exec): x_y.z: Creating...\n"
	                         "a_b.c (local-exec): Error: no\n"
	                         "a_b.c (local-exec): " ONE_ADDED
	                         "a_b.c: Creation complete after 1h2m3s\n" ONE_ADDED);

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(run->steps.count, 1);
	assert_step(run, "a_b.c", STEP_OK, 3723 * SECOND);
}

static void
deposed_objects_end_without_their_suffix(void **state)
{
	const struct run *run =
		read_run(*state, "a_b.c (deposed object 0a1b2c3d): Destroying... [id=1]\n"
	                         "a_b.c (deposed object 4e5f6a7b): Destroying... [id=2]\n"
	                         "a_b.c: Destruction complete after 2s\n"
	                         "a_b.c: Destruction complete after 2s\n"
	                         "Destroy complete! Resources: 2 destroyed.\n");

	assert_int_equal(run->kind, RUN_TEARDOWN);
	assert_int_equal(run->steps.count, 2);
	assert_step(run, "a_b.c (destroy)", STEP_OK, 2 * SECOND);
	assert_step(run, "a_b.c (destroy)#2", STEP_OK, 2 * SECOND);
}

static void
ephemeral_resources_have_two_wordings(void **state)
{
	const struct run *run = read_run(*state, "ephemeral.a_b.c: Opening...\n"
	                                         "ephemeral.a_b.c: Open complete after 2s\n"
	                                         "ephemeral.a_b.c: Closing...\n"
	                                         "ephemeral.a_b.c: Closing complete after 1s\n");

	assert_step(run, "ephemeral.a_b.c (open)", STEP_OK, 2 * SECOND);
	assert_step(run, "ephemeral.a_b.c (close)", STEP_OK, SECOND);
}

static void
a_cut_duration_is_no_duration(void **state)
{
	const struct run *run = read_run(*state, "a_b.c: Creating...\n"
	                                         "a_b.c: Still creating... [1m20s elapsed]\n"
	                                         "a_b.c: Creation complete after 1m");

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_step(run, "a_b.c", STEP_UNFINISHED, 80 * SECOND);
}

static void
a_log_without_its_head_is_incomplete(void **state)
{
	const struct run *run =
		read_run(*state, "a_b.c: Creation complete after 9s\n"
	                         "Apply complete! Resources: 5 added, 0 changed, 0 destroyed.\n");

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_contains(run->warnings.items[0], "1 of the 5");
}

static void
errors_find_their_resource_by_its_block(void **state)
{
	const struct run *run =
		read_run(*state, "module.m.a_b.c[0]: Creating...\n"
	                         "a_b.d: Creating...\n"
	                         "a_b.d: Creation complete after 1s\n"
	                         "Error: quota\n\n"
	                         "  on m/main.tf line 3, in resource \"a_b\" \"c\":\n"
	                         "Warning: old\n\n"
	                         "  with a_b.d,\n");

	assert_int_equal(run->outcome, RUN_FAILED);
	assert_string_equal(step_named(run, "module.m.a_b.c[0]")->error, "quota");
	assert_step(run, "module.m.a_b.c[0]", STEP_FAILED, MSEC_UNKNOWN);
	assert_step(run, "a_b.d", STEP_OK, SECOND);
}

static void
an_error_before_any_work_fails_the_run(void **state)
{
	const struct run *run = read_run(*state, "│ Error: Unsupported argument\n│\n"
	                                         "│   on main.tf line 3:\n");

	assert_int_equal(run->outcome, RUN_FAILED);
	assert_string_equal(run->error, "Unsupported argument");
}

static void
an_interrupt_cancels(void **state)
{
	const struct run *run = read_run(*state, "a_b.c: Creating...\nInterrupt received.\n"
	                                         "│ Error: execution halted\n");

	assert_step(run, "a_b.c", STEP_CANCELLED, MSEC_UNKNOWN);
	assert_string_equal(run->error, "execution halted");
}

static void
other_programs_change_neither_outcome_nor_wall_time(void **state)
{
	const struct run *run = read_run(*state, "09:00:00 INFO building the image\n"
	                                         "09:10:00 a_b.c: Creating...\n"
	                                         "09:10:01 Error: from a sidecar\n"
	                                         "09:10:05 a_b.c: Creation complete after 5s\n"
	                                         "09:10:06 " ONE_ADDED "09:20:00 [INFO] tests\n"
	                                         "09:30:00 Error: tests failed\n");

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(run->duration, 6 * SECOND);
}

static void
the_echo_of_the_command_starts_the_clock(void **state)
{
	const struct run *run = read_run(*state, "09:00:00 starting\n"
	                                         "09:01:00 $ terraform -chdir=x apply\n"
	                                         "09:01:30 a_b.c: Creating...\n"
	                                         "09:01:35 a_b.c: Creation complete after 5s\n"
	                                         "09:01:36 " ONE_ADDED);

	assert_int_equal(run->duration, 36 * SECOND);
}

static void
no_changes_is_a_good_empty_run(void **state)
{
	const struct run *run =
		read_run(*state, "data.a_b.c: Reading...\ndata.a_b.c: Read complete after 1s\n"
	                         "No changes. Your infrastructure matches the configuration.\n");

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(run->kind, RUN_DEPLOYMENT);
	assert_int_equal(run->steps.count, 0);
}

static void
a_killed_apply_ends_where_the_next_begins(void **state)
{
	struct log log =
		read_log(*state, "a_b.c: Creating...\n"
	                         "a_b.c: Creating...\na_b.c: Creation complete after 5s\n" ONE_ADDED
	                         "No changes. Your infrastructure matches the configuration.\n");

	assert_int_equal(log.runs.count, 3);
	assert_int_equal(log.runs.items[0]->outcome, RUN_INCOMPLETE);
	assert_int_equal(log_default_run(&log), 1);
}

static void
terragrunt_retries_are_attempts(void **state)
{
	const struct run *run = read_run(
		*state, "09:00:00.000 STDOUT [u] tofu: a_b.c: Creating...\n"
			"09:00:02.000 STDERR [u] tofu: │ Error: timeout\n"
			"09:00:02.000 STDERR [u] tofu: │   with a_b.c,\n"
			"09:00:02.100 INFO   [u] Encountered an error eligible for retrying.\n"
			"09:00:07.000 STDOUT [u] tofu: a_b.c: Creating...\n"
			"09:00:10.000 STDOUT [u] tofu: a_b.c: Creation complete after 3s\n"
			"09:00:10.000 STDOUT [u] tofu: " ONE_ADDED);

	assert_int_equal(run->outcome, RUN_OK);
	assert_step(run, "[u] a_b.c", STEP_OK, 10 * SECOND);
	assert_int_equal(step_named(run, "[u] a_b.c")->attempts, 2);
	assert_false(step_named(run, "[u] a_b.c")->lower_bound);
}

static void
a_unit_that_never_ran_leaves_the_run_incomplete(void **state)
{
	const struct run *run = read_run(*state, "- Module /ci/a\n- Module /ci/b\n"
	                                         "[/ci/a] a_b.c: Creating...\n"
	                                         "[/ci/a] a_b.c: Creation complete after 3s\n"
	                                         "[/ci/a] " ONE_ADDED);

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_step(run, "[a] a_b.c", STEP_OK, 3 * SECOND);
}

static void
units_without_a_prefix_are_one_run(void **state)
{
	const struct run *run = read_run(*state, "- Module /ci/a\n- Module /ci/b\n"
	                                         "a_b.c: Creating...\na_b.c: Creating...\n"
	                                         "a_b.c: Creation complete after 3s\n" ONE_ADDED
	                                         "a_b.c: Creation complete after 4s\n" ONE_ADDED);

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(run->steps.count, 2);
	assert_contains(run->warnings.items[0], "no prefix");
}

static void
waiting_for_a_worker_is_not_work(void **state)
{
	const struct run *run =
		read_run(*state, "09:00:00.000 [DEBUG] Starting graph walk: walkApply\n"
	                         "09:00:00.000 [TRACE] vertex \"a_b.c\": starting visit "
	                         "(*terraform.NodeApplyableResourceInstance)\n"
	                         "09:00:07.000 [DEBUG] a_b.c: applying the planned Update change\n"
	                         "09:00:09.500 [TRACE] vertex \"a_b.c\": visit complete\n");

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_step(run, "a_b.c", STEP_OK, 2500);
	assert_int_equal(step_named(run, "a_b.c")->wait, 7 * SECOND);
}

static void
the_old_trace_gives_bounds_where_it_has_no_ends(void **state)
{
	const struct run *run = read_run(
		*state, "08:00:00 [DEBUG] Starting graph walk: walkApply\n"
			"08:00:00 [TRACE] dag/walk: walking \"a_b.c\"\n"
			"08:00:05 [TRACE] dag/walk: vertex \"a_b.d\", waiting for: \"a_b.c\"\n"
			"08:00:08 [TRACE] dag/walk: walking \"a_b.d\"\n"
			"08:00:11 [TRACE] [walkApply] Exiting eval tree: a_b.d\n"
			"08:00:11 [TRACE] dag/walk: walking \"root\"\n");

	assert_int_equal(run->outcome, RUN_OK);
	assert_step(run, "a_b.c", STEP_OK, 5 * SECOND);
	assert_true(step_named(run, "a_b.c")->lower_bound);
	assert_step(run, "a_b.d", STEP_OK, 3 * SECOND);
	assert_int_equal(run->edges.count, 1);
}

static void
local_trace_times_do_not_mix_with_a_wrappers(void **state)
{
	const struct run *run =
		read_run(*state, "2019/02/01 08:00:00 [DEBUG] Starting graph walk: walkApply\n"
	                         "2019/02/01 08:00:00 [TRACE] dag/walk: walking \"a_b.c\"\n"
	                         "2019-02-01T13:00:00Z a_b.c: Creating...\n"
	                         "2019-02-01T13:00:04Z a_b.c: Creation complete after 4s\n"
	                         "2019/02/01 08:00:04 [TRACE] dag/walk: walking \"root\"\n"
	                         "2019-02-01T13:00:04Z " ONE_ADDED);

	assert_int_equal(run->duration, 4 * SECOND);
	assert_step(run, "a_b.c", STEP_OK, 4 * SECOND);
}

static void
an_address_may_begin_like_the_one_before(void **state)
{
	static const char *const keys[] = {"a_b.c", "a_b.c2", "a_b.c[1]", "a_b.c[10]", "a_b.c[3]"};
	const struct run *run = read_run(*state, "a_b.c: Creating...\n"
	                                         "a_b.c2: Creating...\n"
	                                         "a_b.c (local-exec): working\n"
	                                         "a_b.c[1]: Creating...\n"
	                                         "a_b.c[10]: Creating...\n"
	                                         "a_b.c[10]: Creation complete after 4s\n"
	                                         "a_b.c: Creation complete after 1s\n"
	                                         "a_b.c.3: Creation complete after 5s\n"
	                                         "a_b.c2: Creation complete after 2s\n"
	                                         "a_b.c[1] (local-exec): working\n"
	                                         "a_b.c[1]: Creation complete after 3s\n");

	assert_int_equal(run->steps.count, COUNT_OF(keys));
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		assert_step(run, keys[i], STEP_OK, (msec)(i + 1) * SECOND);
}

static void
lines_that_look_like_attributes_count_in_errors_and_old_plans(void **state)
{
	const struct run *run = read_run(*state, "Terraform will perform the following actions:\n"
	                                         "  + a_b.c\n"
	                                         "  + a_b.never\n"
	                                         "a_b.c: Creating...\n"
	                                         "Error: refused\n\n"
	                                         "  with a_b.c,\n\n"
	                                         "  - quota is spent\n");

	assert_int_equal(step_named(run, "a_b.never")->outcome, STEP_SKIPPED);
	assert_contains(step_named(run, "a_b.c")->error, "quota is spent");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(quoted_keys_and_ids_can_hold_anything),
		ARENA_TEST(provisioner_output_is_not_terraforms_own),
		ARENA_TEST(deposed_objects_end_without_their_suffix),
		ARENA_TEST(ephemeral_resources_have_two_wordings),
		ARENA_TEST(a_cut_duration_is_no_duration),
		ARENA_TEST(a_log_without_its_head_is_incomplete),
		ARENA_TEST(errors_find_their_resource_by_its_block),
		ARENA_TEST(an_error_before_any_work_fails_the_run),
		ARENA_TEST(an_interrupt_cancels),
		ARENA_TEST(other_programs_change_neither_outcome_nor_wall_time),
		ARENA_TEST(the_echo_of_the_command_starts_the_clock),
		ARENA_TEST(no_changes_is_a_good_empty_run),
		ARENA_TEST(a_killed_apply_ends_where_the_next_begins),
		ARENA_TEST(terragrunt_retries_are_attempts),
		ARENA_TEST(a_unit_that_never_ran_leaves_the_run_incomplete),
		ARENA_TEST(units_without_a_prefix_are_one_run),
		ARENA_TEST(waiting_for_a_worker_is_not_work),
		ARENA_TEST(the_old_trace_gives_bounds_where_it_has_no_ends),
		ARENA_TEST(local_trace_times_do_not_mix_with_a_wrappers),
		ARENA_TEST(an_address_may_begin_like_the_one_before),
		ARENA_TEST(lines_that_look_like_attributes_count_in_errors_and_old_plans),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
