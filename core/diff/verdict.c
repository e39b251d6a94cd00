/* A run is slower when it is past the thresholds and, with enough history, past the noise too. */
#include "core/diff/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "core/diff/match.h"

/* With no wall time, one step decides a verdict only if it changed by this part of itself. */
#define DECISIVE_SHARE 0.5

/* Noise reaches so many deviations, and more while the deviation itself is uncertain. */
#define NOISE_REACH 2.3
#define NOISE_DOUBT 12.0
/* So much of each step's deviation is taken to be shared with the others, as on a busy host. */
#define SHARED_NOISE 0.45

enum {
	FEWEST_RUNS_FOR_SWINGS = 4,
	FEWEST_RUNS_FOR_NOISE = 5,
	/* So many runs show how much a step varies. */
	AMPLE_RUNS = 10,
	/* A step is steady if its change is so many times its own noise. */
	STEADY_MARGIN = 4,
	/* A series is calm if fewer than one in so many of its steps ever took twice as long. */
	CALM_RATIO = 8,
};

struct weighing {
	struct arena *arena;
	const struct diff *diff;
	struct thresholds thresholds;
	struct judgement judgement;
	msec before, delta; /* the diff's, without the time spent waiting for a person */
	msec noise; /* how far the total strays in healthy runs; 0 if the history cannot tell */
	bool calm;
};

