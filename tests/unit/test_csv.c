/* The traps of tables that people and spreadsheets write. */
#include "tests/support/testing.h"

static const char *
table_with(struct arena *arena, const char *seconds)
{
	return arena_printf(arena, "step;seconds\na;%s\n", seconds);
}

static void
test_ways_to_write_a_duration(void **state)
{
	static const struct {
		const char *text;
		msec duration;
		msec resolution;
	} cases[] = {
		{"12", 12000, 1000},
		{"12.5", 12500, 100},
		{"12,50", 12500, 10},
		{"0,125", 125, 1},
		{".5", 500, 100},
		{"1234.567", 1234567, 1},
		{"1,234.5", 1234500, 100},
		{"1.234,5", 1234500, 100},
		{"1 234", 1234000, 1000},
		{"1,234,567", 1234567000, 1000},
		{"1.23E+03", 1230000, 10000},
		{"1:02:03", 3723000, 1000},
		{"26:00:00,5", 93600500, 100},
		{"1m 30s", 90000, 1000},
		{"1.5h", 5400000, 360000},
		{"250ms", 250, 1},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct step *step =
			step_named(read_run(*state, table_with(*state, cases[i].text)), "a");

		assert_int_equal(step->duration, cases[i].duration);
		assert_int_equal(step->resolution, cases[i].resolution);
	}
}

static void
test_unclear_and_wrong_numbers_are_refused(void **state)
{
	static const char *const cases[] = {"1,234", "1.234", "2:03", "-4",      "1.2.3", "1,23,4",
	                                    "12%",   "1e99",  "soon", "0:61:00", "1 2",   "3s4m"};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_contains(read_error(*state, table_with(*state, cases[i])),
		                arena_printf(*state, "line 2: seconds '%s'", cases[i]));
}

static msec
duration_of_a(struct arena *arena, const char *text)
{
	return step_named(read_run(arena, text), "a")->duration;
}

static void
test_other_cells_explain_an_unclear_number(void **state)
{
	assert_int_equal(duration_of_a(*state, "step;seconds\na;1,234\nb;2,5\n"), 1234);
	assert_int_equal(duration_of_a(*state, "step;seconds\na;1.234\nb;2,5\n"), 1234000);
	assert_int_equal(duration_of_a(*state, "step,seconds\na,1.234\n"), 1234);
	assert_contains(read_error(*state, "step,seconds\na,\"1,234\"\n"), "write 1,2340 or 1234");
	assert_contains(read_error(*state, "step;seconds\na;1,234\nb;2,5\nc;2.5\n"), "line 2");
}

static void
test_broken_tables_name_their_line(void **state)
{
	static const char *const cases[][2] = {
		{"step,seconds\na,1,5\n", "line 2 has 3 cells"},
		{"run,step,seconds\n1,a,1\n,b,2\n", "line 3 has no run"},
		{"run,step,seconds\n1,a\n", "line 2 has no seconds"},
		{"run,step,minutes\n1,a,1\n", "no column is named 'seconds'"},
		{"step,seconds,Seconds\na,1,2\n", "two columns"},
		{"step,seconds\n\"a,1\nb,2\n", "line 2: a quote is not closed"},
		{"step,seconds,outcome\na,1,meh\n", "outcome 'meh'"},
		{"step,seconds,parent\na,1,b\nb,1,a\n", "its own parents"},
		{"step,seconds,start\na,1,01/02/2025 10:00\n", "start '01/02/2025 10:00'"},
		{"step,seconds,start\na,1,0\nb,1,2025-04-01 10:00\n", "use one form"},
		{"step,seconds,start\na,1,23:59:00\nb,1,00:01:00\n", "midnight"},
		{"step,seconds,start\na,90,45748.9993\nb,1,45749.0003\n", "day numbers"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_contains(read_error(*state, cases[i][0]), cases[i][1]);
}

static void
test_runs_come_in_order_of_first_appearance(void **state)
{
	struct log log = read_log(*state, "run,step,seconds\n9,a,1\n-2,a,2\n9,a,3\n"
	                                  "step,run,seconds\nb,-2,4\nTotal,,10\n");

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(step_named(log.runs.items[0], "a#2")->duration, 3000);
	assert_int_equal(step_named(log.runs.items[1], "b")->duration, 4000);
	assert_false(msec_known(log.runs.items[0]->duration));
}

static void
test_an_empty_cell_is_not_zero(void **state)
{
	const struct run *run = read_run(*state, "step,seconds\na,\nb,12");

	assert_false(msec_known(step_named(run, "a")->duration));
	assert_contains(run->warnings.items[0], "line 3 has no line end");
	assert_contains(run->warnings.items[1], "no seconds: 1");
}

static void
test_a_misspelt_parent_is_pointed_out(void **state)
{
	const struct run *run =
		read_run(*state, "step,seconds,parent\napi,5,\na,1,API.\nb,1,web\n");

	assert_int_equal(run->warnings.count, 1);
	assert_contains(run->warnings.items[0], "line 3: parent 'API.' and 'api'");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(test_ways_to_write_a_duration),
		ARENA_TEST(test_unclear_and_wrong_numbers_are_refused),
		ARENA_TEST(test_other_cells_explain_an_unclear_number),
		ARENA_TEST(test_broken_tables_name_their_line),
		ARENA_TEST(test_runs_come_in_order_of_first_appearance),
		ARENA_TEST(test_a_misspelt_parent_is_pointed_out),
		ARENA_TEST(test_an_empty_cell_is_not_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
