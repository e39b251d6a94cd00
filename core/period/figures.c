#include "core/period/figures.h"

#include "core/stats/spread.h"

enum {
	FEWEST_FOR_TREND = 6
};

static bool
covers(const struct charge *charge, const struct period_run *run)
{
	return run->counts && run->number >= charge->first_run && run->number <= charge->last_run;
}

bool
loss_needs_steps(const struct period_run *run, const charge_list *charges)
{
	const struct charge *only = NULL;

	VEC_EACH(charge, charges) {
		if (!covers(charge, run))
			continue;
		if (only && !str_same(str_of(only->key), str_of(charge->key)))
			return true;
		only = charge;
	}
	return only && only->key && run->number < only->confirming_run;
}

/* A run that was not slow lacked the step, unless it came too early for a verdict to tell. */
static bool
seems_slowed(const struct charge *charge, const struct period_run *run)
{
	return run->verdict == VERDICT_SLOWER || run->verdict == VERDICT_REGRESSED ||
	       run->number == charge->first_run ||
	       (run->number <= charge->confirming_run && run->step_count == charge->step_count);
}

msec
loss_of(const struct period_run *run, const struct run *steps, const charge_list *charges)
{
	msec lost = 0;

	VEC_EACH(charge, charges) {
		if (covers(charge, run) &&
		    (steps && charge->key ? run_find_step(steps, charge->key) != NULL
		                          : seems_slowed(charge, run)))
			lost += charge->cost;
	}
	return MAX(msec_min(lost, run->duration), 0);
}

struct series_figures
figures_of(const char *name, const period_runs *runs)
{
	struct series_figures figures = {name, (int64_t)runs->count, .total = MSEC_UNKNOWN,
	                                 .trend = MSEC_UNKNOWN};
	struct arena *scratch = arena_open();
	msec *times = ARENA_ARRAY(scratch, msec, runs->count);
	size_t count = 0;

	VEC_EACH(run, runs) {
		figures.failed += run->outcome != RUN_OK;
		if (msec_known(run->duration))
			figures.total = msec_max(figures.total, 0) + run->duration;
		if (period_run_is_timed(run))
			times[count++] = run->duration;
		figures.lost += run->lost;
	}
	if (count >= FEWEST_FOR_TREND)
		figures.trend = median_of(times + count - count / 2, count / 2) -
		                median_of(times, count / 2);
	figures.median = median_of(times, count);
	figures.p90 = count ? times[(count * 9 + 9) / 10 - 1] : MSEC_UNKNOWN;
	arena_close(scratch);
	return figures;
}
