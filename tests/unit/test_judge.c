/* Verdicts, baselines and the life of alerts, over short histories that are written out. */
#include "core/series/replay.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

#define USUAL "net:0+10 db:10+60 cache:10+20 web:70+30"
#define SLOW_DB "net:0+10 db:10+100 cache:10+20 web:110+30"
#define SLOWER_DB "net:0+10 db:10+200 cache:10+20 web:210+30"
#define FAST_DB "net:0+10 db:10+30 cache:10+20 web:40+30"
#define SLOW_CACHE "net:0+10 db:10+60 cache:10+45 web:70+30"
#define SLOW_BOTH "net:0+10 db:10+100 cache:10+20 web:110+70"
#define ALL_SLOW "net:0+15 db:15+90 cache:15+30 web:105+45"

struct series {
	struct policy policy;
	struct replay replay;
	struct history *history;
};

static struct series *
new_series(struct arena *arena)
{
	struct series *series = ARENA_NEW(arena, struct series);

	series->policy = DEFAULT_POLICY;
	series->replay = (struct replay){arena, &series->policy, "test"};
	series->history = &series->replay.histories[RUN_DEPLOYMENT];
	return series;
}

/* The verdict of the last. */
static enum verdict
add(struct series *series, int count, const char *sketch)
{
	enum verdict verdict = VERDICT_UNKNOWN;

	while (count-- > 0)
		verdict = replay_add(&series->replay, sketch_run(series->replay.arena, sketch));
	return verdict;
}

static struct series *
series_of(struct arena *arena, int count, const char *sketch)
{
	struct series *series = new_series(arena);

	add(series, count, sketch);
	return series;
}

/* Each as KEY FIRST-OPENED STATE. */
static void
assert_alerts(const struct series *series, const char *expected)
{
	const char *text = "";

	VEC_EACH(alert, &series->replay.alerts)
		text = arena_printf(series->replay.arena, "%s%s%s %d-%d %s", text,
		                    *text ? ", " : "", alert->key ? alert->key : "run",
		                    (int)alert->first_run, (int)alert->opened_run,
		                    alert_state_name(alert->state));
	assert_string_equal(text, expected);
}

static void
a_short_history_takes_three_runs_and_a_long_quiet_one_two(void **state)
{
	for (int runs = 1; runs <= 4; runs++) {
		struct series *series = series_of(*state, runs, USUAL);

		assert_int_equal(add(series, 2, SLOW_DB), VERDICT_SLOWER);
		assert_int_equal(add(series, 1, SLOW_DB), VERDICT_REGRESSED);
	}
	for (int runs = 10; runs <= 70; runs += 20) {
		struct series *series = series_of(*state, runs, USUAL);

		assert_int_equal(add(series, 1, SLOW_DB), VERDICT_SLOWER);
		assert_int_equal(add(series, 1, SLOW_DB), VERDICT_REGRESSED);
		assert_int_equal(series->replay.alerts.items[0].cost, 40 * SECOND);
	}
}

static void
a_regression_never_becomes_usual(void **state)
{
	struct series *series = series_of(*state, 12, "a:0+900 b:900+20");

	/* It is too small to make a run slower, so its first runs join the baseline. */
	assert_int_equal(add(series, 1, "a:0+900 b:900+47"), VERDICT_OK);
	assert_int_equal(add(series, 80, "a:0+900 b:900+47"), VERDICT_REGRESSED);
	assert_int_equal(series->history->whole.count, 12);
	assert_int_equal(series->replay.alerts.count, 1);
	assert_int_equal(series->replay.alerts.items[0].first_run, 13);
}

static void
recovery_resolves_and_one_more_slow_run_does_not_reopen(void **state)
{
	struct series *series = series_of(*state, 12, USUAL);

	add(series, 10, SLOW_DB);
	assert_int_equal(add(series, 3, USUAL), VERDICT_OK);
	assert_int_equal(add(series, 1, SLOW_DB), VERDICT_SLOWER);
	assert_alerts(series, "db 13-14 resolved");
	add(series, 1, SLOW_DB);
	assert_alerts(series, "db 13-14 resolved, db 26-27 open");
}

