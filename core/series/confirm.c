/* Decides which slow-downs have lasted long enough to be believed. */
#include <math.h>

#include "core/diff/baseline.h"
#include "core/diff/verdict.h"
#include "core/series/trial.h"
#include "core/stats/spread.h"

/*
 * The evidence that confirms a shift sets the rate of false alarms. A longer baseline needs less,
 * and so does a longer shift, which has passed many looks that share their runs. The figures are
 * fitted to `make bench-detect` on seeds below 10000, for just under 1% with each kind of baseline.
 */
#define EVIDENCE_WHEN_PINNED 3.87
#define EVIDENCE_WHEN_ROLLING 4.1
#define CREDIT_FOR_BASELINE 0.36
#define CREDIT_FOR_LENGTH 1.5

enum {
	/* Each takes several diffs. Any other findings are still there for the next run. */
	MOST_INQUIRIES = 10,
	/* The run as a whole competes with at most so many steps. */
	RIVALS_OF_THE_RUN = 4,
	/* A series of few steps gets no more false alarms from each, unless its runs stand out. */
	FEWEST_RIVALS = 60,
};

struct finding
finding_from(const struct trial *trial, const struct step *step, const struct column *first)
{
	const struct window *window = &trial->window;
	msec *before = ARENA_ARRAY(trial->scratch, msec, window->columns.count);
	msec *after = ARENA_ARRAY(trial->scratch, msec, window->columns.count);
	struct finding finding = {.step = step, .first = first, .cost = MSEC_UNKNOWN};
	size_t count = 0;

	VEC_EACH(column, &window->columns) {
		msec time = window_time(window, step, column);

		if (msec_known(time) && column >= first)
			after[finding.runs++] = time;
		else if (msec_known(time) && column->in_baseline)
			before[count++] = time;
	}
	finding.usual = median_of(before, count);
	finding.now = median_of(after, finding.runs);
	return finding;
}

/*
 * The newest run that ended an earlier regression of this step, or NULL. What came before it is
 * no evidence of a new one, and its slow runs are not noise either.
 */
static const struct column *
last_recovery(const struct trial *trial, const struct step *step, msec usual)
{
	const struct column *recovery = NULL;
	msec slow = MSEC_UNKNOWN;
	int streak = 0;

	VEC_EACH(column, &trial->window.columns) {
		msec time = window_time(&trial->window, step, column);

		if (!msec_known(time))
			continue;
		if (column->past.verdict == VERDICT_REGRESSED && !column->in_baseline) {
			slow = thresholds_reached(time - usual, usual, trial->policy->thresholds)
			               ? time
			               : MSEC_UNKNOWN;
			streak = 0;
		} else if (msec_known(slow)) {
			streak = time * 2 <= usual + slow ? streak + 1 : 0;
			if (streak == STREAK_RUNS) {
				recovery = column;
				slow = MSEC_UNKNOWN;
			}
		}
	}
	return recovery;
}

/* Notes the column of each point in `columns`. */
static void
take_track(const struct trial *trial, const struct step *step, msec usual, struct track *track,
           const struct column **columns)
{
	const struct column *recovery = last_recovery(trial, step, usual);
	size_t count = 0;

	*track = (struct track){.resolution = step ? step->resolution : trial->run->resolution};
	for (size_t i = trial->window.columns.count; i-- > 0 && count < TRACK_POINTS;) {
		const struct column *column = &trial->window.columns.items[i];
		bool past = recovery && column <= recovery;

		if (!msec_known(window_time(&trial->window, step, column)) ||
		    (past && !column->in_baseline))
			continue;
		if (column->recent && !past && track->testable == count)
			track->testable++;
		columns[count++] = column;
	}
	/* What a change is measured from must begin with a run of the baseline. */
	while (count > 0 && !columns[count - 1]->in_baseline)
		count--;
	track->testable = MIN(track->testable, MAX(count, 1) - 1);
	track->count = count;
	for (size_t i = 0; i < count; i++) {
		track->times[count - 1 - i] = window_time(&trial->window, step, columns[i]);
		track->factors[count - 1 - i] = step ? columns[i]->factor : 0;
	}
}

