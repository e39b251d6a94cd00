/* The rule for short histories: fixed thresholds around the baseline's median. */
#include "core/analysis/verdict.h"

#include <stdlib.h>

#include "core/analysis/match.h"

/* With no wall time, one step decides a verdict only if it changed by this part of itself. */
#define DECISIVE_SHARE 0.5

enum {
	FEWEST_RUNS_FOR_SWINGS = 4,
	/* So many runs show how much a step varies. */
	AMPLE_RUNS = 10,
};

bool
thresholds_reached(msec change, msec base, struct thresholds thresholds)
{
	return change > 0 && change >= thresholds.time &&
	       (double)change * 100 >= (double)base * thresholds.percent;
}

static void
conclude(struct diff *diff, enum verdict verdict, const char *reason)
{
	diff->verdict = verdict;
	diff->reason = reason;
}

/* A step that often swings widely, and did no more than that, says nothing about this run. */
static bool
is_usual_swing(const struct change *change)
{
	msec noise = change_noise(change);

	return change->spread->count >= FEWEST_RUNS_FOR_SWINGS && change->spread->deviation > 0 &&
	       llabs(change->delta) <= noise &&
	       (double)llabs(change->delta) >= (double)change->before->duration * DECISIVE_SHARE;
}

static msec
delta_without_swings(const struct diff *diff)
{
	msec delta = diff->delta;

	VEC_EACH(change, &diff->changes) {
		if (diff->basis == BASIS_STEPS && change->innermost && is_usual_swing(change))
			delta -= change->delta;
	}
	return delta;
}

static void
judge_total(struct arena *arena, struct diff *diff, struct thresholds thresholds)
{
	const char *what = diff->basis == BASIS_WALL ? "wall time" : "the time of the shared steps";
	struct time_text time = msec_format(thresholds.time);
	msec sign = diff->delta > 0 ? 1 : -1;

	if (!thresholds_reached(sign * diff->delta, diff->before, thresholds))
		conclude(diff, VERDICT_OK,
		         arena_printf(arena, "%s is within %g%% or %s of the baseline", what,
		                      thresholds.percent, time.text));
	else if (!thresholds_reached(sign * delta_without_swings(diff), diff->before, thresholds))
		conclude(diff, VERDICT_OK, "the steps that changed most often vary this much");
	else
		conclude(diff, sign > 0 ? VERDICT_SLOWER : VERDICT_FASTER,
		         arena_printf(arena, "%s is at least %g%% and %s %s the baseline", what,
		                      thresholds.percent, time.text, sign > 0 ? "over" : "under"));
}

/*
 * Steps overlap, so their sum dilutes one that held up the whole run. The longest step is the least
 * that a run can have taken, so one step's change is measured against that.
 */
static bool
is_decisive(const struct change *change, msec longest, struct thresholds thresholds)
{
	msec size = llabs(change->delta), before = change->before->duration;
	msec rounding = MAX(change->before->resolution, change->after->resolution) - 1;

	/* A short step may have run beside the long ones, and may often vary this much. */
	if (change->spread->count < AMPLE_RUNS &&
	    (change->delta < 0 ||
	     (before * 3 < longest * 2 && change->after->duration < longest * 2)))
		return false;
	return (double)size >= (double)before * DECISIVE_SHARE &&
	       thresholds_reached(size - rounding, longest, thresholds);
}

static void
judge_single_steps(struct arena *arena, struct diff *diff, struct thresholds thresholds)
{
	const struct change *decisive = NULL;
	msec longest = 0;

	VEC_EACH(change, &diff->changes) {
		if (change->innermost)
			longest = MAX(longest, change->before->duration);
	}
	VEC_EACH(change, &diff->changes) {
		if (change->innermost &&
		    change->kind == (diff->delta > 0 ? CHANGE_SLOWER : CHANGE_FASTER) &&
		    is_decisive(change, longest, thresholds) &&
		    (!decisive || llabs(change->delta) > llabs(decisive->delta)))
			decisive = change;
	}
	if (decisive && diff->delta != 0)
		conclude(diff, diff->delta > 0 ? VERDICT_SLOWER : VERDICT_FASTER,
		         arena_printf(arena, "%s took %s, against a usual %s", decisive->key,
		                      msec_format(decisive->after->duration).text,
		                      msec_format(decisive->before->duration).text));
}

/* A run with a clock shows which of the shared steps cost wall time, and only those count. */
static void
judge_critical_steps(struct arena *arena, struct diff *diff, struct thresholds thresholds)
{
	const struct profile *profile = diff->profile;
	msec before = 0, growth = 0;

	VEC_EACH(change, &diff->changes) {
		if (change->innermost && profile_timing(profile, change->after)->critical &&
		    !is_usual_swing(change)) {
			before += change->before->duration;
			growth += change->delta;
		}
	}
	if (thresholds_reached(growth, before, thresholds) && diff->delta > 0)
		conclude(diff, VERDICT_SLOWER,
		         arena_printf(arena, "the shared steps on the critical path took %s longer",
		                      msec_format(growth).text));
	else if (diff->verdict == VERDICT_SLOWER)
		conclude(diff, VERDICT_OK, "the steps that slowed are off the critical path");
}

void
verdict_judge(struct arena *arena, struct diff *diff, struct thresholds thresholds)
{
	const struct run *run = diff->profile->run;

	if (run->outcome != RUN_OK) {
		conclude(diff, VERDICT_FAILED,
		         run->outcome == RUN_FAILED ? "the run failed" : "the run is incomplete");
	} else if (run->steps.count == 0) {
		conclude(diff, VERDICT_OK, "the run had nothing to do");
	} else if (!diff->baseline) {
		conclude(diff, VERDICT_UNKNOWN, "there is no baseline to compare with yet");
	} else if (!msec_known(diff->delta)) {
		conclude(diff, VERDICT_UNKNOWN, "too few steps in common with the baseline");
	} else {
		judge_total(arena, diff, thresholds);
		if (diff->basis == BASIS_STEPS && diff->profile->critical_path.count > 0)
			judge_critical_steps(arena, diff, thresholds);
		else if (diff->basis == BASIS_STEPS && diff->verdict == VERDICT_OK)
			judge_single_steps(arena, diff, thresholds);
	}
}
