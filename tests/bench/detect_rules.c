/* The rules that are compared: Lapwing's own code, and simple ones that must repeat. */
#include <math.h>

#include "core/diff/verdict.h"
#include "core/series/replay.h"
#include "tests/bench/detect.h"

static const struct run *
run_of(struct arena *arena, const struct table *table, size_t number)
{
	struct run *run = run_new(arena, "bench");

	for (size_t i = 0; i < table->steps; i++) {
		struct step *step = run_add_step(arena, run, table->keys[i]);

		step->duration = table->times[i * table->runs + number];
		step->resolution = table->resolutions[i];
	}
	return run;
}

static bool
names_target(const struct alert *alert, const struct table *table, size_t target)
{
	if (target == NO_TARGET)
		return false;
	return target == WHOLE_RUN ? !alert->key : str_is(str_of(alert->key), table->keys[target]);
}

struct outcome
apply_lapwing(const struct rule *rule, const struct table *table, size_t target)
{
	struct replay replay = {arena_open(), &DEFAULT_POLICY, "bench",
	                        rule->rolling ? 0 : (int64_t)table->baseline};
	struct outcome outcome = {0};

	for (size_t run = 0; run < table->runs && !outcome.caught; run++) {
		size_t known = replay.alerts.count, later = run + 1 - table->baseline;
		enum verdict verdict = replay_add(&replay, run_of(replay.arena, table, run));

		if (run < table->baseline)
			continue;
		outcome.slower += verdict == VERDICT_SLOWER;
		outcome.alarmed += later >= FIRST_SCORED_RUN && replay.alerts.count > known;
		for (size_t i = known; i < replay.alerts.count; i++) {
			if (names_target(&replay.alerts.items[i], table, target))
				outcome.caught = later;
		}
	}
	arena_close(replay.arena);
	return outcome;
}

/* Student's t at 0.99, by its series in the inverse of the degrees of freedom. */
static double
critical_t(double degrees)
{
	return 2.3263 + (3.729 + (5.72 + (6.72 + 5.6 / degrees) / degrees) / degrees) / degrees;
}

/* The time past which the rule flags a step, if that also reaches the default thresholds. */
static double
limit_for(const struct rule *rule, const msec *times, size_t count, double *mean)
{
	double runs = (double)count, squares = 0;

	*mean = 0;
	for (size_t i = 0; i < count; i++)
		*mean += (double)times[i] / runs;
	for (size_t i = 0; i < count; i++)
		squares += pow((double)times[i] - *mean, 2);
	if (!rule->t_test)
		return *mean * 1.2;
	return *mean + critical_t(runs - 1) * sqrt(squares / (runs - 1) * (1 + 1 / runs));
}

struct outcome
apply_repeats(const struct rule *rule, const struct table *table, size_t target)
{
	struct outcome outcome = {0};
	uint64_t alarms = 0; /* a bit for each later run */

	for (size_t step = 0; step < table->steps; step++) {
		const msec *times = table->times + step * table->runs;
		double mean, limit = limit_for(rule, times, table->baseline, &mean);
		size_t streak = 0;

		for (size_t later = 1; table->baseline + later <= table->runs; later++) {
			msec time = times[table->baseline + later - 1];
			bool slow = (double)time > limit &&
			            thresholds_reached(time - (msec)mean, (msec)mean,
			                               DEFAULT_THRESHOLDS);

			streak = slow ? streak + 1 : 0;
			if (streak != rule->repeats)
				continue;
			alarms |= (uint64_t)1 << later;
			if ((step == target || target == WHOLE_RUN) && !outcome.caught)
				outcome.caught = later;
		}
	}
	outcome.alarmed = (size_t)__builtin_popcountll(alarms >> FIRST_SCORED_RUN);
	return outcome;
}
