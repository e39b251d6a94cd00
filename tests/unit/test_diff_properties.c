/* What holds for every diff, on simulated deployments of random dependency graphs. */
#include <stdlib.h>

#include "core/diff/baseline.h"
#include "core/diff/verdict.h"
#include "core/export/renderers.h"
#include "core/report/report.h"
#include "tests/support/testing.h"

enum {
	TRIALS = 600,
	MOST_SIBLINGS = 12,
	MOST_RUNS = 7,
	DEEPEST = 2,
};

#define PLANTED_DELAY (90 * SECOND)
#define PLANTED_WAIT (5 * MINUTE)

/* The same `shape` gives the same graph; `jitter` varies the durations, unless it is 0. */
struct simulation {
	struct arena *arena;
	uint64_t shape;
	uint64_t jitter;
	size_t workers;
	bool nested;
	bool logs_edges;
	msec resolution;
	const char *delayed;
	bool wild; /* jitter can triple a duration */
	struct run *run;
};

struct task {
	uint64_t shape;
	uint64_t needs; /* a bit for each earlier sibling */
	int32_t step;
	msec end; /* unknown until it has started */
};

static msec run_scope(struct simulation *sim, uint64_t shape, int32_t parent, int depth,
                      msec start);

static void
run_task(struct simulation *sim, struct task *task, const char *key, int32_t parent, int depth,
         msec start)
{
	msec work = 2 * SECOND + (msec)random_below(&task->shape, 18 * SECOND);
	struct step *step;

	task->step = (int32_t)sim->run->steps.count;
	run_add_step(sim->arena, sim->run, key)->parent = parent;
	if (sim->jitter)
		work += (msec)random_below(&sim->jitter,
		                           (uint64_t)(sim->wild ? work * 2 : work / 10));
	if (sim->delayed && strcmp(key, sim->delayed) == 0)
		work += PLANTED_DELAY;
	task->end = start + work;
	if (sim->nested && depth < DEEPEST && random_below(&task->shape, 5) == 0)
		task->end = run_scope(sim, task->shape, task->step, depth + 1, start + 500) + 700;
	step = &sim->run->steps.items[task->step];
	step->start = start - start % sim->resolution;
	step->duration = task->end - task->end % sim->resolution - step->start;
	step->resolution = sim->resolution;
}

/* When the task could start, given a worker; unknown while one that it needs has not. */
static msec
ready_at(const struct task *tasks, size_t index, msec start)
{
	for (size_t i = 0; i < index; i++) {
		if (!(tasks[index].needs >> i & 1))
			continue;
		if (!msec_known(tasks[i].end))
			return MSEC_UNKNOWN;
		start = MAX(start, tasks[i].end);
	}
	return start;
}

static size_t
first_ready(const struct task *tasks, size_t count, msec start)
{
	size_t first = count;

	for (size_t i = 0; i < count; i++) {
		msec ready = ready_at(tasks, i, start);

		if (!msec_known(tasks[i].end) && msec_known(ready) &&
		    (first == count || ready < ready_at(tasks, first, start)))
			first = i;
	}
	return first;
}

static msec
run_scope(struct simulation *sim, uint64_t shape, int32_t parent, int depth, msec start)
{
	const char *prefix = parent == NO_STEP ? "" : sim->run->steps.items[parent].key;
	size_t count = 2 + random_below(&shape, MOST_SIBLINGS - 1);
	msec free_at[MOST_SIBLINGS] = {0}, end = start;
	struct task tasks[MOST_SIBLINGS + 1] = {0};

	for (size_t i = 0; i < count; i++) {
		tasks[i].shape = 1 + random_below(&shape, UINT32_MAX);
		tasks[i].needs = random_below(&shape, 1U << i);
		tasks[i].needs &= random_below(&shape, 1U << i);
		tasks[i].end = MSEC_UNKNOWN;
	}
	for (size_t next; (next = first_ready(tasks, count, start)) < count;) {
		msec *worker = free_at;

		for (size_t i = 1; i < sim->workers; i++)
			worker = free_at[i] < *worker ? &free_at[i] : worker;
		run_task(sim, &tasks[next], arena_printf(sim->arena, "%s/%zu", prefix, next),
		         parent, depth, msec_max(*worker, ready_at(tasks, next, start)) + 20);
		*worker = tasks[next].end;
		end = MAX(end, *worker);
		for (size_t i = 0; sim->logs_edges && i < next; i++) {
			if (tasks[next].needs >> i & 1)
				*VEC_PUSH(sim->arena, &sim->run->edges) =
					(struct edge){tasks[next].step, tasks[i].step};
		}
	}
	return end;
}

