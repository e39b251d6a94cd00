/* What holds for any history of a series. */
#include "core/diff/baseline.h"
#include "core/series/story.h"
#include "core/series/usual.h"
#include "proto/run.h"
#include "tests/support/history.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

enum {
	TRIALS = 100,
	WILD_TRIALS = 40,
	MOST_STEPS = 8,
};

/* Steps that run one after another, each within 5% of its time. */
struct work {
	uint64_t *seed;
	int count;
	int seconds[MOST_STEPS];
	bool has_clock;
	bool incremental; /* after the first run, each step but the first is in half of them */
};

static struct work
random_work(uint64_t *seed)
{
	struct work work = {seed, 1 + (int)random_below(seed, MOST_STEPS)};

	for (int i = 0; i < work.count; i++)
		work.seconds[i] = 20 + (int)random_below(seed, 300);
	work.has_clock = random_below(seed, 4) > 0;
	work.incremental = random_below(seed, 3) == 0;
	return work;
}

static enum verdict
deploy(struct history *history, const struct work *work)
{
	const char *sketch = "";
	int start = 0;

	for (int i = 0; i < work->count; i++) {
		int seconds = work->seconds[i] * (95 + (int)random_below(work->seed, 11)) / 100;

		if (i > 0 && history->replay.runs > 0 && work->incremental &&
		    random_below(work->seed, 2))
			continue;
		sketch = arena_printf(
			history->arena, "%s%ss%c:%s%d", sketch, i ? " " : "", 'a' + i,
			work->has_clock ? arena_printf(history->arena, "%d+", start) : "", seconds);
		start += seconds;
	}
	return history_add(history, 1, sketch);
}

/* Returns how many of the runs were not `ok`. */
static int
deploy_often(struct history *history, const struct work *work, int count)
{
	int flagged = 0;

	while (count-- > 0)
		flagged += deploy(history, work) != VERDICT_OK;
	return flagged;
}

static void
begin(struct history *history, const struct work *work, bool may_pin)
{
	history_restart(history, 0, NULL);
	history->replay.pins = may_pin && random_below(work->seed, 3) == 0 ? 5 : 0;
	deploy_often(history, work, 6 + (int)random_below(work->seed, 80));
	assert_string_equal(history_alerts(history), "");
}

static struct work
slowed(struct work work)
{
	work.seconds[0] *= 2 + (int)random_below(work.seed, 4);
	return work;
}

static void
a_lasting_clear_slow_down_opens_one_alert_at_its_first_run(void **state)
{
	struct history *history = *state;
	uint64_t seed = 1;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct work work = random_work(&seed), slow = slowed(work);
		int64_t first;

		begin(history, &work, true);
		first = history->replay.runs + 1;
		deploy_often(history, &slow, 5);
		assert_int_equal(history->replay.alerts.count, 1);
		deploy_often(history, &slow, (int)random_below(&seed, 100));
		assert_int_equal(deploy(history, &slow), VERDICT_REGRESSED);
		assert_int_equal(history->replay.alerts.count, 1);
		assert_string_equal(history->replay.alerts.items[0].key, "sa");
		assert_int_equal(history->replay.alerts.items[0].first_run, first);
	}
}

static void
an_alert_resolves_once_and_only_after_recovery(void **state)
{
	struct history *history = *state;
	uint64_t seed = 2;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct work work = random_work(&seed), slow = slowed(work), better = work;
		const struct alert *alert;
		size_t resolutions = 0;
		int64_t last_slow;

		better.seconds[0] = work.seconds[0] * 3 / 2;
		begin(history, &work, true);
		deploy_often(history, &slow, 5 + (int)random_below(&seed, 80));
		deploy_often(history, &work, 1);
		deploy_often(history, &better, 3 + (int)random_below(&seed, 20));
		last_slow = history->replay.runs;
		deploy_often(history, &work, 30);
		assert_int_equal(history->replay.alerts.count, 1);
		alert = &history->replay.alerts.items[0];
		VEC_EACH(entry, &alert->entries)
			resolutions += entry->action == ACTION_RESOLVED;
		assert_int_equal(resolutions, 1);
		assert_in_range(alert->closed_run, last_slow + 1, last_slow + 16);
	}
}

/* Other times, steps and kinds of apply: whatever alerts on the way is accepted. */
static void
any_lasting_healthy_shape_becomes_the_usual_one(void **state)
{
	struct history *history = *state;
	uint64_t seed = 3;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct work before = random_work(&seed), after = random_work(&seed);
		size_t alerts;

		begin(history, &before, false);
		for (int run = 0; run < 90; run++) {
			deploy(history, &after);
			for (size_t i = 0; i < history->replay.alerts.count; i++) {
				if (alert_is_live(&history->replay.alerts.items[i]) &&
				    random_below(&seed, 2))
					history_act(history, (int64_t)i + 1, ACTION_ACCEPTED);
			}
		}
		alerts = history->replay.alerts.count;
		if (deploy_often(history, &after, 20) > 0 || history->replay.alerts.count > alerts)
			fail_msg("trial %d has not settled: %s", trial, history_alerts(history));
	}
}