static void
a_step_that_costs_no_time_needs_a_budget(void **state)
{
	struct series *series = series_of(*state, 12, USUAL);

	assert_int_equal(add(series, 10, SLOW_CACHE), VERDICT_OK);
	assert_alerts(series, "");
	series = series_of(*state, 12, USUAL);
	*VEC_PUSH(*state, &series->policy.budgets) = (struct budget){"ca*", 30 * SECOND};
	assert_int_equal(add(series, 2, SLOW_CACHE), VERDICT_SLOWER);
	assert_int_equal(add(series, 5, SLOW_CACHE), VERDICT_REGRESSED);
	add(series, 3, USUAL);
	assert_alerts(series, "cache 13-15 resolved");
	assert_contains(series->replay.alerts.items[0].reason, "budget of 30s");
}

static void
a_budget_holds_from_the_first_run(void **state)
{
	struct series *series = new_series(*state);

	*VEC_PUSH(*state, &series->policy.budgets) = (struct budget){NULL, 99 * SECOND};
	assert_int_equal(add(series, 1, USUAL), VERDICT_SLOWER);
	assert_int_equal(add(series, 5, USUAL), VERDICT_REGRESSED);
	assert_int_equal(add(series, 3, "net:0+10 db:10+59 cache:10+20 web:69+30"), VERDICT_OK);
	assert_alerts(series, "run 1-3 resolved");
}

static void
an_ignored_step_changes_nothing_and_hides_nothing(void **state)
{
	struct series *series = series_of(*state, 12, USUAL);

	*VEC_PUSH(*state, &series->policy.ignored_steps) = "d*";
	assert_int_equal(add(series, 6, SLOW_DB), VERDICT_OK);
	add(series, 6, SLOW_BOTH);
	assert_alerts(series, "web 19-21 open");
}

static void
a_later_regression_gets_its_own_alert(void **state)
{
	struct series *series = series_of(*state, 12, USUAL);

	add(series, 4, SLOW_DB);
	add(series, 30, SLOW_BOTH);
	assert_alerts(series, "db 13-14 open, web 17-18 open");
}

static void
parents_and_siblings_share_one_alert(void **state)
{
	struct series *series =
		series_of(*state, 12, "a:0+9 p:9+31 p/x[0]:9+31 p/x[1]:9+28 z:40+9");

	for (int i = 0; i < 5; i++) {
		add(series, 1, "a:0+9 p:9+64 p/x[0]:9+64 p/x[1]:9+58 z:73+9");
		add(series, 1, "a:0+9 p:9+64 p/x[0]:9+58 p/x[1]:9+64 z:73+9");
	}
	assert_int_equal(series->replay.alerts.count, 1);
	assert_contains(series->replay.alerts.items[0].key, "p/x[");
}

static void
a_slow_down_of_everything_is_one_alert(void **state)
{
	for (int runs = 3; runs <= 12; runs += 9) {
		struct series *series = series_of(*state, runs, USUAL);

		add(series, 30, ALL_SLOW);
		add(series, 3, USUAL);
		assert_alerts(series, runs == 3 ? "run 4-6 resolved" : "run 13-14 resolved");
		assert_contains(series->replay.alerts.items[0].reason, "by 50%");
	}
}

static void
lasting_queueing_and_new_steps_alert(void **state)
{
	struct series *series = series_of(*state, 3, USUAL);

	add(series, 6, "net:0+10 db:10+60 cache:10+20 web:100+30");
	assert_alerts(series, "run 4-6 open");
	assert_contains(series->replay.alerts.items[0].reason, "30s longer to start");
	series = series_of(*state, 3, USUAL);
	add(series, 6, USUAL " index:100+25");
	add(series, 3, USUAL);
	assert_alerts(series, "index 4-6 resolved");
	assert_false(msec_known(series->replay.alerts.items[0].usual));
}

static void
with_no_clock_a_new_step_alerts_unless_it_replaces_one(void **state)
{
	struct series *series = series_of(*state, 6, "a:30 b:40 c:50 d:60");

	add(series, 6, "a:30 b:40 c:50 e:61");
	assert_alerts(series, "");
	add(series, 6, "a:30 b:40 c:50 e:61 f:45");
	assert_alerts(series, "f 13-15 open");
	assert_false(msec_known(series->replay.alerts.items[0].cost));
}

static void
a_lasting_improvement_is_the_new_level_unless_runs_are_pinned(void **state)
{
	struct series *series = series_of(*state, 20, USUAL);

	assert_int_equal(add(series, 3, FAST_DB), VERDICT_FASTER);
	assert_int_equal(add(series, 1, FAST_DB), VERDICT_OK);
	assert_int_equal(add(series, 3, USUAL), VERDICT_REGRESSED);
	series = new_series(*state);
	series->replay.pins = 10;
	add(series, 10, USUAL);
	assert_int_equal(add(series, 15, FAST_DB), VERDICT_FASTER);
	assert_int_equal(add(series, 10, USUAL), VERDICT_OK);
	assert_alerts(series, "");
}

