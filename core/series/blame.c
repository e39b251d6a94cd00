/* Turns a lasting slow-down into one alert for each cause, by asking diffs where the time went. */
#include "core/diff/family.h"
#include "core/diff/verdict.h"
#include "core/series/trial.h"
#include "core/stats/spread.h"

enum {
	/* The newest of the slow runs that are looked into. */
	WITNESSES = 5,
	/* A step is named for a slower run if it explains this fraction of it. */
	CULPRIT_DIVISOR = 3,
	/* It takes so many different steps to speak of everything. */
	FEWEST_FOR_ALL = 3,
};

/* A step and its sibling instances. */
struct suspect {
	const struct step *step; /* the costliest, in the new run; NULL if none cost anything */
	msec largest;
	msec costs[WITNESSES];
	/* Summed over the instances and the witnesses. */
	msec usual;
	msec growth;
};

struct inquiry {
	struct trial *trial;
	struct map by_family;
	VEC(struct suspect *) suspects;
	size_t witnesses;
	size_t slower;          /* how many of them are, for causes that have no alert */
	msec excess[WITNESSES]; /* over the usual total, for such causes */
	msec queued[WITNESSES];
	const char *queuer; /* the step that did most of the waiting, or NULL */
	bool has_clock;
	double common_growth; /* as a share of the usual, if nearly all steps grew; otherwise 0 */
};

static struct suspect *
suspect_for(struct inquiry *inquiry, const char *key)
{
	struct arena *arena = inquiry->trial->scratch;
	void **slot = map_slot_borrowed(arena, &inquiry->by_family, str_of(family_of(arena, key)));

	if (!*slot)
		*slot = *VEC_PUSH(arena, &inquiry->suspects) = ARENA_NEW(arena, struct suspect);
	return *slot;
}

static bool
is_excused(const struct trial *trial, const struct change *change)
{
	return any_pattern_matches(&trial->policy->ignored_steps, change->key) ||
	       (change->after && alerts_cover(trial, change->key, change->after->duration));
}

static void
charge(struct inquiry *inquiry, const struct change *change, msec cost)
{
	const struct step *step = map_get(&inquiry->trial->window.steps, str_of(change->key));
	struct suspect *suspect = suspect_for(inquiry, change->key);

	if (is_excused(inquiry->trial, change)) {
		inquiry->excess[inquiry->witnesses] -= cost;
		return;
	}
	suspect->costs[inquiry->witnesses] += cost;
	if (step && cost > suspect->largest) {
		suspect->largest = cost;
		suspect->step = step;
	}
}

static void
hear(struct inquiry *inquiry, struct diff *diff)
{
	inquiry->excess[inquiry->witnesses] = diff->delta;
	inquiry->has_clock &= diff->basis == BASIS_WALL;
	VEC_EACH(change, &diff->changes) {
		struct suspect *suspect;

		if (!change->innermost)
			continue;
		if (diff->basis == BASIS_STEPS)
			charge(inquiry, change, change->delta);
		if (change->before->duration < 2 * MAX(change->before->resolution, SECOND / 2) ||
		    is_excused(inquiry->trial, change))
			continue;
		suspect = suspect_for(inquiry, change->key);
		suspect->usual += change->before->duration;
		suspect->growth += change->delta;
	}
	VEC_EACH(cause, &diff->causes) {
		if (cause->kind == CAUSE_QUEUED &&
		    !(cause->change && is_excused(inquiry->trial, cause->change))) {
			inquiry->queued[inquiry->witnesses] += cause->delta;
			inquiry->queuer = cause->key;
		} else if (cause->change && diff->basis == BASIS_WALL) {
			charge(inquiry, cause->change, cause->delta);
		}
	}
	alerts_excuse(inquiry->trial, diff, &inquiry->trial->known);
	inquiry->slower += diff->verdict == VERDICT_SLOWER;
	inquiry->witnesses++;
}

static double
find_common_growth(const struct inquiry *inquiry)
{
	double least = inquiry->trial->policy->thresholds.percent / 200;
	msec *shares = ARENA_ARRAY(inquiry->trial->scratch, msec, inquiry->suspects.count);
	size_t count = 0, grown = 0;

	VEC_EACH(suspect, &inquiry->suspects) {
		double share = (double)(*suspect)->growth / (double)MAX((*suspect)->usual, 1);

		if ((*suspect)->usual == 0)
			continue;
		shares[count++] = (msec)(share * 1000);
		grown += share > least;
	}
	if (count < FEWEST_FOR_ALL || grown * 4 < count * 3)
		return 0;
	return (double)median_of(shares, count) / 1000;
}