static struct run *
simulate(struct simulation *sim)
{
	msec end;

	sim->run = run_new(sim->arena, "simulation");
	end = run_scope(sim, sim->shape, NO_STEP, 0, 0);
	sim->run->duration = end - end % sim->resolution;
	sim->run->resolution = sim->resolution;
	return sim->run;
}

static struct simulation
random_simulation(struct arena *arena, uint64_t *seed)
{
	struct simulation sim = {.arena = arena, .shape = 1 + random_below(seed, UINT32_MAX)};

	sim.workers = random_below(seed, 2) ? MOST_SIBLINGS : 1 + random_below(seed, 4);
	sim.nested = random_below(seed, 2);
	sim.logs_edges = random_below(seed, 2);
	sim.resolution = random_below(seed, 2) ? SECOND : 1;
	return sim;
}

static struct diff *
checked_diff(struct arena *arena, const struct run *const *before, size_t count,
             const struct run *after)
{
	const struct baseline *baseline = baseline_from_runs(arena, before, count);
	struct diff *diff = diff_run(arena, baseline, after, DEFAULT_THRESHOLDS);
	msec sum = 0, last = INT64_MAX;
	struct err err;

	assert_int_equal(run_check(baseline->usual, &err), 0);
	VEC_EACH(cause, &diff->causes) {
		assert_in_range(llabs(cause->delta), 1, last);
		last = llabs(cause->delta);
		sum += cause->delta;
	}
	assert_int_equal(sum, msec_known(diff->delta) ? diff->delta : 0);
	return diff;
}

static void
a_run_against_itself_has_no_causes(void **state)
{
	uint64_t seed = 1;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct simulation sim = random_simulation(*state, &seed);
		const struct run *run = simulate(&sim), *copies[] = {run, run, run};
		const struct diff *diff = checked_diff(*state, copies, 1 + (size_t)trial % 3, run);

		assert_int_equal(verdict_of_diff(*state, diff, DEFAULT_THRESHOLDS).verdict,
		                 VERDICT_OK);
		assert_int_equal(diff->causes.count, 0);
	}
}

static const char *
random_critical_leaf(struct arena *arena, const struct run *run, uint64_t *seed)
{
	const struct profile *profile = profile_run(arena, run);
	const char *chosen = "";
	uint64_t seen = 0;

	VEC_EACH(step, &profile->critical_path) {
		if (profile->timings[*step].leaf && random_below(seed, ++seen) == 0)
			chosen = profile->run->steps.items[*step].key;
	}
	return chosen;
}

static const char *
report_of(struct arena *arena, const struct diff *diff)
{
	struct report_style style = {.all_steps = true};
	struct buffer out = {0};
	const char *text;

	text_renderer.diff(&out, &(struct diff_report){.diff = diff, .after_name = "run"}, &style);
	text_renderer.show(&out, &(struct show_report){diff->profile, "run", 1}, &style);
	text = arena_str(arena, buffer_str(&out));
	buffer_free(&out);
	return text;
}

static void
a_planted_delay_comes_first(void **state)
{
	uint64_t seed = 2;
	int judged = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct simulation sim = random_simulation(*state, &seed);
		size_t count = 1 + random_below(&seed, MOST_RUNS);
		const struct run *before[MOST_RUNS];
		const struct diff *diff;

		sim.jitter = count > 1 ? seed : 0;
		for (size_t i = 0; i < count; i++)
			before[i] = simulate(&sim);
		sim.delayed = random_critical_leaf(*state, sim.run, &seed);
		diff = checked_diff(*state, before, count, simulate(&sim));
		/* Other workers can absorb the delay, and an inferred path can be a coincidence. */
		if (diff->delta < PLANTED_DELAY * 2 / 3)
			continue;
		judged++;
		if (!diff->causes.items[0].key ||
		    strcmp(diff->causes.items[0].key, sim.delayed) != 0)
			fail_msg("trial %d does not blame %s:\n%s", trial, sim.delayed,
			         report_of(*state, diff));
		assert_int_equal(diff->causes.items[0].kind, CAUSE_SLOWER);
	}
	assert_in_range(judged, TRIALS * 3 / 4, TRIALS);
}

