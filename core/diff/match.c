#include "core/diff/match.h"

#include <stdlib.h>

#include "core/diff/baseline.h"
#include "core/profile/pauses.h"
#include "core/stats/spread.h"

msec
change_noise(const struct change *change)
{
	msec rounding = MAX(change->before->resolution, change->after->resolution);

	return MAX(rounding, NOISE_DEVIATIONS * msec_max(change->spread->deviation, 0));
}

int
compare_growth(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left;
	const struct change *b = *(const struct change *const *)right;

	return a->delta != b->delta ? COMPARE(b->delta, a->delta) : COMPARE(a, b);
}

/* Against a whole duration, a lower bound says something only if it is the longer. */
static msec
comparable_delta(const struct step *before, const struct step *after)
{
	msec delta = msec_sub(after->duration, before->duration);
	bool cut_short = after->outcome != STEP_OK || after->lower_bound;

	if (cut_short == before->lower_bound)
		return delta;
	return (cut_short ? delta > 0 : delta < 0) ? delta : MSEC_UNKNOWN;
}

static bool
stands_out(const struct change *change, struct thresholds thresholds)
{
	msec size = llabs(change->delta);
	double share = (double)change->before->duration * thresholds.percent / 100;

	return size > change_noise(change) && size >= MIN(SECOND, thresholds.time) &&
	       (double)size >= share;
}

static enum change_kind
classify(const struct match *match, const struct change *change)
{
	switch (change->after->outcome) {
	case STEP_FAILED:
		return CHANGE_FAILED;
	case STEP_CANCELLED:
	case STEP_UNFINISHED:
		return CHANGE_UNFINISHED;
	case STEP_SKIPPED:
		if (match->run->outcome != RUN_OK)
			return CHANGE_UNFINISHED;
		return change->before && change->before->outcome == STEP_OK ? CHANGE_REMOVED
		                                                            : CHANGE_SAME;
	default:
		break;
	}
	if (!change->before)
		return CHANGE_ADDED;
	if (!msec_known(change->delta) || !stands_out(change, match->thresholds))
		return CHANGE_SAME;
	return change->delta > 0 ? CHANGE_SLOWER : CHANGE_FASTER;
}

static struct change *
add_change(struct match *match, const struct step *before, const struct step *after)
{
	struct diff *diff = match->diff;
	struct change *change = &diff->changes.items[diff->changes.count++];
	bool works_now = step_is_chosen_work(match->run, after);
	bool worked_then = step_is_chosen_work(match->usual, before);

	*change = (struct change){.key = after ? after->key : before->key,
	                          .kind = CHANGE_REMOVED,
	                          .before = before,
	                          .after = after,
	                          .delta = MSEC_UNKNOWN};
	if (before) {
		change->spread = &diff->baseline->steps[before - match->usual->steps.items];
		match->of_usual[before - match->usual->steps.items] = change;
	}
	if (before && after)
		change->delta = comparable_delta(before, after);
	if (after)
		change->kind = classify(match, change);
	change->renaming = match->named_otherwise && (!before || !after) &&
	                   (after ? after : before)->once_unnamed;
	if (change->renaming) {
		change->kind = after && after->outcome != STEP_OK ? change->kind : CHANGE_SAME;
		return change;
	}
	match->run_work += works_now;
	match->usual_work += worked_then;
	match->shared_work += works_now && worked_then;
	match->known_work += works_now && before;
	return change;
}

static void
take_own_times(const struct match *match, struct change *change, const msec *then, const msec *now)
{
	const struct placing *medians = match->diff->baseline->pattern.steps;
	ptrdiff_t place = change->before - match->usual->steps.items;
	msec before = medians ? medians[place].own : then[place];
	msec after = now[change->after - match->run->steps.items];

	change->own_before = msec_known(before) && msec_known(after) ? before : 0;
	change->own_after = msec_known(before) && msec_known(after) ? after : 0;
}

static void
mark_innermost(struct match *match)
{
	const msec *own_then = pauses_uncovered(match->scratch, match->usual);
	const msec *own_now = pauses_uncovered(match->scratch, match->run);
	bool *covered = ARENA_ARRAY(match->scratch, bool, match->run->steps.count);

	for (size_t i = match->run->steps.count; i-- > 0;) {
		const struct step *step = &match->run->steps.items[i];
		struct change *change = match->of_run[i];

		if (change && (!covered[i] || step->continuous) && !step->group && !step->manual &&
		    msec_known(change->delta)) {
			change->own_before = change->before->duration;
			change->own_after = step->duration;
			if (covered[i])
				take_own_times(match, change, own_then, own_now);
			change->innermost = covered[i] = true;
			match->diff->compared++;
		}
		if (covered[i] && step->parent != NO_STEP)
			covered[step->parent] = true;
	}
}

void
match_steps(struct match *match)
{
	const struct run *run = match->run, *usual = match->usual;
	struct map index = run_index(match->scratch, usual);
	struct diff *diff = match->diff;

	match->named_otherwise = usual->steps.count > 0 && runs_differ_in_naming(run, usual);
	/* Sized at once, as much points into it. */
	diff->changes.capacity = run->steps.count + usual->steps.count;
	diff->changes.items = ARENA_ARRAY(match->arena, struct change, diff->changes.capacity);
	match->of_run = ARENA_ARRAY(match->scratch, struct change *, run->steps.count);
	match->of_usual = ARENA_ARRAY(match->scratch, struct change *, usual->steps.count);
	for (size_t i = 0; i < run->steps.count; i++) {
		const struct step *step = &run->steps.items[i];

		if (!step->background)
			match->of_run[i] =
				add_change(match, map_get(&index, str_of(step->key)), step);
	}
	for (size_t i = 0; i < usual->steps.count; i++) {
		const struct step *step = &usual->steps.items[i];

		if (!match->of_usual[i] && !step->background && step->outcome != STEP_SKIPPED)
			add_change(match, step, NULL);
	}
	mark_innermost(match);
}
