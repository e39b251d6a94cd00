/* Rules files: their mistakes, the pairing of events, and changes to keys. */
#include "parsers/rules/rules.h"
#include "tests/support/testing.h"

#define PAIRS "start: '^go (?<step>.+)'\nend: '^done (?<step>.+)'\n"

static struct rules *
open_rules(struct arena *arena, const char *yaml)
{
	struct rules *rules = NULL;
	struct err err;

	if (rules_read_text(arena, "r.yaml", str_of(yaml), &rules, &err) < 0)
		fail_msg("%s", err.text);
	return must_have(rules);
}

/* The rules' format has to win against the built-in ones. */
static int
try_rules(struct arena *arena, const char *yaml, const char *text, struct log *log, struct err *err)
{
	struct rules *rules = open_rules(arena, yaml);
	struct log_options options = {.extra_format = rules_format(rules)};
	struct str rest = str_of(text);
	int result = log_read_source(arena, "log", source_from_text(&rest), &options, log, err);

	if (result == 0)
		result = rules_apply(rules, arena, log->runs.items[0], err);
	rules_close(rules);
	return result;
}

static const struct run *
run_under(struct arena *arena, const char *yaml, const char *text)
{
	struct log log;
	struct err err;

	if (try_rules(arena, yaml, text, &log, &err) < 0 || run_check(log.runs.items[0], &err) < 0)
		fail_msg("%s", err.text);
	return log.runs.items[0];
}