static void
one_worker_is_blamed_on_queueing(void **state)
{
	uint64_t seed = 3;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct simulation sim = random_simulation(*state, &seed);
		const struct run *before;
		const struct diff *diff;

		sim.workers = MOST_SIBLINGS;
		before = simulate(&sim);
		sim.workers = 1;
		diff = checked_diff(*state, &before, 1, simulate(&sim));
		if (verdict_of_diff(*state, diff, DEFAULT_THRESHOLDS).verdict == VERDICT_SLOWER &&
		    diff->causes.items[0].kind != CAUSE_QUEUED)
			fail_msg("trial %d does not blame the queue", trial);
	}
}

/* One worker, or one for each step: either way, no step ever waits for one by chance. */
static struct simulation
wild_simulation(struct arena *arena, uint64_t *seed)
{
	struct simulation sim = random_simulation(arena, seed);

	sim.workers = random_below(seed, 3) ? MOST_SIBLINGS : 1;
	sim.wild = true;
	sim.jitter = *seed;
	return sim;
}

/* A random graph, then a step that needs all of it but starts `wait` late, then one more. */
static const struct run *
simulate_gate(struct simulation *sim, msec wait)
{
	static const char *const keys[] = {"gate", "last"};
	struct run *run = simulate(sim);
	int32_t gate = (int32_t)run->steps.count;

	for (int32_t i = 0; sim->logs_edges && i < gate; i++) {
		if (run->steps.items[i].parent == NO_STEP)
			*VEC_PUSH(sim->arena, &run->edges) = (struct edge){gate, i};
	}
	run->duration += wait;
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		struct step *step = run_add_step(sim->arena, run, keys[i]);

		step->start = run->duration;
		step->duration = (msec)(2 + random_below(&sim->jitter, 30)) * SECOND;
		step->resolution = sim->resolution;
		run->duration += step->duration;
	}
	return run;
}

static msec
time_in_scope(const struct diff *diff, enum cause_scope scope)
{
	VEC_EACH(cause, &diff->causes) {
		if (cause->scope == scope)
			return cause->delta;
	}
	return 0;
}

static void
medians_invent_no_waiting(void **state)
{
	uint64_t seed = 5;

	for (int trial = 0; trial < 10 * TRIALS; trial++) {
		struct simulation sim = wild_simulation(*state, &seed);
		size_t count = 2 + random_below(&seed, MOST_RUNS - 1);
		const struct run *before[MOST_RUNS];
		const struct diff *diff;

		for (size_t i = 0; i < count; i++)
			before[i] = simulate(&sim);
		diff = checked_diff(*state, before, count, simulate(&sim));
		if (time_in_scope(diff, SCOPE_WAITS) || time_in_scope(diff, SCOPE_OUTSIDE))
			fail_msg("trial %d finds waiting:\n%s", trial, report_of(*state, diff));
	}
}

/* The wait is new, gone or as ever; and one run of the baseline is always the exception. */
static void
a_planted_wait_has_its_size(void **state)
{
	uint64_t seed = 6;

	for (int trial = 0; trial < 10 * TRIALS; trial++) {
		struct simulation sim = wild_simulation(*state, &seed);
		size_t count = 3 + random_below(&seed, MOST_RUNS - 2);
		msec usual = trial % 2 ? PLANTED_WAIT : 0, now = trial % 4 < 2 ? PLANTED_WAIT : 0;
		const struct run *before[MOST_RUNS];
		const struct diff *diff;

		for (size_t i = 0; i < count; i++)
			before[i] = simulate_gate(&sim, i == 1 ? PLANTED_WAIT - usual : usual);
		diff = checked_diff(*state, before, count, simulate_gate(&sim, now));
		if (llabs(time_in_scope(diff, SCOPE_WAITS) - (now - usual)) >
		    SECOND + 4 * sim.resolution)
			fail_msg("trial %d misses %s:\n%s", trial,
			         msec_format_change(now - usual).text, report_of(*state, diff));
	}
}

