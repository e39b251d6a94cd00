/* The traps in Heat's events, and the CSV records that one of their forms is made of. */
#include "parsers/input/csv.h"
#include "tests/support/testing.h"

#define EVENT(time, name, rest) "2024-03-05 10:" time "Z [" name "]: " rest "\n"
#define BEGIN(time, name) EVENT(time, name, "CREATE_IN_PROGRESS  state changed")
#define END(time, name) EVENT(time, name, "CREATE_COMPLETE  state changed")
#define STACK_BEGIN(time, name) EVENT(time, name, "CREATE_IN_PROGRESS  Stack CREATE started")
#define STACK_END(time, name) EVENT(time, name, "CREATE_COMPLETE  Stack CREATE completed")
#define UPDATE_BEGIN(time, name) EVENT(time, name, "UPDATE_IN_PROGRESS  state changed")
#define UPDATE_END(time, name) EVENT(time, name, "UPDATE_COMPLETE  state changed")
#define IN_STACK(name, events) STACK_BEGIN("00:00", name) events STACK_END("09:00", name)
#define LINES(...) join_lines(*state, (const char *const[]){__VA_ARGS__, NULL})

static const char *
join_lines(struct arena *arena, const char *const *lines)
{
	const char *text = "";

	for (; *lines; lines++)
		text = arena_printf(arena, "%s%s", text, *lines);
	return text;
}

static const struct run *
read_stack(struct arena *arena, const char *name, const char *events)
{
	return read_run(arena, arena_printf(arena, IN_STACK("%s", "%s"), name, events, name));
}

static void
assert_step(const struct run *run, const char *key, enum step_outcome outcome, int seconds)
{
	assert_int_equal(step_named(run, key)->outcome, outcome);
	assert_int_equal(step_named(run, key)->duration, seconds * SECOND);
}

static void
assert_warned(const struct run *run, const char *part)
{
	assert_int_equal(run->warnings.count, 1);
	assert_contains(run->warnings.items[0], part);
}

static void
a_retry_is_one_step_with_a_note(void **state)
{
	const struct run *run = read_stack(
		*state, "s",
		LINES(BEGIN("00:01", "s.vm"), EVENT("00:21", "s.vm", "CREATE_FAILED  no room"),
	              EVENT("00:21", "s.vm", "DELETE_IN_PROGRESS  state changed"),
	              EVENT("00:23", "s.vm", "DELETE_COMPLETE  state changed"),
	              BEGIN("00:25", "s.vm"), END("00:40", "s.vm")));

	assert_int_equal(run->steps.count, 1);
	assert_step(run, "vm", STEP_OK, 39);
	assert_int_equal(step_named(run, "vm")->attempts, 2);
	assert_int_equal(run->notes.count, 1);
	assert_string_equal(run->notes.items[0].text,
	                    "attempt 1 failed after 20s (attempt 2 succeeded in 15s): no room");
}

static void
an_empty_stack_does_not_end_its_group(void **state)
{
	const struct run *run =
		read_run(*state, LINES(STACK_BEGIN("00:00", "s"), BEGIN("00:01", "s.g"),
	                               STACK_BEGIN("00:01", "s.g"), STACK_END("00:02", "s.g"),
	                               BEGIN("00:30", "s.vm")));

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_step(run, "g", STEP_UNFINISHED, 29);
}

static void
victims_are_cancelled_and_may_outlive_the_run(void **state)
{
	const struct run *run = read_run(
		*state,
		LINES(STACK_BEGIN("00:00", "s"), BEGIN("00:01", "s.a"), BEGIN("00:01", "s.b"),
	              STACK_BEGIN("00:01", "s.b"), BEGIN("00:02", "s.b.vm"),
	              EVENT("00:05", "s.a", "CREATE_FAILED  Error: resources.a: no"),
	              EVENT("00:06", "s.b", "CREATE_FAILED  CREATE aborted"),
	              EVENT("00:07", "s", "CREATE_FAILED  Resource CREATE failed: no"),
	              END("00:50", "s.b.vm"), STACK_END("00:51", "s.b")));

	assert_int_equal(run->duration, 7 * SECOND);
	assert_step(run, "a", STEP_FAILED, 4);
	assert_step(run, "b", STEP_CANCELLED, 5);
	assert_step(run, "b.vm", STEP_OK, 48);
}

