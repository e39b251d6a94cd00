/* The format that docs/contributing.md has people copy. It is in no table, so it bids as an extra.
 */
#include "tests/support/testing.h"

extern const struct format acme_format;

static const struct log_options options = {.extra_format = &acme_format};

static const struct run *
only_run(struct arena *arena, const char *text)
{
	struct str rest = str_of(text);
	struct log log;
	struct err err;

	assert_int_equal(
		log_read_source(arena, "test.log", source_from_text(&rest), &options, &log, &err),
		0);
	assert_int_equal(log.runs.count, 1);
	return log.runs.items[0];
}

static void
its_log_is_detected_and_timed(void **state)
{
	struct log log;
	struct err err;

	assert_int_equal(log_read_path(*state, "docs/examples/acme.log", &options, &log, &err), 0);
	assert_int_equal(log.runs.items[0]->outcome, RUN_OK);
	assert_int_equal(log.runs.items[0]->duration, 42 * SECOND);
	assert_int_equal(step_named(log.runs.items[0], "db")->duration, 40 * SECOND);
	assert_int_equal(step_named(log.runs.items[0], "web")->duration, 10 * SECOND);
}

static void
an_error_fails_the_run_and_later_lines_begin_no_other(void **state)
{
	const struct run *run = only_run(*state, "acme: deploying\nacme: begin db\n"
	                                         "acme: error db: no quota\nacme: finished\n"
	                                         "acme: goodbye\n");

	assert_int_equal(run->outcome, RUN_FAILED);
	assert_string_equal(step_named(run, "db")->error, "no quota");
}

static void
a_cut_last_line_ends_the_run_but_no_step(void **state)
{
	const struct run *cut = only_run(*state, "acme: deploying\nacme: begin db\n"
	                                         "acme: begin db2\nacme: done db");

	assert_int_equal(step_named(cut, "db")->outcome, STEP_UNFINISHED);
	assert_int_equal(only_run(*state, "acme: deploying\nacme: finished")->outcome, RUN_OK);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(its_log_is_detected_and_timed),
		ARENA_TEST(an_error_fails_the_run_and_later_lines_begin_no_other),
		ARENA_TEST(a_cut_last_line_ends_the_run_but_no_step),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
