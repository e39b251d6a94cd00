/* Verdicts, baselines and the life of alerts, over short histories that are written out. */
#include "tests/support/history.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

#define USUAL "net:0+10 db:10+60 cache:10+20 web:70+30"
#define SLOW_DB "net:0+10 db:10+100 cache:10+20 web:110+30"
#define SLOWER_DB "net:0+10 db:10+200 cache:10+20 web:210+30"
#define FAST_DB "net:0+10 db:10+30 cache:10+20 web:40+30"
#define SLOW_CACHE "net:0+10 db:10+60 cache:10+45 web:70+30"
#define SLOW_BOTH "net:0+10 db:10+100 cache:10+20 web:110+70"
#define ALL_SLOW "net:0+15 db:15+90 cache:15+30 web:105+45"

#define assert_alerts(history, expected) assert_string_equal(history_alerts(history), expected)

static void
three_slow_runs_open_an_alert_however_long_the_history(void **state)
{
	struct history *history = *state;

	for (int runs = 1; runs <= 300; runs += 1 + runs / 2) {
		history_restart(history, runs, USUAL);
		assert_int_equal(history_add(history, 2, SLOW_DB), VERDICT_SLOWER);
		assert_int_equal(history_add(history, 1, SLOW_DB), VERDICT_REGRESSED);
		assert_int_equal(history->replay.alerts.items[0].cost, 40 * SECOND);
	}
}

static void
a_regression_never_becomes_usual(void **state)
{
	struct history *history = *state;

	history_restart(history, 12, "a:0+900 b:900+20");
	/* It is too small to make a run slower. */
	assert_int_equal(history_add(history, 1, "a:0+900 b:900+47"), VERDICT_OK);
	assert_int_equal(history_add(history, 80, "a:0+900 b:900+47"), VERDICT_REGRESSED);
	assert_int_equal(history->replay.alerts.count, 1);
	assert_int_equal(history->replay.alerts.items[0].first_run, 13);
}

static void
recovery_resolves_and_one_more_slow_run_does_not_reopen(void **state)
{
	struct history *history = *state;

	history_restart(history, 12, USUAL);
	history_add(history, 10, SLOW_DB);
	assert_int_equal(history_add(history, 3, USUAL), VERDICT_OK);
	assert_int_equal(history_add(history, 1, SLOW_DB), VERDICT_SLOWER);
	assert_alerts(history, "db 13-15 resolved");
	history_add(history, 2, SLOW_DB);
	assert_alerts(history, "db 13-15 resolved, db 26-28 open");
}

static void
a_fix_that_is_faster_than_ever_resolves_as_soon(void **state)
{
	history_restart(*state, 12, USUAL);
	history_add(*state, 5, SLOW_DB);
	history_add(*state, 3, FAST_DB);
	assert_alerts(*state, "db 13-15 resolved");
}

static void
one_earlier_spike_is_not_the_noise_of_a_series(void **state)
{
	history_restart(*state, 10, USUAL);
	history_add(*state, 1, SLOWER_DB);
	history_add(*state, 3, USUAL);
	assert_int_equal(history_add(*state, 2, SLOW_DB), VERDICT_SLOWER);
}

static void
a_new_step_alerts_in_a_run_too_long_to_have_a_total(void **state)
{
	history_restart(*state, 6, "a:0+2000000");
	history_add(*state, 3, "a:0+2000000 b:2000000+900000");
	assert_alerts(*state, "b 7-9 open");
}

static void
a_step_that_costs_no_time_needs_a_budget(void **state)
{
	struct history *history = *state;

	history_restart(history, 12, USUAL);
	assert_int_equal(history_add(history, 10, SLOW_CACHE), VERDICT_OK);
	assert_alerts(history, "");
	history_restart(history, 12, USUAL);
	*VEC_PUSH(history->arena, &history->policy.budgets) = (struct budget){"ca*", 30 * SECOND};
	assert_int_equal(history_add(history, 2, SLOW_CACHE), VERDICT_SLOWER);
	assert_int_equal(history_add(history, 5, SLOW_CACHE), VERDICT_REGRESSED);
	history_add(history, 3, USUAL);
	assert_alerts(history, "cache 13-15 resolved");
	assert_contains(history->replay.alerts.items[0].reason, "budget of 30s");
}