static void
test_mistakes_name_their_line(void **state)
{
	static const char *const cases[][2] = {
		{PAIRS "failure: '(a'\n", "line 3: the pattern is wrong"},
		{PAIRS "failure: [a, [b]]\n", "line 3: 'failure' needs a pattern"},
		{PAIRS "finish: x\n", "line 3: unknown key 'finish'"},
		{PAIRS "failure: '(?<name>.+)'\n", "line 3: nothing uses the group 'name'"},
		{PAIRS "format: heat\n", "line 3: 'heat' is a built-in"},
		{PAIRS "failure: {match: a, except_in: '('}\n", "line 3: the pattern is wrong"},
		{PAIRS "section: a\n", "line 3: 'section' needs a group (?<parent>"},
		{PAIRS "hosts: often\n", "line 3: 'hosts'"},
		{PAIRS "repeats: often\n", "line 3: 'repeats'"},
		{"start: '^go (.+)'\n", "line 1: 'start' needs a group (?<step>"},
		{"ignore: a\nfailure: b\n", "line 2: 'failure' is part of a format"},
		{"rename:\n- from: (a)\n  to: $2\n", "line 3: 'to' is wrong"},
		{"rename:\n- from: a\n", "line 2: write each rule"},
		{"ignore: #1\n", "line 1: 'ignore' needs a pattern"},
		{"", "line 1: it holds no rules"},
		{PAIRS "sample: go a\n", "line 3: a sample needs 'expect:'"},
		{PAIRS "sample: stop\nexpect: {a: 1s}\n", "line 3: cannot read 'sample': no line"},
		{PAIRS "sample: go a\nexpect: {b: 1s}\n", "gives 'a: unfinished', which is not"},
		{PAIRS "sample: |\n 10:00:00 go a\n 10:00:02 done a\nexpect:\n a: 3s\n",
	         "line 7: the sample gives 'a: 2s ok', not '3s'"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct rules *rules;
		struct err err;

		assert_int_equal(
			rules_read_text(*state, "r.yaml", str_of(cases[i][0]), &rules, &err), -1);
		assert_contains(err.text, cases[i][1]);
	}
}

static void
test_a_runaway_pattern_is_stopped(void **state)
{
	struct log log;
	struct err err;

	assert_int_equal(try_rules(*state, "start: '^(?<step>(a+)+)$'\n",
	                           "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n", &log,
	                           &err),
	                 -1);
	assert_contains(err.text, "r.yaml, line 1: the pattern takes too much work");
}

static void
test_own_timestamps(void **state)
{
	const struct run *run = run_under(
		*state,
		PAIRS
		"timestamp: {match: '^(\\d+)\\.(\\d+)\\.(\\d+) (\\S+)', time: '$3-$2-$1 $4'}\n",
		"31.03.2025 23:59:58 go a\n01.04.2025 00:00:03 done a\n");

	assert_int_equal(step_named(run, "a")->duration, 5000);
	run = run_under(*state, PAIRS "timestamp: '^@(?<time>\\S+)'\n",
	                "09:00:00 @1743500000.5 go a\n09:00:00 @1743500002.0 done a\n");
	assert_int_equal(step_named(run, "a")->duration, 1500);
	assert_int_equal(run->started_at, 1743500000500);
}

static void
test_without_an_end_rule_steps_follow_each_other(void **state)
{
	const struct run *run = run_under(*state, "start: '^go (?<step>.+)'\nrun_ok: ^bye\n",
	                                  "10:00:00 go a\n10:00:04 go b\n10:00:10 bye\n");

	assert_int_equal(step_named(run, "a")->duration, 4000);
	assert_int_equal(step_named(run, "b")->duration, 6000);
	assert_int_equal(run->outcome, RUN_OK);
}

static void
test_a_cut_number_is_left_out(void **state)
{
	const struct run *run = run_under(*state, "end: '^(?<step>\\w+) took (?<seconds>\\d+)'\n",
	                                  "a took 10\na took 20\nb took 3");

	assert_int_equal(run->steps.count, 2);
	assert_int_equal(step_named(run, "a#2")->duration, 20000);
	assert_contains(run->warnings.items[0], "line 3");
}

static void
test_a_failed_run_cancels_its_open_steps(void **state)
{
	const struct run *run =
		run_under(*state, PAIRS "run_failed: '^fatal (?<message>.+)'\n",
	                  "10:00:00 go a\n10:00:01 go b\n10:00:07 fatal no quota\n");

	assert_int_equal(step_named(run, "a")->outcome, STEP_CANCELLED);
	assert_int_equal(step_named(run, "a")->duration, 7000);
	assert_string_equal(run->error, "no quota");
}

static void
test_renamed_keys_stay_unique(void **state)
{
	const struct run *run = run_under(*state, "rename: {from: '-\\d+$', to: ''}\n",
	                                  "step,seconds\nweb-7,1\nweb,2\nweb#2,3\nweb-9,4\n-5,5\n");

	assert_int_equal(step_named(run, "web")->duration, 2000);
	assert_int_equal(step_named(run, "web#3")->duration, 1000);
	assert_int_equal(step_named(run, "web#4")->duration, 4000);
	assert_int_equal(step_named(run, "-5")->duration, 5000);
}

static void
test_children_of_an_ignored_step_move_up(void **state)
{
	const struct run *run =
		run_under(*state, "ignore: ^x\n",
	                  "step,seconds,parent\nx1,1,group\ntop,9,\nx2,5,top\nleaf,2,x2\n");

	assert_int_equal(run->steps.count, 2);
	assert_ptr_equal(&run->steps.items[step_named(run, "leaf")->parent],
	                 step_named(run, "top"));
}

static void
test_edges_and_notes_follow_their_steps(void **state)
{
	struct arena *arena = *state;
	struct rules *rules = open_rules(arena, "ignore: ^x$\n");
	struct run *run = run_new(arena, "test");
	struct err err;

	run_add_step(arena, run, "x");
	run_add_step(arena, run, "a");
	run_add_step(arena, run, "b");
	for (int32_t step = 0; step < 2; step++) {
		*VEC_PUSH(arena, &run->edges) = (struct edge){step + 1, step};
		*VEC_PUSH(arena, &run->notes) = (struct note){"note", 0, step};
	}
	assert_int_equal(rules_apply(rules, arena, run, &err), 0);
	rules_close(rules);
	assert_int_equal(run->edges.count, 1);
	assert_memory_equal(run->edges.items, (&(struct edge){1, 0}), sizeof(struct edge));
	assert_int_equal(run->notes.count, 1);
	assert_int_equal(run->notes.items[0].step, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(test_mistakes_name_their_line),
		ARENA_TEST(test_a_runaway_pattern_is_stopped),
		ARENA_TEST(test_own_timestamps),
		ARENA_TEST(test_without_an_end_rule_steps_follow_each_other),
		ARENA_TEST(test_a_cut_number_is_left_out),
		ARENA_TEST(test_a_failed_run_cancels_its_open_steps),
		ARENA_TEST(test_renamed_keys_stay_unique),
		ARENA_TEST(test_children_of_an_ignored_step_move_up),
		ARENA_TEST(test_edges_and_notes_follow_their_steps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