/* Compares the newest slow runs with the baseline as it was before the first of them. */
static struct inquiry
inquire(struct trial *trial, const struct finding *finding)
{
	struct inquiry inquiry = {.trial = trial, .has_clock = true};
	const struct baseline *baseline;
	past_runs before = {0};

	VEC_EACH(column, &trial->window.columns) {
		if (column < finding->first && column->in_baseline)
			*VEC_PUSH(trial->scratch, &before) = column->past;
	}
	baseline = baseline_from_past(trial->scratch, &before);
	for (const struct column *column = newest_column(trial) + 1;
	     column > finding->first && inquiry.witnesses < WITNESSES;) {
		struct diff *diff;

		column--;
		if (!msec_known(window_time(&trial->window, finding->step, column)))
			continue;
		diff = diff_run(trial->scratch, baseline, column->past.run,
		                trial->policy->thresholds);
		if (msec_known(diff->delta))
			hear(&inquiry, diff);
	}
	inquiry.common_growth = find_common_growth(&inquiry);
	return inquiry;
}

static msec
typical(const struct inquiry *inquiry, const msec *times)
{
	msec room[WITNESSES];

	return median_of(memcpy(room, times, sizeof(room)), inquiry->witnesses);
}

static bool
only_grew_with_the_rest(const struct inquiry *inquiry, const struct suspect *suspect)
{
	return inquiry->common_growth > 0 && suspect->usual > 0 &&
	       (double)suspect->growth < 2 * inquiry->common_growth * (double)suspect->usual;
}

/* What is said of a step, with `how` it is known to last. */
static void
accuse(const struct inquiry *inquiry, struct finding finding, msec cost, const char *how)
{
	finding.cost = inquiry->has_clock ? cost : MSEC_UNKNOWN;
	finding.reason = msec_known(finding.usual) ? how
	                                           : arena_printf(inquiry->trial->arena,
	                                                          "the step is new, and %s", how);
	alerts_open(inquiry->trial, &finding);
}

void
blame_step(struct trial *trial, struct finding finding)
{
	struct inquiry inquiry = inquire(trial, &finding);
	const struct suspect *suspect = suspect_for(&inquiry, finding.step->key);
	msec cost = typical(&inquiry, suspect->costs);

	if (!trial->window.has_factors && only_grew_with_the_rest(&inquiry, suspect))
		return;
	if (inquiry.has_clock && cost < MAX(trial->policy->thresholds.time, 1))
		return;
	/* A parent answers only for the time that it spends itself. */
	if (inquiry.has_clock &&
	    !profile_timing(trial->judgement.diff->profile, finding.step)->leaf &&
	    cost * 2 < finding.now - finding.usual)
		return;
	accuse(&inquiry, finding, cost, finding.reason);
}

/* A step that was slow in only some of the runs has not regressed. */
static bool
is_culprit(const struct inquiry *inquiry, const struct suspect *suspect, msec excess)
{
	msec cost = typical(inquiry, suspect->costs);

	for (size_t i = 0; i < MIN(inquiry->witnesses, STREAK_RUNS); i++) {
		if (suspect->costs[i] * CULPRIT_DIVISOR < cost)
			return false;
	}
	return suspect->step && cost > 0 && cost * CULPRIT_DIVISOR >= excess &&
	       !only_grew_with_the_rest(inquiry, suspect);
}

static const char *
explain_run(const struct inquiry *inquiry, msec excess, const char *how)
{
	struct arena *arena = inquiry->trial->arena;
	msec queued = typical(inquiry, inquiry->queued);

	if (queued * 2 >= excess)
		return arena_printf(arena, "%s: %s %s longer to start", how,
		                    inquiry->queuer
		                            ? arena_printf(arena, "%s waits", inquiry->queuer)
		                            : "steps wait",
		                    msec_format(queued).text);
	if (inquiry->common_growth > 0)
		return arena_printf(arena, "%s: nearly all steps take longer, typically by %.0f%%",
		                    how, inquiry->common_growth * 100);
	return arena_printf(arena, "%s, and no one step explains it", how);
}

void
blame_run(struct trial *trial, struct finding finding, bool streak)
{
	struct inquiry inquiry = inquire(trial, &finding);
	msec excess = typical(&inquiry, inquiry.excess);
	bool named = false;

	if (streak ? inquiry.slower < STREAK_RUNS
	           : !thresholds_reached(excess, finding.usual, trial->policy->thresholds))
		return;
	VEC_EACH(suspect, &inquiry.suspects) {
		if (!is_culprit(&inquiry, *suspect, excess))
			continue;
		accuse(&inquiry, finding_from(trial, (*suspect)->step, finding.first),
		       typical(&inquiry, (*suspect)->costs), finding.reason);
		named = true;
	}
	/* The total must bear it out, as it is what shows a recovery. */
	if (named || !thresholds_reached(msec_sub(finding.now, finding.usual), finding.usual,
	                                 trial->policy->thresholds))
		return;
	finding.cost = inquiry.has_clock ? excess : MSEC_UNKNOWN;
	finding.reason = explain_run(&inquiry, excess, finding.reason);
	alerts_open(trial, &finding);
}