static void
a_failure_of_the_stack_alone_is_the_runs_error(void **state)
{
	const struct run *run =
		read_run(*state, LINES(STACK_BEGIN("00:00", "s"), BEGIN("00:01", "s.vm"),
	                               EVENT("05:00", "s", "CREATE_FAILED  Timed out")));

	assert_string_equal(run->error, "Timed out");
	assert_true(step_named(run, "vm")->lower_bound);
}

static void
words_are_not_taken_for_ids(void **state)
{
	const struct run *run =
		read_stack(*state, "my-app-loadbalancer",
	                   LINES(BEGIN("00:01", "my-app-loadbalancer.lb"),
	                         BEGIN("00:02", "my-app-loadbalancer.lb.loadbalancer"),
	                         END("00:04", "my-app-loadbalancer.lb.loadbalancer"),
	                         END("00:05", "my-app-loadbalancer.lb")));

	assert_step(run, "lb.loadbalancer", STEP_OK, 2);
}

static void
a_root_may_have_a_dot_or_a_namesake(void **state)
{
	assert_step(read_stack(*state, "app.v2",
	                       LINES(BEGIN("00:01", "app.v2.vm"), END("00:04", "app.v2.vm"))),
	            "vm", STEP_OK, 3);
	assert_step(read_stack(*state, "web", LINES(BEGIN("00:01", "web"), END("00:06", "web"))),
	            "web", STEP_OK, 5);
}

static void
a_root_that_is_never_named_is_inferred(void **state)
{
	const struct run *beside_resource =
		read_run(*state, LINES(UPDATE_BEGIN("00:01", "my-net"),
	                               UPDATE_BEGIN("00:02", "ci-7-my-net-k3vq7zmd2xwa.port"),
	                               UPDATE_END("00:05", "ci-7-my-net-k3vq7zmd2xwa.port")));
	const struct run *side_by_side =
		read_run(*state, LINES(UPDATE_BEGIN("00:01", "ci-A-k3vq7zmd2xwa.x"),
	                               UPDATE_BEGIN("00:02", "ci-B-p5rt2hyc6bnf-0-zt7c4gq2vdhs.x"),
	                               UPDATE_END("00:05", "ci-A-k3vq7zmd2xwa.x")));

	assert_step(beside_resource, "my-net.port", STEP_OK, 3);
	assert_step(side_by_side, "A.x", STEP_OK, 4);
	assert_step(side_by_side, "B.0.x", STEP_UNFINISHED, 3);
}

static void
a_shortened_name_finds_its_parent_by_id(void **state)
{
	const char *parent = arena_printf(*state, "shop-%0230d-k3vq7zmd2xwa", 0);
	const char *whole = arena_printf(*state, "%s-db-p5rt2hyc6bnf", parent);
	const char *tail = whole + strlen(whole) - 252;
	const struct run *run =
		read_stack(*state, "shop",
	                   LINES(arena_printf(*state, STACK_BEGIN("00:01", "%s"), parent),
	                         arena_printf(*state, STACK_BEGIN("00:01", "sh-%s"), tail),
	                         arena_printf(*state, BEGIN("00:02", "sh-%s.vm"), tail),
	                         arena_printf(*state, END("00:09", "sh-%s.vm"), tail)));

	assert_step(run, arena_printf(*state, "%0230d.db.vm", 0), STEP_OK, 7);
}

static void
recurring_bare_names_are_paired_with_a_warning(void **state)
{
	const struct run *run = read_stack(*state, "s",
	                                   LINES(BEGIN("00:01", "0"), BEGIN("00:02", "0"),
	                                         END("00:05", "0"), END("00:09", "0")));

	assert_step(run, "0", STEP_OK, 4);
	assert_step(run, "0#2", STEP_OK, 7);
	assert_warned(run, "paired by guess");
}

static void
lost_events_give_no_duration(void **state)
{
	const struct run *run =
		read_stack(*state, "s", LINES(BEGIN("00:01", "s.a"), END("00:05", "s.b")));

	assert_false(msec_known(step_named(run, "a")->duration));
	assert_false(msec_known(step_named(run, "b")->duration));
	assert_int_equal(run->warnings.count, 2);
}

static void
a_create_without_its_beginning_is_incomplete(void **state)
{
	const struct run *run = read_run(
		*state, LINES(BEGIN("00:01", "s.a"), END("00:05", "s.a"), STACK_END("00:06", "s")));

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
}