static void
a_budget_holds_from_the_first_run(void **state)
{
	struct history *history = *state;

	*VEC_PUSH(history->arena, &history->policy.budgets) = (struct budget){NULL, 99 * SECOND};
	assert_int_equal(history_add(history, 1, USUAL), VERDICT_SLOWER);
	assert_int_equal(history_add(history, 5, USUAL), VERDICT_REGRESSED);
	assert_int_equal(history_add(history, 3, "net:0+10 db:10+59 cache:10+20 web:69+30"),
	                 VERDICT_OK);
	assert_alerts(history, "run 1-3 resolved");
}

static void
an_ignored_step_changes_nothing_and_hides_nothing(void **state)
{
	struct history *history = *state;

	history_restart(history, 12, USUAL);
	*VEC_PUSH(history->arena, &history->policy.ignored_steps) = "d*";
	assert_int_equal(history_add(history, 6, SLOW_DB), VERDICT_OK);
	history_add(history, 6, SLOW_BOTH);
	assert_alerts(history, "web 19-21 open");
}

static void
a_later_regression_gets_its_own_alert(void **state)
{
	struct history *history = *state;

	history_restart(history, 12, USUAL);
	history_add(history, 4, SLOW_DB);
	history_add(history, 30, SLOW_BOTH);
	assert_alerts(history, "db 13-15 open, web 17-19 open");
}

static void
parents_and_siblings_share_one_alert(void **state)
{
	struct history *history = *state;

	history_restart(history, 12, "a:0+9 p:9+31 p/x[0]:9+31 p/x[1]:9+28 z:40+9");
	for (int i = 0; i < 5; i++) {
		history_add(history, 1, "a:0+9 p:9+64 p/x[0]:9+64 p/x[1]:9+58 z:73+9");
		history_add(history, 1, "a:0+9 p:9+64 p/x[0]:9+58 p/x[1]:9+64 z:73+9");
	}
	assert_int_equal(history->replay.alerts.count, 1);
	assert_contains(history->replay.alerts.items[0].key, "p/x[");
}

static void
a_slow_down_of_everything_is_one_alert(void **state)
{
	for (int runs = 3; runs <= 12; runs += 9) {
		struct history *history = *state;

		history_restart(history, runs, USUAL);
		history_add(history, 30, ALL_SLOW);
		history_add(history, 3, USUAL);
		assert_alerts(history, runs == 3 ? "run 4-6 resolved" : "run 13-15 resolved");
		assert_contains(history->replay.alerts.items[0].reason, "by 50%");
	}
}

static void
lasting_queueing_and_new_steps_alert(void **state)
{
	struct history *history = *state;

	history_restart(history, 3, USUAL);
	history_add(history, 6, "net:0+10 db:10+60 cache:10+20 web:100+30");
	assert_alerts(history, "run 4-7 open");
	assert_contains(history->replay.alerts.items[0].reason, "waited 30s longer");
	history_restart(history, 3, USUAL);
	history_add(history, 6, USUAL " index:100+25");
	history_add(history, 3, USUAL);
	assert_alerts(history, "index 4-6 resolved");
	assert_false(msec_known(history->replay.alerts.items[0].usual));
}

static void
with_no_clock_a_new_step_alerts_unless_it_replaces_one(void **state)
{
	struct history *history = *state;

	history_restart(history, 6, "a:30 b:40 c:50 d:60");
	history_add(history, 6, "a:30 b:40 c:50 e:61");
	assert_alerts(history, "");
	history_add(history, 6, "a:30 b:40 c:50 e:61 f:45");
	assert_alerts(history, "f 13-15 open");
	assert_false(msec_known(history->replay.alerts.items[0].cost));
}

static void
a_lasting_improvement_is_the_new_level_unless_runs_are_pinned(void **state)
{
	struct history *history = *state;

	history_restart(history, 20, USUAL);
	assert_int_equal(history_add(history, 7, FAST_DB), VERDICT_FASTER);
	assert_int_equal(history_add(history, 1, FAST_DB), VERDICT_OK);
	assert_int_equal(history_add(history, 3, USUAL), VERDICT_REGRESSED);
	history_restart(history, 0, NULL);
	history->replay.pins = 10;
	history_add(history, 10, USUAL);
	assert_int_equal(history_add(history, 15, FAST_DB), VERDICT_FASTER);
	assert_int_equal(history_add(history, 10, USUAL), VERDICT_OK);
	assert_alerts(history, "");
}