/* Chance has had `tries`: each step that could alert, and each run in which it could have begun. */
static bool
is_convincing(const struct trial *trial, struct shift shift, size_t tries)
{
	double credit = CREDIT_FOR_LENGTH * log((double)shift.runs) +
	                CREDIT_FOR_BASELINE * log((double)MIN(trial->judgement.baseline.count,
	                                                      DEFAULT_BASELINE_RUNS));

	return shift.evidence + credit - log((double)tries) >=
	       (trial->pinned ? EVIDENCE_WHEN_PINNED : EVIDENCE_WHEN_ROLLING);
}

/* False unless the step, or the run, is at a higher level beyond doubt and beyond the thresholds.
 */
static bool
find_shift(const struct trial *trial, const struct step *step, msec usual, size_t rivals,
           struct finding *finding)
{
	struct thresholds thresholds = trial->policy->thresholds;
	const struct column *columns[TRACK_POINTS]; /* newest first */
	double least =
		MAX(thresholds.percent / 100, (double)thresholds.time / (double)MAX(usual, 1));
	struct track track;
	struct shift shift;

	take_track(trial, step, usual, &track, columns);
	/* The run's factor and a median that has moved already may both hide a part of it. */
	shift = shift_find(&track, &trial->window.noise, 0.7 * log1p(least));
	if (shift.runs == 0 || shift.runs > track.count)
		return false;
	for (size_t i = 0; i < shift.runs; i++) {
		if (!is_slow(columns[i]->past.verdict))
			rivals = MAX(rivals, FEWEST_RIVALS);
	}
	if (!is_convincing(trial, shift, rivals * track.testable))
		return false;
	*finding = finding_from(trial, step, columns[shift.runs - 1]);
	if (!msec_known(finding->usual) ||
	    !thresholds_reached(finding->now - finding->usual, finding->usual, thresholds))
		return false;
	finding->reason = arena_printf(
		trial->arena,
		"%s %s longer over the last %zu runs, which the noise of the %zu before "
		"does not explain",
		step ? "the step took" : "the run took",
		msec_format(finding->now - finding->usual).text, shift.runs,
		track.count - shift.runs);
	return true;
}

/* With a clock, only a step on the critical path can have cost time. */
static bool
could_alert(const struct trial *trial, const struct change *change)
{
	const struct profile *profile = trial->judgement.diff->profile;

	if (!step_is_work(change->after) || !msec_known(change->delta) ||
	    change->after->duration < trial->policy->thresholds.time)
		return false;
	if (profile->critical_path.count == 0)
		return change->innermost;
	return profile_timing(profile, change->after)->critical &&
	       (change->innermost ||
	        profile_timing(profile, change->after)->own >= trial->policy->thresholds.time);
}

static int
compare_growths(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = COMPARE(b->now - b->usual, a->now - a->usual);

	return order ? order : COMPARE(a->step, b->step);
}

static void
confirm_shifts(struct trial *trial)
{
	const struct diff *diff = trial->judgement.diff;
	const struct column *newest = newest_column(trial);
	double pace = exp(newest->factor);
	VEC(struct finding) findings = {0};
	size_t rivals = 1, inquiries = 0;
	struct finding finding;

	VEC_EACH(change, &diff->changes)
		rivals += could_alert(trial, change);
	VEC_EACH(change, &diff->changes) {
		if (could_alert(trial, change) &&
		    (double)change->after->duration > (double)change->before->duration * pace &&
		    !any_pattern_matches(&trial->policy->ignored_steps, change->key) &&
		    !alerts_cover(trial, change->key, change->after->duration) &&
		    find_shift(trial, change->after, change->before->duration, rivals, &finding))
			*VEC_PUSH(trial->scratch, &findings) = finding;
	}
	VEC_SORT(&findings, compare_growths);
	VEC_EACH(found, &findings) {
		if (!alerts_cover(trial, found->step->key, found->now) &&
		    inquiries++ < MOST_INQUIRIES)
			blame_step(trial, *found);
	}
	if (newest->total > diff->before && !trial->judgement.partial &&
	    !alerts_cover(trial, NULL, newest->total) &&
	    find_shift(trial, NULL, diff->before, MIN(rivals, RIVALS_OF_THE_RUN), &finding))
		blame_run(trial, finding, false);
}

