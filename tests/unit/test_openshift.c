/* The traps in openshift-install's logs. */
#include "tests/support/testing.h"

#define AT(clock, level, message)                                                                  \
	"time=\"2025-03-04T" clock "Z\" level=" level " msg=\"" message "\"\n"
#define BANNER(clock) AT(clock, "debug", "OpenShift Installer 4.12.2")
#define CREATE(clock) BANNER(clock) AT(clock, "info", "Creating infrastructure resources...")
#define WAIT_API(clock)                                                                            \
	BANNER(clock) AT(clock, "info", "Waiting up to 20m0s for the Kubernetes API at x...")
#define WAIT_OPERATORS(clock)                                                                      \
	BANNER(clock) AT(clock, "info", "Waiting up to 40m0s for the cluster at x to initialize...")
#define READ(state, ...) read_pieces(*(state), (const char *const[]){__VA_ARGS__, NULL})

static struct log
read_pieces(struct arena *arena, const char *const *pieces)
{
	const char *text = "";

	for (; *pieces; pieces++)
		text = arena_printf(arena, "%s%s", text, *pieces);
	return read_log(arena, text);
}

static const struct run *
only_run(struct log log)
{
	assert_int_equal(log.runs.count, 1);
	return log.runs.items[0];
}

static void
the_second_banner_is_not_a_command(void **state)
{
	const struct run *run = only_run(READ(state, CREATE("09:00:00"), WAIT_API("09:00:20")));

	assert_int_equal(run->warnings.count, 0);
	assert_int_equal(step_named(run, "Infrastructure")->duration, 20 * SECOND);
}

static void
a_create_straight_after_a_killed_one_is_another_run(void **state)
{
	struct log log = READ(state, CREATE("09:00:00"), CREATE("09:00:20"));

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(log.runs.items[0]->outcome, RUN_INCOMPLETE);
	assert_int_equal(log.runs.items[0]->duration, 0);
}

static void
a_timeout_is_not_a_duration(void **state)
{
	const struct run *run =
		read_run(*state, "INFO Waiting up to 20m0s for the Kubernetes API...\n"
	                         "INFO API v1.25.4 up\n");

	assert_false(msec_known(step_named(run, "API")->duration));
	assert_int_equal(run->outcome, RUN_INCOMPLETE);
}

static void
a_cut_total_is_not_read(void **state)
{
	static const char *const cuts[] = {"1h", "1h2m", "1h2m3"};

	for (size_t i = 0; i < COUNT_OF(cuts); i++) {
		const struct run *run = only_run(READ(state, "DEBUG Time elapsed per stage:\n",
		                                      "DEBUG Infrastructure: 5m0s\n",
		                                      "INFO Time elapsed: ", cuts[i]));

		assert_false(msec_known(run->duration));
		assert_int_equal(run->outcome, RUN_INCOMPLETE);
	}
}

static void
a_pause_is_not_added_to_a_stage_found_finished(void **state)
{
	const struct run *run = only_run(
		READ(state, WAIT_OPERATORS("09:00:00"),
	             AT("09:40:00", "fatal", "failed to initialize the cluster: timed out"),
	             WAIT_OPERATORS("15:00:00"), AT("15:00:01", "info", "Install complete!")));
	const struct step *operators = step_named(run, "Cluster Operators");

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(operators->duration, 40 * MINUTE);
	assert_true(operators->lower_bound);
}

static void
waiting_for_a_later_stage_does_not_finish_an_earlier_one(void **state)
{
	const struct run *run =
		only_run(READ(state, WAIT_API("09:00:00"), WAIT_OPERATORS("09:05:00")));

	assert_int_equal(step_named(run, "API")->outcome, STEP_UNFINISHED);
}

static void
a_wait_does_not_join_failed_infrastructure(void **state)
{
	struct log log = READ(
		state, CREATE("09:00:00"),
		AT("09:01:00", "error", "failed to fetch Cluster: quota \\\"cores\\\" is used up"),
		WAIT_API("09:01:10"));

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(log.runs.items[0]->outcome, RUN_FAILED);
	assert_string_equal(step_named(log.runs.items[0], "Infrastructure")->error,
	                    "quota \"cores\" is used up");
}

static void
the_summary_names_terraform_stages_in_order(void **state)
{
	const struct run *run = read_run(
		*state, "INFO Creating infrastructure resources...\n"
			"DEBUG Initializing the backend...\n"
			"DEBUG Apply complete! Resources: 0 added, 0 changed, 0 destroyed.\n"
			"DEBUG Initializing the backend...\n"
			"DEBUG aws_instance.a: Creating...\n"
			"DEBUG aws_instance.a: Creation complete after 9s [id=i]\n"
			"DEBUG Time elapsed per stage:\nDEBUG vnet: 20s\nDEBUG bootstrap: 10s\n"
			"INFO Time elapsed: 31s\n");

	assert_string_equal(run->steps.items[step_named(run, "aws_instance.a")->parent].key,
	                    "bootstrap");
	assert_int_equal(step_named(run, "Infrastructure")->duration, 30 * SECOND);
}

