/* Evidence for a run that queued: how many steps worked at once, and which was held back most. */
#include "core/analysis/evidence.h"

#include "core/analysis/spread.h"

typedef VEC(msec) time_list;

static size_t
most_at_once(struct arena *arena, const struct run *run)
{
	bool *is_parent = ARENA_ARRAY(arena, bool, run->steps.count);
	time_list starts = {0}, ends = {0};
	size_t most = 0, ended = 0;

	for (size_t i = run->steps.count; i-- > 0;) {
		const struct step *step = &run->steps.items[i];
		/* Rounding can make a step seem to overlap the one that took its place. */
		msec blur = msec_max(step->resolution, 1);

		if (step->parent != NO_STEP)
			is_parent[step->parent] = true;
		if (is_parent[i] || step->background || step->outcome == STEP_SKIPPED ||
		    !msec_known(step_end(step)) || step->duration <= blur)
			continue;
		*VEC_PUSH(arena, &starts) = step->start;
		*VEC_PUSH(arena, &ends) = step_end(step) - blur;
	}
	VEC_SORT(&starts, compare_times);
	VEC_SORT(&ends, compare_times);
	for (size_t i = 0; i < starts.count; i++) {
		while (ended < i && ends.items[ended] <= starts.items[i])
			ended++;
		most = MAX(most, i + 1 - ended);
	}
	return most;
}

void
evidence_measure_overlap(struct match *match)
{
	struct overlap *overlap = &match->diff->overlap;

	overlap->before = most_at_once(match->scratch, match->pattern);
	overlap->after = most_at_once(match->scratch, match->run);
	VEC_EACH(change, &match->diff->changes) {
		msec delay = change->innermost && change->before->outcome != STEP_SKIPPED
		                     ? msec_sub(change->after->start, change->before->start)
		                     : MSEC_UNKNOWN;

		if (delay > overlap->delay) {
			overlap->delay = delay;
			overlap->latest = change;
		}
	}
}
