/* Scores the detector beside simple rules, and prints the tables of docs/detection.md. */
#include "tests/bench/detect.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	HEALTHY_RUNS = 20,
	REAL_LATER_RUNS = 10,
	REAL_CAUGHT_BY = 5,
	REAL_PLANTS = 4, /* for each window */
	/* A rolling baseline costs more to score, so it gets this fraction of the seeds. */
	ROLLING_DIVISOR = 2,
};

static const size_t baselines[] = {5, 10, 30};
static const struct plant healthy = {"False alarms", 1, HEALTHY_RUNS};
static const struct plant plants[] = {
	{"+30% by run 5", 1.3, 5},
	{"+50% by 5", 1.5, 5},
	{"+100% by 5", 2, 5},
	{"+15% by 10", 1.15, 10},
	{"Drift by 20", 1.01, 20, .compounds = true},
	{"All +30% by 5", 1.3, 5, .every_step = true},
};
static const struct rule rules[] = {
	{"Lapwing, pinned", apply_lapwing},
	{"Lapwing, rolling", apply_lapwing, .rolling = true},
	{"t-test, 4 in a row", apply_repeats, .t_test = true, .repeats = 4},
	{"+20%, 5 in a row", apply_repeats, .repeats = 5},
};
static const struct rule real_rival = {"t-test, 3 in a row", apply_repeats, .t_test = true,
                                       .repeats = 3};

struct totals {
	size_t histories;
	struct outcome sum; /* its `caught` counts histories */
};

static void
add_outcome(struct totals *totals, struct outcome outcome)
{
	totals->histories++;
	totals->sum.alarmed += outcome.alarmed;
	totals->sum.slower += outcome.slower;
	totals->sum.caught += outcome.caught > 0;
}

/* Prints the share for the baseline with this index, as a part of a cell. */
static void
print_share(size_t index, size_t count, size_t of, int decimals)
{
	printf("%s%.*f%s", index ? "/" : " ", decimals, 100.0 * (double)count / (double)MAX(of, 1),
	       index + 1 == COUNT_OF(baselines) ? " |" : "");
	fflush(stdout);
}

static struct totals
score(const struct rule *rule, const struct plant *plant, size_t baseline, uint64_t first,
      uint64_t seeds)
{
	struct totals totals = {0};

	for (uint64_t seed = first; seed < first + seeds; seed++) {
		struct arena *arena = arena_open();
		size_t target;
		struct table table = simulate(arena, seed, baseline, plant, &target);

		add_outcome(&totals,
		            rule->apply(rule, &table, plant == &healthy ? NO_TARGET : target));
		arena_close(arena);
	}
	return totals;
}

static void
print_simulated_row(const struct rule *rule, uint64_t first, uint64_t seeds)
{
	struct totals clean[COUNT_OF(baselines)];

	printf("| %s |", rule->name);
	for (size_t i = 0; i < COUNT_OF(baselines); i++) {
		clean[i] = score(rule, &healthy, baselines[i], first, seeds);
		print_share(i, clean[i].sum.alarmed, seeds * (HEALTHY_RUNS - FIRST_SCORED_RUN + 1),
		            2);
	}
	for (const struct plant *plant = plants; plant < plants + COUNT_OF(plants); plant++) {
		for (size_t i = 0; i < COUNT_OF(baselines); i++)
			print_share(i, score(rule, plant, baselines[i], first, seeds).sum.caught,
			            seeds, 0);
	}
	for (size_t i = 0; i < COUNT_OF(baselines) && !rule->repeats; i++)
		print_share(i, clean[i].sum.slower, seeds * HEALTHY_RUNS, 1);
	puts(rule->repeats ? " |" : "");
}

static void
print_simulated(uint64_t first, uint64_t seeds)
{
	printf("Simulated histories, seeds %ju to %ju. Percentages for baselines of 5/10/30 "
	       "runs.\n\n",
	       (uintmax_t)first, (uintmax_t)(first + seeds - 1));
	printf("| Rule | %s |", healthy.name);
	for (size_t i = 0; i < COUNT_OF(plants); i++)
		printf(" %s |", plants[i].name);
	puts(" Healthy, but `slower` |\n|---|---|---|---|---|---|---|---|---|");
	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
		print_simulated_row(rule, first,
		                    rule->rolling ? MAX(seeds / ROLLING_DIVISOR, 1) : seeds);
	puts("| Otava 0.8.0, recorded | 84/83/83 | 35/47/37 | 58/64/56 | 79/84/85 | 42/39/35 | "
	     "65/63/51 | | |");
	puts("| Target | at most 1 | 15/42/55 | 40/62/75 | 62/80/92 | 10/25/42 | 15/32/52 | | at "
	     "most 5 |");
}