/* Steps come and go, nest, overlap, take no time or weeks, and sometimes lose their clock. */
static const char *
wild_sketch(struct arena *arena, uint64_t *seed, int *levels)
{
	static const int times[] = {0, 1, 20, 60, 200, 900, 3000000};
	const char *sketch = "z:0+1";
	int start = 0;

	if (random_below(seed, 5) == 0)
		levels[random_below(seed, MOST_STEPS)] =
			random_below(seed, 4) ? times[random_below(seed, COUNT_OF(times))] : -1;
	if (random_below(seed, 20) == 0)
		return arena_printf(arena, "s0[0]:%d z:1", MAX(levels[0], 0));
	for (int i = 0; i < MOST_STEPS; i++) {
		int seconds = levels[i] + (int)random_below(seed, 3);
		const char *key = arena_printf(arena, "s%d[%d]", i / 2, i % 2);

		if (levels[i] < 0 || random_below(seed, 30) == 0)
			continue;
		sketch = arena_printf(arena, "%s %s:%d+%d", sketch, key, start, seconds);
		if (i % 3 == 0)
			sketch = arena_printf(arena, "%s %s/in:%d+%d", sketch, key, start,
			                      seconds / 2);
		start += i % 4 == 3 ? MAX(levels[0], 0) / 2 : seconds;
	}
	return sketch;
}

/* What a receipt and the pages would show of the run. */
static void
check_explanation(struct history *history, const char *sketch, enum series_event_kind kind)
{
	struct arena *arena = arena_open();
	struct series series = replay_state(arena, &history->replay, RUN_DEPLOYMENT);
	const struct run *run = sketch_run(arena, sketch);
	struct series_event event = {kind, history->replay.runs + 1,
	                             .seen = observe(arena, run, history->replay.runs + 1)};
	const struct comparison *comparison = series_apply(arena, &series, &event).comparison;
	struct str frame;
	struct err err;

	for (int shaped = 0; comparison && shaped <= (usual_shape_runs(comparison).count > 0);
	     shaped++) {
		struct baseline *baseline = usual_baseline(
			comparison, shaped ? baseline_from_runs(arena, &run, 1) : NULL);

		usual_add_other_steps(comparison, baseline);
		if (baseline_encode(arena, baseline, &frame, &err) < 0 ||
		    baseline_decode(arena, frame, &baseline, &err) < 0)
			fail_msg("run %d, %s: %s", (int)event.number, sketch, err.text);
	}
	for (size_t i = 0; comparison && i < series.recent->list.count; i++) {
		struct story story = story_of(arena, comparison, series.recent->list.items[i]->key);

		VEC_EACH(move, &story.moves)
			assert_true(move->after >= 0 &&
			            (move->kind == MOVE_NEW || move->before >= 0));
	}
	arena_close(arena);
}

static void
any_history_has_a_valid_baseline_and_alerts(void **state)
{
	struct history *history = *state;
	uint64_t seed = 4;

	for (int trial = 0; trial < WILD_TRIALS; trial++) {
		int levels[MOST_STEPS] = {60, 20, 200, -1, 60, -1, 20, 1};

		history_restart(history, 0, NULL);
		history->replay.pins = trial % 3 ? 0 : 4;
		history_add(history, 1, wild_sketch(history->arena, &seed, levels));
		for (int run = 0; run < 120; run++) {
			const char *sketch = wild_sketch(history->arena, &seed, levels);
			size_t pick = random_below(&seed, 8) + 1,
			       count = history->replay.alerts.count;

			check_explanation(history, sketch,
			                  (enum series_event_kind)random_below(&seed, SERIES_ACT));
			history_add(history, 1, sketch);
			if (pick <= count &&
			    alert_is_live(&history->replay.alerts.items[count - pick]) &&
			    random_below(&seed, 3) == 0)
				history_act(history, (int64_t)(count - pick + 1),
				            run % 2 ? ACTION_ACCEPTED : ACTION_DISMISSED);
		}
		VEC_EACH(alert, &history->replay.alerts) {
			assert_in_range(alert->first_run, 1, alert->opened_run - 2);
			assert_true(alert->now > alert->usual && alert->current >= 0);
			assert_true(alert->cost > 0 || !msec_known(alert->cost));
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		HISTORY_TEST(a_lasting_clear_slow_down_opens_one_alert_at_its_first_run),
		HISTORY_TEST(an_alert_resolves_once_and_only_after_recovery),
		HISTORY_TEST(any_lasting_healthy_shape_becomes_the_usual_one),
		HISTORY_TEST(any_history_has_a_valid_baseline_and_alerts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
