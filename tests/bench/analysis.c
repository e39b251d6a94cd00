/*
 * How the analysis scales: a diff of 100,000 steps against one of 10,000, for several graphs.
 * Each diff has a new process, as in the agent, so that neither size finds its memory ready.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/diff/baseline.h"
#include "core/diff/diff.h"

enum {
	FEW_STEPS = 10000,
	MANY_STEPS = 100000,
	TRIALS = 9,
	MOST_RATIO = 15,
	WORKERS = 10,
	STACK_STEPS = 20,
	NEAR_STEPS = 200,
	EDGES_PER_STEP = 3,
};

struct builder {
	struct arena *arena;
	struct run *run;
	unsigned graph_seed; /* the same for both runs */
};

/* Places the newest step, which has its duration already. */
typedef void place_function(struct builder *builder, struct step *step, int32_t index);

static void
place_chain(struct builder *builder, struct step *step, int32_t index)
{
	step->start = index > 0 ? step_end(step - 1) : 0;
}

static void
place_fan(struct builder *builder, struct step *step, int32_t index)
{
	step->start = index > 0 ? step_end(step - index) : 0;
}

static void
place_workers(struct builder *builder, struct step *step, int32_t index)
{
	step->start = index >= WORKERS ? step_end(step - WORKERS) : 0;
}

static void
place_graph(struct builder *builder, struct step *step, int32_t index)
{
	step->start = 0;
	for (int i = 0; i < EDGES_PER_STEP && index > 0; i++) {
		int32_t back = 1 + rand_r(&builder->graph_seed) % MIN(index, NEAR_STEPS);

		*VEC_PUSH(builder->arena, &builder->run->edges) =
			(struct edge){index, index - back};
		step->start = MAX(step->start, step_end(step - back));
	}
}

static void
place_stacks(struct builder *builder, struct step *step, int32_t index)
{
	struct step *stack = step - index % STACK_STEPS;

	if (step == stack) {
		step->start = index > 0 ? step_end(step - STACK_STEPS) : 0;
		return;
	}
	step->parent = index - index % STACK_STEPS;
	step->start = stack->start;
	stack->duration = MAX(stack->duration, step->duration);
}

static void
place_lock(struct builder *builder, struct step *step, int32_t index)
{
	place_chain(builder, step, index);
	step->lock = "machine";
	step->wait = MIN(step->start, rand_r(&builder->graph_seed) % MINUTE);
}

static const struct run *
build_run(struct arena *arena, place_function *place, int32_t count, unsigned jitter_seed)
{
	struct builder builder = {arena, run_new(arena, "bench"), 1};
	struct run *run = builder.run;

	run->resolution = 1;
	for (int32_t i = 0; i < count; i++) {
		struct step *step = run_add_step(arena, run, arena_printf(arena, "app.step_%d", i));

		step->resolution = 1;
		step->duration = SECOND + rand_r(&builder.graph_seed) % MINUTE +
		                 rand_r(&jitter_seed) % (2 * SECOND);
		place(&builder, step, i);
		run->duration = msec_max(run->duration, step_end(step));
	}
	return run;
}

static double
time_diff(place_function *place, int32_t count)
{
	struct arena *arena = arena_open();
	const struct run *before = build_run(arena, place, count, 2);
	const struct run *after = build_run(arena, place, count, 3);
	clock_t start = clock();

	diff_run(arena, baseline_from_runs(arena, &before, 1), after, DEFAULT_THRESHOLDS);
	return (double)(clock() - start) * 1000 / CLOCKS_PER_SEC;
}

static double
time_in_new_process(place_function *place, int32_t count)
{
	double time;
	int ends[2];

	if (pipe(ends) < 0)
		abort();
	if (fork() == 0) {
		time = time_diff(place, count);
		_exit(write(ends[1], &time, sizeof(time)) < 0);
	}
	close(ends[1]);
	if (read(ends[0], &time, sizeof(time)) != sizeof(time))
		abort();
	close(ends[0]);
	wait(NULL);
	return time;
}

static int
compare_seconds(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static double
median(double *times)
{
	sort_items(times, TRIALS, sizeof(*times), compare_seconds);
	return times[TRIALS / 2];
}

int
main(void)
{
	static const struct {
		const char *name;
		place_function *place;
	} shapes[] = {{"one chain", place_chain},      {"all at once", place_fan},
	              {"ten workers", place_workers},  {"random edges", place_graph},
	              {"nested stacks", place_stacks}, {"one lock", place_lock}};
	bool over = false;

	printf("%-14s %12s %13s %6s\n", "graph", "10,000 steps", "100,000 steps", "ratio");
	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		double few[TRIALS], many[TRIALS], ratio;

		for (size_t trial = 0; trial < TRIALS; trial++) {
			few[trial] = time_in_new_process(shapes[i].place, FEW_STEPS);
			many[trial] = time_in_new_process(shapes[i].place, MANY_STEPS);
		}
		ratio = median(many) / median(few);
		printf("%-14s %9.1f ms %10.1f ms %6.1f\n", shapes[i].name, median(few),
		       median(many), ratio);
		over |= ratio > MOST_RATIO;
	}
	return over;
}
