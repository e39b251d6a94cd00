/* A what-if against the truth: the same random graph, simulated again with the other time. */
#include "core/profile/what_if.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

enum {
	TRIALS = 1000,
	MOST_TASKS = 40,
};

struct graph {
	size_t count, workers;
	uint64_t needs[MOST_TASKS]; /* a bit for each earlier task */
	msec times[MOST_TASKS];
};

struct conditions {
	bool logs_edges;
	size_t workers;
	msec resolution;
};

static struct graph
random_graph(uint64_t *seed, size_t workers)
{
	struct graph graph = {5 + random_below(seed, MOST_TASKS - 4), workers};

	for (size_t i = 0; i < graph.count; i++) {
		graph.times[i] = SECOND + (msec)random_below(seed, 60000);
		for (size_t more = i ? random_below(seed, 4) : 0; more > 0; more--)
			graph.needs[i] |= 1ULL << random_below(seed, i);
	}
	return graph;
}

/* The task that has been ready longest takes the first free worker. Returns the wall time. */
static msec
simulate(const struct graph *graph, msec *starts)
{
	msec free_at[MOST_TASKS] = {0}, end = 0;
	uint64_t started = 0;

	for (size_t round = 0; round < graph->count; round++) {
		size_t next = 0, worker = 0;
		msec earliest = INT64_MAX;

		for (size_t i = 0; i < graph->count; i++) {
			msec ready = 0;

			if (started >> i & 1 || graph->needs[i] & ~started)
				continue;
			for (size_t need = 0; need < i; need++)
				ready = graph->needs[i] >> need & 1
				                ? MAX(ready, starts[need] + graph->times[need])
				                : ready;
			next = ready < earliest ? i : next;
			earliest = MIN(earliest, ready);
		}
		for (size_t i = 0; i < graph->workers; i++)
			worker = free_at[i] < free_at[worker] ? i : worker;
		starts[next] = MAX(earliest, free_at[worker]);
		free_at[worker] = starts[next] + graph->times[next];
		end = MAX(end, free_at[worker]);
		started |= 1ULL << next;
	}
	return end;
}

static struct run *
log_of(struct arena *arena, const struct graph *graph, struct conditions conditions)
{
	struct run *run = run_new(arena, "graph");
	msec starts[MOST_TASKS] = {0}, grain = conditions.resolution;

	run->duration = simulate(graph, starts) / grain * grain;
	run->resolution = grain;
	for (size_t i = 0; i < graph->count; i++) {
		struct step *step = run_add_step(arena, run, arena_printf(arena, "t%zu", i));

		step->start = starts[i] / grain * grain;
		step->duration = (starts[i] + graph->times[i]) / grain * grain - step->start;
		step->resolution = grain;
		for (size_t need = 0; need < i && conditions.logs_edges; need++) {
			if (graph->needs[i] >> need & 1)
				*VEC_PUSH(arena, &run->edges) =
					(struct edge){(int32_t)i, (int32_t)need};
		}
	}
	return run;
}

/* How many of the ranges hold the truth. */
static size_t
count_held(struct arena *arena, struct conditions conditions, size_t *exact)
{
	msec slack = conditions.resolution > 1 ? 2 * conditions.resolution : 0;
	uint64_t seed = 7;
	size_t held = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct graph graph = random_graph(&seed, conditions.workers);
		struct run *run = log_of(arena, &graph, conditions);
		size_t changed = random_below(&seed, graph.count);
		msec growth[MOST_TASKS] = {0}, starts[MOST_TASKS] = {0}, truth;
		struct time_range range;

		growth[changed] =
			trial % 2 ? -graph.times[changed] / 2 : (msec)random_below(&seed, 90000);
		graph.times[changed] += growth[changed];
		truth = simulate(&graph, starts);
		range = rerun_wall_time(rerun_open(arena, profile_run(arena, run)), growth);
		held += range.low - slack <= truth && truth <= range.high + slack;
		*exact += range.low == truth && range.high == truth;
	}
	return held;
}

static void
with_known_edges_it_is_exact(void **state)
{
	size_t exact = 0;

	count_held(*state, (struct conditions){true, MOST_TASKS, 1}, &exact);
	assert_int_equal(exact, TRIALS);
}