static void
a_dismissed_alert_reopens_only_for_a_worse_level(void **state)
{
	struct series *series = series_of(*state, 12, USUAL);

	add(series, 3, SLOW_DB);
	series->history->alerts.items[0].state = ALERT_DISMISSED;
	assert_int_equal(add(series, 40, SLOW_DB), VERDICT_OK);
	assert_int_equal(series->replay.alerts.count, 1);
	assert_int_equal(add(series, 3, SLOWER_DB), VERDICT_REGRESSED);
	assert_int_equal(series->replay.alerts.count, 2);
}

static void
a_pull_request_changes_nothing(void **state)
{
	struct series *series = series_of(*state, 12, USUAL);
	const char *sketches[] = {SLOW_DB, USUAL};

	add(series, 1, SLOW_DB);
	series->history->trial_only = true;
	for (size_t i = 0; i < COUNT_OF(sketches); i++) {
		struct judgement judgement =
			judge_run(*state, series->history, 14, sketch_run(*state, sketches[i]),
		                  &series->policy);

		assert_int_equal(judgement.diff->verdict, i ? VERDICT_OK : VERDICT_SLOWER);
		assert_false(judgement.joins_baseline);
		assert_int_equal(judgement.changed_alerts.count, 0);
	}
}

static void
new_key_rules_start_a_new_level(void **state)
{
	for (int64_t pins = 0; pins <= 5; pins += 5) {
		struct series *series = new_series(*state);
		struct run *run = sketch_run(*state, SLOW_DB);

		series->replay.pins = pins;
		add(series, 12, USUAL);
		run->key_version++;
		for (int i = 0; i < 5; i++)
			replay_add(&series->replay, run);
		assert_int_equal(replay_add(&series->replay, run), VERDICT_OK);
		assert_int_equal(series->history->whole.items[0].number, 13);
		assert_alerts(series, "");
	}
}

static void
a_stray_log_does_not_make_the_usual_runs_partial(void **state)
{
	const char *stray = "p:0+1 q:1+1 r:2+1 s:3+1 t:4+1 u:5+1 v:6+1 w:7+1 x:8+1";
	struct series *series = series_of(*state, 2, USUAL);
	struct run *other_tool = sketch_run(*state, stray);

	assert_int_equal(add(series, 1, stray), VERDICT_UNKNOWN);
	assert_int_equal(add(series, 5, USUAL), VERDICT_OK);
	assert_int_equal(series->history->partial.count, 0);
	add(series, 3, "new:0+5");
	assert_int_equal(series->history->partial.count, 3);
	add(series, 3, ALL_SLOW);
	assert_alerts(series, "run 12-14 open");

	series = new_series(*state);
	other_tool->format = "other";
	replay_add(&series->replay, other_tool);
	assert_int_equal(add(series, 3, USUAL), VERDICT_OK);
	assert_int_equal(series->history->partial.count, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(a_stray_log_does_not_make_the_usual_runs_partial),
		ARENA_TEST(a_short_history_takes_three_runs_and_a_long_quiet_one_two),
		ARENA_TEST(a_regression_never_becomes_usual),
		ARENA_TEST(recovery_resolves_and_one_more_slow_run_does_not_reopen),
		ARENA_TEST(a_step_that_costs_no_time_needs_a_budget),
		ARENA_TEST(a_budget_holds_from_the_first_run),
		ARENA_TEST(an_ignored_step_changes_nothing_and_hides_nothing),
		ARENA_TEST(a_later_regression_gets_its_own_alert),
		ARENA_TEST(parents_and_siblings_share_one_alert),
		ARENA_TEST(a_slow_down_of_everything_is_one_alert),
		ARENA_TEST(lasting_queueing_and_new_steps_alert),
		ARENA_TEST(with_no_clock_a_new_step_alerts_unless_it_replaces_one),
		ARENA_TEST(a_lasting_improvement_is_the_new_level_unless_runs_are_pinned),
		ARENA_TEST(a_dismissed_alert_reopens_only_for_a_worse_level),
		ARENA_TEST(a_pull_request_changes_nothing),
		ARENA_TEST(new_key_rules_start_a_new_level),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
