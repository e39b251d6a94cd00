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

struct hearing {
	struct arena *arena;
	struct diff *diff;
	struct thresholds thresholds;
	struct excuses excuses;
	msec delta; /* without what is excused */
	msec noise; /* how far the total strays in healthy runs; 0 if the history cannot tell */
	bool calm;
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

static bool
is_excused(const struct hearing *hearing, const struct change *change)
{
	return change && hearing->excuses.steps &&
	       hearing->excuses.steps[change - hearing->diff->changes.items];
}

/* Whether the step is a part of a total that is a sum of steps. */
static bool
counts(const struct hearing *hearing, const struct change *change)
{
	return change->innermost && !is_excused(hearing, change);
}

static msec
unexcused_delta(const struct hearing *hearing)
{
	const struct diff *diff = hearing->diff;
	msec delta = diff->delta;

	VEC_EACH(cause, &diff->causes) {
		if (diff->basis == BASIS_WALL && is_excused(hearing, cause->change))
			delta -= cause->delta;
	}
	VEC_EACH(change, &diff->changes) {
		if (diff->basis == BASIS_STEPS && change->innermost && is_excused(hearing, change))
			delta -= change->delta;
	}
	return delta - MIN(hearing->excuses.time, MAX(delta, 0));
}

static double
noise_of(const struct spread *spread)
{
	if (spread->count < FEWEST_RUNS_FOR_NOISE)
		return 0;
	return (double)spread->deviation * (NOISE_REACH + NOISE_DOUBT / spread->count);
}

static msec
noise_of_total(const struct hearing *hearing)
{
	const struct diff *diff = hearing->diff;
	double sum = 0, squares = 0;

	if (diff->basis == BASIS_WALL)
		return (msec)noise_of(&diff->baseline->wall);
	VEC_EACH(change, &diff->changes) {
		double noise = counts(hearing, change) ? noise_of(change->spread) : 0;

		sum += noise;
		squares += noise * noise;
	}
	return (msec)hypot(SHARED_NOISE * sum, sqrt(squares * (1 - SHARED_NOISE * SHARED_NOISE)));
}

static msec
delta_without_swings(const struct hearing *hearing)
{
	msec delta = hearing->delta;

	VEC_EACH(change, &hearing->diff->changes) {
		if (hearing->diff->basis == BASIS_STEPS && counts(hearing, change) &&
		    is_usual_swing(change))
			delta -= change->delta;
	}
	return delta;
}

static void
judge_total(const struct hearing *hearing)
{
	struct thresholds thresholds = hearing->thresholds;
	struct arena *arena = hearing->arena;
	struct diff *diff = hearing->diff;
	const char *what = diff->basis == BASIS_WALL ? "wall time" : "the time of the shared steps";
	struct time_text time = msec_format(thresholds.time);
	msec sign = hearing->delta > 0 ? 1 : -1;

	if (hearing->delta != diff->delta)
		what = arena_printf(arena, "apart from ignored steps, %s", what);
	if (!thresholds_reached(sign * hearing->delta, diff->before, thresholds))
		conclude(diff, VERDICT_OK,
		         arena_printf(arena, "%s is within %g%% or %s of the baseline", what,
		                      thresholds.percent, time.text));
	else if (!thresholds_reached(sign * delta_without_swings(hearing), diff->before,
	                             thresholds))
		conclude(diff, VERDICT_OK, "the steps that changed most often vary this much");
	else if (sign * hearing->delta <= hearing->noise)
		conclude(diff, VERDICT_OK,
		         arena_printf(arena, "%s is within the baseline's noise of %s", what,
		                      msec_format(hearing->noise).text));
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
is_beyond_noise(const struct hearing *hearing, const struct change *change, msec record)
{
	msec size = llabs(change->delta) - hearing->excuses.time;

	return size > hearing->noise ||
	       (hearing->calm && change->spread->count >= AMPLE_RUNS &&
	        change->delta > STEADY_MARGIN * change_noise(change) &&
	        thresholds_reached(change->after->duration - record, record, hearing->thresholds) &&
	        thresholds_reached(size, hearing->diff->before, hearing->thresholds));
}

static void
judge_single_steps(const struct hearing *hearing)
{
	struct diff *diff = hearing->diff;
	const struct change *decisive = NULL;
	msec longest = 0, record = 0;

	VEC_EACH(change, &diff->changes) {
		if (!change->innermost)
			continue;
		longest = MAX(longest, change->before->duration);
		record = msec_max(record, change->spread->slowest);
	}
	VEC_EACH(change, &diff->changes) {
		if (counts(hearing, change) &&
		    change->kind == (hearing->delta > 0 ? CHANGE_SLOWER : CHANGE_FASTER) &&
		    is_decisive(change, longest, hearing->thresholds) &&
		    is_beyond_noise(hearing, change, record) &&
		    (!decisive || llabs(change->delta) > llabs(decisive->delta)))
			decisive = change;
	}
	if (decisive && hearing->delta != 0)
		conclude(diff, hearing->delta > 0 ? VERDICT_SLOWER : VERDICT_FASTER,
		         arena_printf(hearing->arena, "%s took %s, against a usual %s",
		                      decisive->key, msec_format(decisive->after->duration).text,
		                      msec_format(decisive->before->duration).text));
}

/* A run with a clock shows which of the shared steps cost wall time, and only those count. */
static void
judge_critical_steps(const struct hearing *hearing)
{
	struct diff *diff = hearing->diff;
	const struct profile *profile = diff->profile;
	msec before = 0, growth = -hearing->excuses.time;
	double noise = 0;

	VEC_EACH(change, &diff->changes) {
		if (counts(hearing, change) && profile_timing(profile, change->after)->critical &&
		    !is_usual_swing(change)) {
			before += change->before->duration;
			growth += change->delta;
			noise = hypot(noise, noise_of(change->spread));
		}
	}
	if (thresholds_reached(growth, before, hearing->thresholds) && (double)growth > noise &&
	    hearing->delta > 0)
		conclude(diff, VERDICT_SLOWER,
		         arena_printf(hearing->arena,
		                      "the shared steps on the critical path took %s longer",
		                      msec_format(growth).text));
	else if (diff->verdict == VERDICT_SLOWER)
		conclude(diff, VERDICT_OK, "the steps that slowed are off the critical path");
}

void
verdict_judge_excusing(struct arena *arena, struct diff *diff, struct thresholds thresholds,
                       struct excuses excuses)
{
	struct hearing hearing = {arena, diff, thresholds, excuses};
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
		hearing.delta = unexcused_delta(&hearing);
		hearing.noise = noise_of_total(&hearing);
		hearing.calm = diff->basis == BASIS_STEPS && is_calm(diff);
		judge_total(&hearing);
		if (diff->basis == BASIS_STEPS && diff->profile->critical_path.count > 0)
			judge_critical_steps(&hearing);
		else if (diff->basis == BASIS_STEPS && diff->verdict == VERDICT_OK)
			judge_single_steps(&hearing);
	}
}

void
verdict_judge(struct arena *arena, struct diff *diff, struct thresholds thresholds)
{
	verdict_judge_excusing(arena, diff, thresholds, (struct excuses){0});
}