static void
split_lines_are_joined(void **state)
{
	static const char *const pieces[] = {
		"2024-03-05 10:00:0Done.\nMore.\n8Z [s.server]: CREATE_COMPLETE  state changed\n",
		"2024-03-05 10:00:08Z Done.\n[s.server]: CREATE_COMPLETE  state changed\n",
		"2024-03-05 10:00:08Z [s.serDone.\nver]: CREATE_COMPLETE  state changed\n",
		"2024-03-05 10:00:08Z [s.server]: CREATE_COMDone.\nPLETE  state changed\n",
		"2024-03-05 10:00:08Z [s.server]: CREATE_COMPLETE  stDone.\nate changed\n",
		"Done.2024-03-05 10:00:08Z [s.server]: CREATE_COMPLETE  state changed\n",
	};

	for (size_t i = 0; i < COUNT_OF(pieces); i++) {
		const struct run *run =
			read_stack(*state, "s", LINES(BEGIN("00:01", "s.server"), pieces[i]));

		assert_step(run, "server", STEP_OK, 7);
		assert_int_equal(run->warnings.count, 0);
	}
}

static void
a_wrappers_time_is_never_an_events(void **state)
{
	const struct run *run = read_stack(
		*state, "s", "2024-03-05 10:03:00 | [s.vm]: CREATE_COMPLETE  state changed\n");

	assert_int_equal(run->steps.count, 0);
	assert_warned(run, "could not be read: 1, the first at line 2");
}

static void
event_ids_and_hooks_change_nothing(void **state)
{
	const struct run *run = read_stack(
		*state, "s",
		LINES("2024-03-05  10:00:01  0b6f1c52-7d0e-4a39-9f41-5c2e8a7d3b10  [vm]: ",
	              "CREATE_IN_PROGRESS  state changed\n",
	              EVENT("00:02", "vm", "CREATE_COMPLETE  Hook pre-create is cleared"),
	              "2024-03-05 10:00:04Z 1b6f1c52-7d0e-4a39-9f41-5c2e8a7d3b10 [vm]: ",
	              "CREATE_COMPLETE  state changed\n"));

	assert_step(run, "vm", STEP_OK, 3);
}

static void
a_second_listing_adds_nothing_and_a_second_stack_a_run(void **state)
{
	const char *first = IN_STACK("a", BEGIN("00:01", "vm") END("00:04", "vm"));
	const char *second = IN_STACK("b", BEGIN("00:02", "vm") END("00:09", "vm"));
	struct log log = read_log(*state, LINES(first, first, second));

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(log.runs.items[0]->steps.count, 1);
	assert_step(log.runs.items[0], "vm", STEP_OK, 3);
	assert_step(log.runs.items[1], "vm", STEP_OK, 7);
}

static void
later_work_without_a_start_event_is_another_run(void **state)
{
	struct log log = read_log(
		*state, LINES(STACK_BEGIN("00:00", "s"), STACK_END("00:01", "s"),
	                      UPDATE_BEGIN("20:00", "vm"), UPDATE_END("20:05", "vm"),
	                      EVENT("20:06", "s", "UPDATE_COMPLETE  Stack UPDATE completed"),
	                      BEGIN("40:00", "s-group-k3vq7zmd2xwa.3"),
	                      END("40:30", "s-group-k3vq7zmd2xwa.3")));

	assert_int_equal(log.runs.count, 3);
	assert_int_equal(log.runs.items[1]->outcome, RUN_OK);
	assert_int_equal(log.runs.items[1]->duration, 6 * SECOND);
	assert_int_equal(log.runs.items[2]->kind, RUN_AUXILIARY);
}

static void
a_table_from_2013_sorted_by_status(void **state)
{
	const struct run *run =
		read_run(*state, "| logical_resource_id | id | resource_status | event_time |\n"
	                         "| key | 2 | CREATE_COMPLETE | 2013-04-02T10:00:01Z |\n"
	                         "| vm | 4 | CREATE_COMPLETE | 2013-04-02T10:00:31Z |\n"
	                         "| key | 1 | IN_PROGRESS | 2013-04-02T10:00:01Z |\n"
	                         "| vm | 3 | IN_PROGRESS | 2013-04-02T10:00:02Z |\n"
	                         "+---+\n");

	assert_int_equal(run->outcome, RUN_OK);
	assert_step(run, "key", STEP_OK, 0);
	assert_step(run, "vm", STEP_OK, 29);
}