enum treatment {
	UNTOUCHED,
	SHUFFLED,
	PLANTED,
	TREATMENT_COUNT
};

static struct outcome
score_window(const struct rule *rule, const struct table *all, size_t start, size_t baseline,
             enum treatment treatment, uint64_t *state)
{
	struct arena *arena = arena_open();
	struct table table =
		table_new(arena, baseline, treatment == PLANTED ? REAL_CAUGHT_BY : REAL_LATER_RUNS,
	                  all->steps);
	size_t *order = ARENA_ARRAY(arena, size_t, table.runs);
	size_t target = treatment == PLANTED ? (size_t)(random_share(state) * (double)all->steps)
	                                     : NO_TARGET;
	struct outcome outcome;

	table.keys = all->keys;
	table.resolutions = all->resolutions;
	for (size_t run = 0; run < table.runs; run++) {
		size_t place = treatment == SHUFFLED
		                       ? (size_t)(random_share(state) * (double)(run + 1))
		                       : run;

		order[run] = order[place];
		order[place] = start + run;
	}
	for (size_t step = 0; step < table.steps; step++) {
		for (size_t run = 0; run < table.runs; run++) {
			msec time = all->times[step * all->runs + order[run]];

			if (step == target && run >= baseline)
				time += time / (2 * SECOND) * SECOND;
			table.times[step * table.runs + run] = time;
		}
	}
	outcome = rule->apply(rule, &table, target);
	arena_close(arena);
	return outcome;
}

static void
print_real_row(const struct rule *rule, const struct table *all)
{
	printf("| %s |", rule->name);
	for (enum treatment treatment = 0; treatment < TREATMENT_COUNT; treatment++) {
		for (size_t i = 0; i < COUNT_OF(baselines); i++) {
			size_t repeats = treatment == UNTOUCHED ? 1 : REAL_PLANTS;
			struct totals totals = {0};
			uint64_t state = i;

			for (size_t n = 0;
			     n / repeats + baselines[i] + REAL_LATER_RUNS <= all->runs; n++)
				add_outcome(&totals, score_window(rule, all, n / repeats,
				                                  baselines[i], treatment, &state));
			if (treatment == PLANTED)
				print_share(i, totals.sum.caught, totals.histories, 0);
			else
				print_share(i, totals.sum.alarmed,
				            totals.histories *
				                    (REAL_LATER_RUNS - FIRST_SCORED_RUN + 1),
				            1);
		}
	}
	putchar('\n');
}

static int
print_real(struct arena *arena, struct err *err)
{
	const char *folder = getenv("LAPWING_DETECTION_DATA");
	struct table all;

	if (!folder) {
		puts("\nNo real history: LAPWING_DETECTION_DATA names no folder with "
		     "julia_ci_jobs.csv.");
		return 0;
	}
	if (table_read(arena, arena_printf(arena, "%s/julia_ci_jobs.csv", folder), &all, err) < 0)
		return -1;
	printf("\nJulia's CI: the %zu jobs that are in all %zu builds.\n\n", all.steps, all.runs);
	puts("| Rule | Alerts, untouched | Alerts, shuffled | +50% by run 5 |\n|---|---|---|---|");
	print_real_row(&rules[0], &all);
	print_real_row(&rules[1], &all);
	print_real_row(&real_rival, &all);
	puts("| Otava 0.8.0, recorded | 49/42/33 | | 68/86/85 |\n| Target | at most 3 | | 40/65/75 "
	     "|");
	return 0;
}

int
main(int argc, char **argv)
{
	struct str words[] = {str_of(argc == 3 ? argv[1] : ""), str_of(argc == 3 ? argv[2] : "")};
	struct err err = {0};
	struct arena *arena;
	int64_t seeds, first;
	int status;

	if (!str_take_number(&words[0], &seeds) || !str_take_number(&words[1], &first)) {
		fputs("usage: detect SEEDS FIRST_SEED\n", stderr);
		return 2;
	}
	if (seeds > 0)
		print_simulated((uint64_t)first, (uint64_t)seeds);
	arena = arena_open();
	status = print_real(arena, &err);
	if (status < 0)
		fprintf(stderr, "detect: %s\n", err.text);
	arena_close(arena);
	return status < 0;
}