static void
a_change_of_zone_changes_no_duration(void **state)
{
	const struct run *run =
		read_run(*state, "time=\"2025-03-30T01:55:00+01:00\" level=info msg=\"Creating "
	                         "infrastructure resources...\"\n"
	                         "time=\"2025-03-30T03:05:00+02:00\" level=fatal msg=stopped\n");

	assert_int_equal(run->duration, 10 * MINUTE);
}

static void
broken_lines_are_counted(void **state)
{
	const struct run *run = only_run(READ(
		state, CREATE("09:00:00"), "time=\"2025-03-04T09:10:00Z\" level=info msg=\"Ins"));

	assert_int_equal(run->duration, 0);
	assert_contains(run->warnings.items[0], "could not be read: 1, the first at line 3");
}

static void
other_go_programs_are_not_claimed(void **state)
{
	const char *text = "level=debug msg=\"Fetching index...\"\n"
			   "level=info msg=\"Deleted image a\"\n"
			   "level=fatal msg=\"failed to fetch b\"\n";

	assert_contains(read_error(*state, text), "no known format");
}

static void
a_line_cut_before_its_message_moves_no_clock(void **state)
{
	const struct run *run = read_run(
		*state,
		"time=\"2022-05-10T10:00:00Z\" level=debug msg=\"OpenShift Installer 4.10.9\"\n"
		"time=\"2022-05-10T10:00:00Z\" level=debug msg=\"Fetching Metadata...\"\n"
		"time=\"2022-05-10T10:00:00Z\" level=debug msg=\"Generating Metadata...\"\n"
		"time=\"2022-05-10T10:00:03Z\" level=info msg=\"Manifests created in: .\"\n"
		"time=\"2022-05-10T10:10:00Z\" level=debug ms");

	assert_int_equal(step_named(run, "Assets")->duration, 3 * SECOND);
}

static void
lines_of_one_second_keep_their_levels_and_escapes(void **state)
{
	const struct run *run = only_run(READ(
		state, CREATE("09:00:00"), AT("09:00:01", "debug", "a_b.c[\\\"x\\\"]: Creating..."),
		AT("09:00:01", "info", "a_b.unheard: Creating..."),
		AT("09:00:01", "debug",
	           "  + id = 1\\n  a_b.d: Creating... \\n  a_b.e: Creating..."),
		AT("09:00:09", "debug", "      + size = 2")));

	assert_int_equal(run->steps.count, 4);
	assert_int_equal(step_named(run, "a_b.c[\"x\"]")->duration, 8 * SECOND);
	assert_int_equal(step_named(run, "a_b.d")->start, SECOND);
	assert_int_equal(step_named(run, "a_b.e")->start, SECOND);
}

static void
a_destroy_is_heard_while_terraform_runs(void **state)
{
	struct log log =
		READ(state, CREATE("09:00:00"), AT("09:00:01", "debug", "a_b.c: Creating..."),
	             AT("10:00:00", "debug", "search for and delete matching resources by tag"),
	             AT("10:00:30", "info", "Uninstallation complete!"));

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(log.runs.items[0]->duration, SECOND);
	assert_int_equal(log.runs.items[1]->duration, 30 * SECOND);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(a_line_cut_before_its_message_moves_no_clock),
		ARENA_TEST(the_second_banner_is_not_a_command),
		ARENA_TEST(a_create_straight_after_a_killed_one_is_another_run),
		ARENA_TEST(a_timeout_is_not_a_duration),
		ARENA_TEST(a_cut_total_is_not_read),
		ARENA_TEST(a_pause_is_not_added_to_a_stage_found_finished),
		ARENA_TEST(waiting_for_a_later_stage_does_not_finish_an_earlier_one),
		ARENA_TEST(a_wait_does_not_join_failed_infrastructure),
		ARENA_TEST(the_summary_names_terraform_stages_in_order),
		ARENA_TEST(a_change_of_zone_changes_no_duration),
		ARENA_TEST(broken_lines_are_counted),
		ARENA_TEST(other_go_programs_are_not_claimed),
		ARENA_TEST(lines_of_one_second_keep_their_levels_and_escapes),
		ARENA_TEST(a_destroy_is_heard_while_terraform_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