static void
cells_and_reasons_may_span_lines(void **state)
{
	static const char *const lists[] = {
		"| resource_name | resource_status | resource_status_reason | event_time |\n"
		"| data | CREATE_IN_PRO | state changed | 2024-03-05 |\n"
		"| base | GRESS | | T10:00:01Z |\n"
		"| data | CREATE_FAILED | no | 2024-03-05 |\n"
		"| base | | room | T10:00:07Z |\n",
		"resource_name;resource_status;resource_status_reason;event_time\n"
		"database;CREATE_IN_PROGRESS;state changed;2024-03-05T10:00:01Z\n"
		"database;CREATE_FAILED;\"no\nroom\";2024-03-05T10:00:07Z\n",
		"database 1 CREATE_IN_PROGRESS state changed 2024-03-05T10:00:01Z  database\n"
		"database 2 CREATE_FAILED no\nroom 2024-03-05T10:00:07Z None database\n",
	};

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const struct run *run = read_run(*state, lists[i]);

		assert_step(run, "database", STEP_FAILED, 6);
		assert_string_equal(step_named(run, "database")->error, "no room");
	}
}

static void
deep_nesting_is_refused(void **state)
{
	const char *name = "s";

	for (int depth = 0; depth <= RUN_MAX_DEPTH; depth++)
		name = arena_printf(*state, "%s.n", name);
	assert_contains(read_error(*state, arena_printf(*state, BEGIN("00:01", "%s"), name)),
	                "nested more than 64");
}

static void
csv_records_are_unquoted_and_bounded(void **state)
{
	struct csv_record record = {0};

	assert_int_equal(
		csv_record_add_line(*state, &record, str_of(" a ,\"b,\"\"c\"\"\",,5\" d"), ','),
		CSV_RECORD_READY);
	assert_int_equal(record.fields.count, 4);
	assert_true(str_is(record.fields.items[0], "a"));
	assert_true(str_is(record.fields.items[1], "b,\"c\""));
	assert_true(str_is(record.fields.items[3], "5\" d"));
	assert_int_equal(csv_record_add_line(*state, &record, str_of("\"open"), ','),
	                 CSV_RECORD_CONTINUES);
	for (int line = 2; line < CSV_RECORD_MAX_LINES; line++)
		assert_int_equal(csv_record_add_line(*state, &record, str_of("x"), ','),
		                 CSV_RECORD_CONTINUES);
	assert_int_equal(csv_record_add_line(*state, &record, str_of("x"), ','),
	                 CSV_RECORD_TOO_LONG);
	assert_int_equal(csv_record_add_line(*state, &record, str_of(""), ','), CSV_RECORD_READY);
	assert_int_equal(record.fields.count, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(a_retry_is_one_step_with_a_note),
		ARENA_TEST(an_empty_stack_does_not_end_its_group),
		ARENA_TEST(victims_are_cancelled_and_may_outlive_the_run),
		ARENA_TEST(a_failure_of_the_stack_alone_is_the_runs_error),
		ARENA_TEST(words_are_not_taken_for_ids),
		ARENA_TEST(a_root_may_have_a_dot_or_a_namesake),
		ARENA_TEST(a_root_that_is_never_named_is_inferred),
		ARENA_TEST(a_shortened_name_finds_its_parent_by_id),
		ARENA_TEST(recurring_bare_names_are_paired_with_a_warning),
		ARENA_TEST(lost_events_give_no_duration),
		ARENA_TEST(a_create_without_its_beginning_is_incomplete),
		ARENA_TEST(split_lines_are_joined),
		ARENA_TEST(a_wrappers_time_is_never_an_events),
		ARENA_TEST(event_ids_and_hooks_change_nothing),
		ARENA_TEST(a_second_listing_adds_nothing_and_a_second_stack_a_run),
		ARENA_TEST(later_work_without_a_start_event_is_another_run),
		ARENA_TEST(a_table_from_2013_sorted_by_status),
		ARENA_TEST(cells_and_reasons_may_span_lines),
		ARENA_TEST(deep_nesting_is_refused),
		ARENA_TEST(csv_records_are_unquoted_and_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