static void
a_dismissed_alert_reopens_only_for_a_worse_level(void **state)
{
	struct history *history = *state;

	history_restart(history, 12, USUAL);
	history_add(history, 3, SLOW_DB);
	history_act(history, 1, ACTION_DISMISSED);
	assert_int_equal(history_add(history, 40, SLOW_DB), VERDICT_OK);
	assert_int_equal(history->replay.alerts.count, 1);
	assert_int_equal(history_add(history, 3, SLOWER_DB), VERDICT_REGRESSED);
	assert_int_equal(history->replay.alerts.count, 2);
}

static void
a_trial_or_a_late_run_changes_nothing(void **state)
{
	struct history *history = *state;
	struct series now;

	history_restart(history, 12, USUAL);
	history_add(history, 2, SLOW_DB);
	now = replay_state(history->arena, &history->replay, RUN_DEPLOYMENT);
	for (enum series_event_kind kind = SERIES_RUN; kind <= SERIES_LATE; kind++) {
		struct series_event event = {
			kind, 15,
			.seen = observe(history->arena, sketch_run(history->arena, SLOW_DB), 15)};
		struct transition t = series_apply(history->arena, &now, &event);

		assert_int_equal(t.judgement.verdict == VERDICT_REGRESSED, kind == SERIES_RUN);
		assert_int_equal(t.counts, kind == SERIES_RUN);
		assert_int_equal(t.next.alerts.count, kind == SERIES_RUN);
	}
}

static void
new_key_rules_start_a_new_level(void **state)
{
	for (int64_t pins = 0; pins <= 5; pins += 5) {
		struct history *history = *state;
		struct run *run = sketch_run(history->arena, SLOW_DB);

		history_restart(history, 0, NULL);
		history->replay.pins = pins;
		history_add(history, 12, USUAL);
		run->key_version++;
		for (int i = 0; i < 5; i++)
			replay_add(&history->replay, run);
		assert_int_equal(replay_add(&history->replay, run), VERDICT_OK);
		assert_alerts(history, "");
	}
}

static void
a_stray_log_and_small_applies_disturb_nothing(void **state)
{
	struct history *history = *state;

	history_restart(history, 2, USUAL);
	assert_int_equal(
		history_add(history, 1, "p:0+1 q:1+1 r:2+1 s:3+1 t:4+1 u:5+1 v:6+1 w:7+1 x:8+1"),
		VERDICT_UNKNOWN);
	assert_int_equal(history_add(history, 5, USUAL), VERDICT_OK);
	history_add(history, 3, "new:0+5");
	assert_int_equal(history_add(history, 1, "web:0+30"), VERDICT_OK);
	history_add(history, 3, ALL_SLOW);
	assert_alerts(history, "run 13-15 open");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		HISTORY_TEST(a_stray_log_and_small_applies_disturb_nothing),
		HISTORY_TEST(three_slow_runs_open_an_alert_however_long_the_history),
		HISTORY_TEST(a_regression_never_becomes_usual),
		HISTORY_TEST(recovery_resolves_and_one_more_slow_run_does_not_reopen),
		HISTORY_TEST(a_fix_that_is_faster_than_ever_resolves_as_soon),
		HISTORY_TEST(one_earlier_spike_is_not_the_noise_of_a_series),
		HISTORY_TEST(a_new_step_alerts_in_a_run_too_long_to_have_a_total),
		HISTORY_TEST(a_step_that_costs_no_time_needs_a_budget),
		HISTORY_TEST(a_budget_holds_from_the_first_run),
		HISTORY_TEST(an_ignored_step_changes_nothing_and_hides_nothing),
		HISTORY_TEST(a_later_regression_gets_its_own_alert),
		HISTORY_TEST(parents_and_siblings_share_one_alert),
		HISTORY_TEST(a_slow_down_of_everything_is_one_alert),
		HISTORY_TEST(lasting_queueing_and_new_steps_alert),
		HISTORY_TEST(with_no_clock_a_new_step_alerts_unless_it_replaces_one),
		HISTORY_TEST(a_lasting_improvement_is_the_new_level_unless_runs_are_pinned),
		HISTORY_TEST(a_dismissed_alert_reopens_only_for_a_worse_level),
		HISTORY_TEST(a_trial_or_a_late_run_changes_nothing),
		HISTORY_TEST(new_key_rules_start_a_new_level),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