static void
conclude(struct weighing *weighing, enum verdict verdict, const char *reason)
{
	weighing->judgement = (struct judgement){verdict, reason};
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

static double
noise_of(const struct spread *spread)
{
	if (spread->count < FEWEST_RUNS_FOR_NOISE)
		return 0;
	return (double)spread->deviation * (NOISE_REACH + NOISE_DOUBT / spread->count);
}

static msec
noise_of_total(const struct weighing *weighing)
{
	const struct diff *diff = weighing->diff;
	double sum = 0, squares = 0;

	if (diff->basis == BASIS_WALL)
		return (msec)noise_of(&diff->baseline->wall);
	VEC_EACH(change, &diff->changes) {
		double noise = change->innermost ? noise_of(change->spread) : 0;

		sum += noise;
		squares += noise * noise;
	}
	return (msec)hypot(SHARED_NOISE * sum, sqrt(squares * (1 - SHARED_NOISE * SHARED_NOISE)));
}

static msec
delta_without_swings(const struct weighing *weighing)
{
	msec delta = weighing->delta;

	VEC_EACH(change, &weighing->diff->changes) {
		if (weighing->diff->basis == BASIS_STEPS && change->innermost &&
		    is_usual_swing(change))
			delta -= change->delta;
	}
	return delta;
}

static void
judge_total(struct weighing *weighing)
{
	struct thresholds thresholds = weighing->thresholds;
	struct arena *arena = weighing->arena;
	const struct diff *diff = weighing->diff;
	const char *what = weighing->delta != diff->delta
	                           ? "apart from the wait for a person, wall time"
	                   : diff->basis == BASIS_WALL ? "wall time"
	                                               : "the time of the shared steps";
	struct time_text time = msec_format(thresholds.time);
	msec sign = weighing->delta > 0 ? 1 : -1;

	if (!thresholds_reached(sign * weighing->delta, weighing->before, thresholds))
		conclude(weighing, VERDICT_OK,
		         arena_printf(arena, "%s is within %g%% or %s of the baseline", what,
		                      thresholds.percent, time.text));
	else if (!thresholds_reached(sign * delta_without_swings(weighing), weighing->before,
	                             thresholds))
		conclude(weighing, VERDICT_OK, "the steps that changed most often vary this much");
	else if (sign * weighing->delta <= weighing->noise)
		conclude(weighing, VERDICT_OK,
		         arena_printf(arena, "%s is within the baseline's noise of %s", what,
		                      msec_format(weighing->noise).text));
	else
		conclude(weighing, sign > 0 ? VERDICT_SLOWER : VERDICT_FASTER,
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

/* Where steps often stray, even one that never has may simply be next. */
static bool
is_calm(const struct diff *diff)
{
	size_t strayed = 0;

	VEC_EACH(change, &diff->changes) {
		const struct step *usual = change->before;

		strayed += change->innermost &&
		           change->spread->slowest > 2 * usual->duration + usual->resolution;
	}
	return strayed * CALM_RATIO < diff->compared;
}

/*
 * In a calm series a steady step need not outdo the noise of all the others, if it takes clearly
 * longer than any step ever has and moves the total by itself: the run cannot have been shorter
 * than it.
 */
static bool
is_beyond_noise(const struct weighing *weighing, const struct change *change, msec record)
{
	msec size = llabs(change->delta);

	return size > weighing->noise ||
	       (weighing->calm && change->spread->count >= AMPLE_RUNS &&
	        change->delta > STEADY_MARGIN * change_noise(change) &&
	        thresholds_reached(change->after->duration - record, record,
	                           weighing->thresholds) &&
	        thresholds_reached(size, weighing->before, weighing->thresholds));
}

static void
judge_single_steps(struct weighing *weighing)
{
	const struct diff *diff = weighing->diff;
	const struct change *decisive = NULL;
	msec longest = 0, record = 0;

	VEC_EACH(change, &diff->changes) {
		if (!change->innermost)
			continue;
		longest = MAX(longest, change->before->duration);
		record = msec_max(record, change->spread->slowest);
	}
	VEC_EACH(change, &diff->changes) {
		if (change->innermost &&
		    change->kind == (weighing->delta > 0 ? CHANGE_SLOWER : CHANGE_FASTER) &&
		    is_decisive(change, longest, weighing->thresholds) &&
		    is_beyond_noise(weighing, change, record) &&
		    (!decisive || llabs(change->delta) > llabs(decisive->delta)))
			decisive = change;
	}
	if (decisive && weighing->delta != 0)
		conclude(weighing, weighing->delta > 0 ? VERDICT_SLOWER : VERDICT_FASTER,
		         arena_printf(weighing->arena, "%s took %s, against a usual %s",
		                      decisive->key, msec_format(decisive->after->duration).text,
		                      msec_format(decisive->before->duration).text));
}

/* A run with a clock shows which of the shared steps cost wall time, and only those count. */
static void
judge_critical_steps(struct weighing *weighing)
{
	const struct diff *diff = weighing->diff;
	const struct profile *profile = diff->profile;
	msec before = 0, growth = 0;
	double noise = 0;

	VEC_EACH(change, &diff->changes) {
		if (change->innermost && profile_timing(profile, change->after)->critical &&
		    !is_usual_swing(change)) {
			before += change->own_before;
			growth += change->own_after - change->own_before;
			noise = hypot(noise, noise_of(change->spread));
		}
	}
	if (thresholds_reached(growth, before, weighing->thresholds) && (double)growth > noise &&
	    weighing->delta > 0)
		conclude(weighing, VERDICT_SLOWER,
		         arena_printf(weighing->arena,
		                      "the shared steps on the critical path took %s longer",
		                      msec_format(growth).text));
	else if (weighing->judgement.verdict == VERDICT_SLOWER)
		conclude(weighing, VERDICT_OK, "the steps that slowed are off the critical path");
}

bool
verdict_needs_no_baseline(const struct run *run, struct judgement *judgement)
{
	if (run->outcome != RUN_OK)
		*judgement = (struct judgement){VERDICT_FAILED, run->outcome == RUN_FAILED
		                                                        ? "the run failed"
		                                                        : "the run is incomplete"};
	else if (run->steps.count == 0)
		*judgement = (struct judgement){VERDICT_OK, "the run had nothing to do"};
	return run->outcome != RUN_OK || run->steps.count == 0;
}

static bool
has_chosen_work(const struct run *run)
{
	VEC_EACH(step, &run->steps) {
		if (step_is_chosen_work(run, step))
			return true;
	}
	return false;
}

struct judgement
verdict_of_diff(struct arena *arena, const struct diff *diff, struct thresholds thresholds)
{
	struct weighing weighing = {arena, diff, thresholds, .before = diff->before,
	                            .delta = diff->delta};

	if (verdict_needs_no_baseline(diff->profile->run, &weighing.judgement))
		return weighing.judgement;
	if (!msec_known(diff->delta) && diff->baseline && !has_chosen_work(diff->profile->run))
		return (struct judgement){VERDICT_OK, "the run changed nothing"};
	if (!msec_known(diff->delta))
		return (struct judgement){VERDICT_UNKNOWN, diff->baseline ? VERDICT_TOO_FEW_STEPS
		                                                          : VERDICT_NO_BASELINE};
	if (diff->basis == BASIS_WALL) {
		weighing.before -= run_manual_time(diff->baseline->usual);
		weighing.delta =
			diff->after - run_manual_time(diff->profile->run) - weighing.before;
	}
	weighing.noise = noise_of_total(&weighing);
	weighing.calm = diff->basis == BASIS_STEPS && is_calm(diff);
	judge_total(&weighing);
	if (diff->basis == BASIS_STEPS && diff->profile->critical_path.count > 0)
		judge_critical_steps(&weighing);
	else if (diff->basis == BASIS_STEPS && weighing.judgement.verdict == VERDICT_OK)
		judge_single_steps(&weighing);
	return weighing.judgement;
}