/* Like steps in a random order, each taken by the first of `workers` that is free. */
static const struct run *
simulate_pool(struct arena *arena, size_t workers, uint64_t *seed)
{
	struct run *run = run_new(arena, "simulation");
	size_t order[MOST_SIBLINGS] = {0};

	for (size_t i = 0; i < MOST_SIBLINGS; i++) {
		size_t other = random_below(seed, i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	for (size_t i = 0; i < MOST_SIBLINGS; i++) {
		struct step *step = run_add_step(arena, run, arena_printf(arena, "%zu", order[i]));

		step->start = (msec)(i / workers) * MINUTE;
		step->duration = MINUTE;
		step->resolution = run->resolution = 1;
		run->duration = step_end(step);
	}
	return run;
}

/* Their median starts all lie in the middle of the run. */
static void
steps_in_any_order_queue_only_for_workers(void **state)
{
	uint64_t seed = 7;

	for (int trial = 0; trial < TRIALS; trial++) {
		size_t usual = 1 + random_below(&seed, 4), now = 1 + random_below(&seed, 4);
		const struct run *before[MOST_RUNS];
		const struct diff *diff;

		for (size_t i = 0; i < MOST_RUNS; i++)
			before[i] = simulate_pool(*state, usual, &seed);
		diff = checked_diff(*state, before, MOST_RUNS, simulate_pool(*state, now, &seed));
		assert_int_equal(diff->causes.count, usual != now);
		assert_int_equal(time_in_scope(diff, SCOPE_WAITS), diff->delta);
	}
}

static msec
random_time(uint64_t *seed)
{
	static const msec times[] = {MSEC_UNKNOWN, 0, SECOND, MSEC_LONGEST};
	uint64_t choice = random_below(seed, 3 * COUNT_OF(times));

	return choice < COUNT_OF(times) ? times[choice] : (msec)random_below(seed, MINUTE);
}

/* Does to a run whatever the model allows a log to do. */
static const struct run *
garble(struct arena *arena, struct run *run, uint64_t *seed)
{
	run->outcome = random_below(seed, 2) ? RUN_OK : random_below(seed, RUN_OUTCOME_COUNT);
	run->duration = random_below(seed, 4) ? run->duration : random_time(seed);
	VEC_EACH(step, &run->steps) {
		if (random_below(seed, 3) > 0)
			continue;
		step->start = random_time(seed);
		step->duration = random_time(seed);
		step->wait = random_time(seed);
		step->outcome = random_below(seed, STEP_OUTCOME_COUNT);
		step->lock = random_below(seed, 2) ? "lock" : NULL;
		step->attempts = (uint32_t)random_below(seed, 3);
		step->group = random_below(seed, 5) == 0;
		step->background = random_below(seed, 5) == 0;
		step->lower_bound = random_below(seed, 5) == 0;
		if (random_below(seed, 4) == 0)
			step->key = arena_printf(arena, "%s'", step->key);
		*VEC_PUSH(arena, &run->edges) =
			(struct edge){(int32_t)(step - run->steps.items),
		                      (int32_t)random_below(seed, run->steps.count)};
	}
	return run;
}

static void
causes_sum_to_the_change_in_any_run(void **state)
{
	const struct renderer *forms[] = {&text_renderer, &json_renderer};
	uint64_t seed = 4;

	for (int trial = 0; trial < 3 * TRIALS; trial++) {
		struct simulation sim = random_simulation(*state, &seed);
		struct report_style style = {random_below(&seed, 100), true, trial % 4 == 0};
		const struct renderer *renderer = forms[random_below(&seed, 2)];
		const struct run *runs[3];
		const struct diff *diff;
		struct buffer out = {0};

		sim.jitter = seed;
		for (size_t i = 0; i < COUNT_OF(runs); i++)
			runs[i] = garble(*state, simulate(&sim), &seed);
		assert_int_equal(checked_diff(*state, runs, 1, runs[0])->causes.count, 0);
		diff = checked_diff(*state, runs, 1 + random_below(&seed, 2), runs[2]);
		renderer->diff(&out, &(struct diff_report){.diff = diff, .after_name = "b"},
		               &style);
		renderer->show(&out, &(struct show_report){diff->profile, "b", 1}, &style);
		buffer_free(&out);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(a_run_against_itself_has_no_causes),
		ARENA_TEST(a_planted_delay_comes_first),
		ARENA_TEST(one_worker_is_blamed_on_queueing),
		ARENA_TEST(medians_invent_no_waiting),
		ARENA_TEST(a_planted_wait_has_its_size),
		ARENA_TEST(steps_in_any_order_queue_only_for_workers),
		ARENA_TEST(causes_sum_to_the_change_in_any_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
