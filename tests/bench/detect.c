/* Scores the detector beside a simple rule, and prints the table of docs/detection.md. */
#include "tests/bench/detect.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/series/replay.h"
#include "core/stats/spread.h"

enum {
	MOST_RUNS = 100,
	CAUGHT_BY_READING = 5,
	/* The rival alerts when so many times in a row are a quarter over the earlier median. */
	RIVAL_REPEATS = 5,
};

enum measure {
	FALSE_LATE,
	FALSE_EARLY,
	FLAGGED,
	FIRST_FLAGGED,
	CAUGHT_HALF,
	CAUGHT_DOUBLE,
	CAUGHT_DRIFT,
	CAUGHT_ALL,
	AFTER_LUCK,
	MEASURE_COUNT
};

static const char *const shape_names[SHAPE_COUNT] = {"Whole runs", "Incremental", "One job",
                                                     "No clock", "Real CI times"};

/* What a rule made of each run, by its number. */
struct outcome {
	bool alerted[MOST_RUNS];
	bool caught[MOST_RUNS]; /* the alert was about the target */
	bool flagged[MOST_RUNS];
};

struct score {
	size_t hits[MEASURE_COUNT];
	size_t chances[MEASURE_COUNT];
};

struct bench {
	job_list jobs;
	enum shape shape;
	uint64_t seed;
	void (*rule)(struct arena *arena, const struct history *history, struct outcome *outcome);
	struct score score;
};

static void
note_alert(const struct history *history, struct outcome *outcome, size_t run, const char *key)
{
	outcome->alerted[run] = true;
	outcome->caught[run] |= !history->target || str_is(str_of(key), history->target);
}

static void
apply_lapwing(struct arena *arena, const struct history *history, struct outcome *outcome)
{
	struct replay replay = {arena, &DEFAULT_POLICY, "bench"};

	for (size_t i = 0; i < history->runs.count; i++) {
		enum verdict verdict = replay_add(&replay, history->runs.items[i]);

		outcome->flagged[i + 1] = verdict == VERDICT_SLOWER || verdict == VERDICT_REGRESSED;
	}
	replay_close(&replay);
	VEC_EACH(alert, &replay.alerts)
		note_alert(history, outcome, (size_t)alert->opened_run, alert->key);
}

static bool
rival_holds(const time_list *times)
{
	size_t earlier = times->count - MIN(times->count, RIVAL_REPEATS),
	       used = MIN(earlier, DEFAULT_BASELINE_RUNS);
	msec room[DEFAULT_BASELINE_RUNS], usual;
	bool holds = true;

	if (earlier < 3)
		return false;
	usual = median_of(memcpy(room, times->items + earlier - used, used * sizeof(msec)), used);
	for (size_t i = earlier; i < times->count; i++)
		holds &= times->items[i] > MAX(usual + usual / 4, usual + DEFAULT_THRESHOLDS.time);
	return holds;
}

static void
apply_rival(struct arena *arena, const struct history *history, struct outcome *outcome)
{
	struct map by_key = {0};

	for (size_t i = 0; i < history->runs.count; i++) {
		VEC_EACH(step, &history->runs.items[i]->steps) {
			void **slot = map_slot_borrowed(arena, &by_key, str_of(step->key));
			time_list *times = *slot = *slot ? *slot : ARENA_NEW(arena, time_list);
			bool held = rival_holds(times);

			*VEC_PUSH(arena, times) = step->duration;
			if (!held && rival_holds(times))
				note_alert(history, outcome, i + 1, step->key);
		}
	}
}

static void
count(struct bench *bench, enum measure measure, bool hit)
{
	bench->score.hits[measure] += hit;
	bench->score.chances[measure]++;
}