static void
otherwise_its_range_holds_the_truth_nine_times_in_ten(void **state)
{
	static const struct conditions all[] = {{false, MOST_TASKS, 1}, {false, MOST_TASKS, SECOND},
	                                        {false, 1, 1},          {false, 2, 1},
	                                        {false, 4, 1},          {true, 1, 1},
	                                        {true, 2, 1},           {true, 4, 1}};

	for (size_t i = 0; i < COUNT_OF(all); i++)
		assert_in_range(count_held(*state, all[i], &(size_t){0}), TRIALS * 9 / 10, TRIALS);
}

static const struct what_if *
ask(struct arena *arena, const struct run *run, const char *wish)
{
	const struct what_if *answer;
	struct err err;

	return what_if_ask(arena, profile_run(arena, run), &(text_list){&wish, 1, 1}, &answer,
	                   &err) < 0
	               ? NULL
	               : answer;
}

static void
assert_range(const struct what_if *answer, msec low, msec high)
{
	assert_non_null(answer);
	assert_int_equal(answer->wall_time.low, low * SECOND);
	assert_int_equal(answer->wall_time.high, high * SECOND);
}

static void
a_saving_ends_where_another_step_limits_the_run(void **state)
{
	const struct what_if *answer =
		ask(*state, sketch_run(*state, "db:0+60 cache:0+45 app:60+10"), "db=50%");

	assert_range(answer, 45, 55);
	assert_string_equal(answer->next_key, "cache");
}

static void
a_step_in_a_command_moves_the_commands_after_it(void **state)
{
	struct run *run = sketch_run(*state, "tf:0+50 tf/db:5+40 test:50+10");

	assert_range(ask(*state, run, "tf/db=-15s"), 45, 45);
	assert_range(ask(*state, run, "tf=+20%"), 70, 70);
	assert_range(ask(*state, run, "test=1m"), 110, 110);
}

static void
a_group_changes_with_the_pauses_in_it(void **state)
{
	struct run *run = sketch_run(*state, "job:0+40 job/first:0+5 job/retry:35+5 web:40+10");

	sketch_step(run, "job")->group = true;
	assert_range(ask(*state, run, "job=50%"), 30, 30);
	assert_range(ask(*state, run, "job=+100s"), 150, 150);
}

static void
steps_with_no_start_are_in_a_row_if_they_fill_the_run(void **state)
{
	struct run *run = sketch_run(*state, "infra:100 bootstrap:200");

	run->duration = 300 * SECOND;
	assert_range(ask(*state, run, "bootstrap=50%"), 200, 200);
	run->duration = 220 * SECOND;
	assert_range(ask(*state, run, "bootstrap=50%"), 120, 220);
}

static void
steps_that_share_a_lock_keep_their_turns(void **state)
{
	struct run *run = sketch_run(*state, "a:0+10 b:20+10 c:0+20");

	sketch_edge(*state, run, "b", "c");
	assert_range(ask(*state, run, "a=25s"), 30, 30);
	sketch_step(run, "a")->lock = sketch_step(run, "b")->lock = "machine";
	assert_range(ask(*state, run, "a=25s"), 35, 35);
}

static void
a_wish_that_makes_no_sense_is_refused(void **state)
{
	static const char *const wishes[] = {"db",     "db=",  "=5s",      "db=5",  "db=-61s",
	                                     "web=1s", "b=1s", "db=-101%", "db=5s5"};

	for (size_t i = 0; i < COUNT_OF(wishes); i++)
		assert_null(ask(*state, sketch_run(*state, "db:0+60 lb:60+5"), wishes[i]));
	assert_null(ask(*state, sketch_run(*state, "db:60"), "db=50%"));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(with_known_edges_it_is_exact),
		ARENA_TEST(otherwise_its_range_holds_the_truth_nine_times_in_ten),
		ARENA_TEST(a_saving_ends_where_another_step_limits_the_run),
		ARENA_TEST(a_step_in_a_command_moves_the_commands_after_it),
		ARENA_TEST(a_group_changes_with_the_pauses_in_it),
		ARENA_TEST(steps_with_no_start_are_in_a_row_if_they_fill_the_run),
		ARENA_TEST(steps_that_share_a_lock_keep_their_turns),
		ARENA_TEST(a_wish_that_makes_no_sense_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