/* Runs that do other work neither add to a streak nor break it. */
static void
confirm_streak(struct trial *trial)
{
	int streak = 0;

	for (size_t i = trial->window.columns.count; i-- > 0;) {
		const struct column *column = &trial->window.columns.items[i];
		struct finding finding;

		if (!column->same_work)
			continue;
		if (!column->recent || !is_slow(column->past.verdict))
			return;
		if (++streak < STREAK_RUNS)
			continue;
		finding = finding_from(trial, NULL, column);
		finding.reason = arena_printf(
			trial->arena, "%d runs in a row were slower than usual", STREAK_RUNS);
		if (msec_known(finding.usual))
			blame_run(trial, finding, true);
		return;
	}
}

/* The first of the newest runs, if all STREAK_RUNS of them have the step and no earlier one does.
 */
static const struct column *
find_arrival(const struct trial *trial, const struct step *step)
{
	const struct column *first = NULL;
	size_t with = 0, without = 0;

	VEC_EACH(column, &trial->window.columns) {
		if (msec_known(window_time(&trial->window, step, column))) {
			first = first ? first : column;
			with++;
		} else if (column->same_work && first) {
			return NULL;
		} else {
			without += column->same_work && column->in_baseline;
		}
	}
	return with == STREAK_RUNS && without >= STREAK_RUNS && first->recent ? first : NULL;
}

/* What the steps that the runs had before `first`, and the new run lacks, used to take. */
static msec
departed_time(const struct trial *trial, const struct column *first)
{
	const struct column *before = first - 1;
	msec time = 0;

	while (!before->same_work)
		before--;
	VEC_EACH(step, &before->past.run->steps) {
		if (step_is_work(step) && !map_get(&trial->window.steps, str_of(step->key)))
			time += msec_max(step->duration, 0);
	}
	return time;
}

/* With no clock a total covers only the steps in common, so a new step makes no run slower. */
static void
confirm_arrivals(struct trial *trial)
{
	const struct diff *diff = trial->judgement.diff;
	struct thresholds thresholds = trial->policy->thresholds;

	if (diff->profile->critical_path.count > 0 || trial->judgement.partial)
		return;
	VEC_EACH(step, &trial->run->steps) {
		const struct column *first;
		struct finding finding;
		msec rest;

		if (!step_is_work(step) || !profile_timing(diff->profile, step)->leaf ||
		    !thresholds_reached(step->duration, diff->before / 2, thresholds))
			continue;
		first = find_arrival(trial, step);
		if (!first || any_pattern_matches(&trial->policy->ignored_steps, step->key))
			continue;
		finding = finding_from(trial, step, first);
		rest = diff->before - (trial->pinned ? 0 : finding.now);
		finding.reason = arena_printf(
			trial->arena, "the step is new, and was in %d runs in a row", STREAK_RUNS);
		if (thresholds_reached(finding.now - departed_time(trial, first), rest, thresholds))
			alerts_open(trial, &finding);
	}
}

void
confirm_regressions(struct trial *trial)
{
	if (msec_known(trial->judgement.diff->delta)) {
		confirm_shifts(trial);
		confirm_streak(trial);
		confirm_arrivals(trial);
	}
	budgets_confirm(trial);
}