/* `readings` is how many of the target's slow ones may pass before it is caught. */
static void
try_plant(struct bench *bench, struct plant plant, enum measure measure, size_t readings)
{
	struct arena *arena = arena_open();
	struct history history = bench->shape == SHAPE_REAL
	                                 ? shuffle_job(arena, &bench->jobs, bench->seed, &plant)
	                                 : simulate(arena, bench->shape, bench->seed, &plant);
	struct outcome outcome = {0};
	size_t seen = 0;
	bool hit = false;

	bench->rule(arena, &history, &outcome);
	for (size_t run = 2; run <= history.runs.count; run++) {
		bool late = run > history.before;

		if (measure == FALSE_LATE)
			count(bench, late ? FALSE_LATE : FALSE_EARLY, outcome.alerted[run]);
		if (measure == FALSE_LATE && late)
			count(bench, FLAGGED, outcome.flagged[run]);
		if (!late ||
		    (history.target && !run_find_step(history.runs.items[run - 1], history.target)))
			continue;
		if (++seen == 1 && measure == CAUGHT_DOUBLE)
			count(bench, FIRST_FLAGGED, outcome.flagged[run]);
		hit |= seen <= readings && outcome.caught[run];
	}
	if (measure != FALSE_LATE)
		count(bench, measure, hit);
	arena_close(arena);
}

static void
print_row(struct bench bench, const char *rule, uint64_t first, uint64_t seeds)
{
	/* An incremental run seldom has the target, so it gets more of them. */
	size_t runs = bench.shape == SHAPE_INCREMENTAL ? 20 : CAUGHT_BY_READING;

	for (bench.seed = first; bench.seed < first + seeds; bench.seed++) {
		try_plant(&bench, (struct plant){1, 40}, FALSE_LATE, 0);
		try_plant(&bench, (struct plant){1.5, runs}, CAUGHT_HALF, CAUGHT_BY_READING);
		try_plant(&bench, (struct plant){2, runs}, CAUGHT_DOUBLE, CAUGHT_BY_READING);
		try_plant(&bench, (struct plant){1.01, 40, .compounds = true}, CAUGHT_DRIFT, 40);
		try_plant(&bench, (struct plant){1.3, 5, .every_step = true}, CAUGHT_ALL, 5);
		try_plant(&bench, (struct plant){0.7, 10, .every_step = true, .lasts = 3},
		          AFTER_LUCK, 10);
	}
	printf("| %s | %s |", shape_names[bench.shape], rule);
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
		if (bench.rule == apply_rival && (measure == FLAGGED || measure == FIRST_FLAGGED))
			printf(" |");
		else
			printf(" %.*f |",
			       measure <= FALSE_EARLY ? 2
			                              : measure == FLAGGED || measure == AFTER_LUCK,
			       100.0 * (double)bench.score.hits[measure] /
			               (double)MAX(bench.score.chances[measure], 1));
	}
	putchar('\n');
	fflush(stdout);
}

int
main(int argc, char **argv)
{
	struct str words[] = {str_of(argc == 3 ? argv[1] : ""), str_of(argc == 3 ? argv[2] : "")};
	const char *folder = getenv("LAPWING_DETECTION_DATA");
	struct bench bench = {0};
	struct arena *arena;
	int64_t seeds, first;
	struct err err;

	if (!str_take_number(&words[0], &seeds) || !str_take_number(&words[1], &first)) {
		fputs("usage: detect SEEDS FIRST_SEED\n", stderr);
		return 2;
	}
	arena = arena_open();
	if (folder && jobs_read(arena, arena_printf(arena, "%s/julia_ci_jobs.csv", folder),
	                        &bench.jobs, &err) < 0) {
		fprintf(stderr, "detect: %s\n", err.text);
		arena_close(arena);
		return 1;
	}
	puts("| History | Rule | False alerts | Early ones | Flagged | First slow run | +50% | "
	     "+100% | Drift | All +30% | After luck "
	     "|\n|---|---|---|---|---|---|---|---|---|---|---|");
	for (bench.shape = 0; bench.shape < (folder ? SHAPE_COUNT : SHAPE_REAL); bench.shape++) {
		bench.rule = apply_lapwing;
		print_row(bench, "Lapwing", (uint64_t)first, (uint64_t)seeds);
		bench.rule = apply_rival;
		print_row(bench, "Five in a row", (uint64_t)first, (uint64_t)seeds);
	}
	if (!folder)
		puts("\nNo real times: LAPWING_DETECTION_DATA names no folder with "
		     "julia_ci_jobs.csv.");
	arena_close(arena);
	return 0;
}
