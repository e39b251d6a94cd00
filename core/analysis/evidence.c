#include "core/analysis/evidence.h"

enum {
	MOST_NOTES_FOR_A_CAUSE = 5,
	/* In a short run, an off-path step is listed if it grew by this fraction of the run. */
	NOTABLE_DIVISOR = 10,
};

static int
compare_longest(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left;
	const struct change *b = *(const struct change *const *)right;

	return a->after->duration != b->after->duration
	               ? COMPARE(b->after->duration, a->after->duration)
	               : COMPARE(a, b);
}

static bool
is_cause(const struct diff *diff, const struct change *change)
{
	VEC_EACH(cause, &diff->causes) {
		if (cause->change == change && cause->scope == SCOPE_STEP)
			return true;
	}
	return false;
}

static void
list_steps_outside_causes(struct match *match)
{
	struct diff *diff = match->diff;
	msec notable = MIN(match->thresholds.time, diff->before / NOTABLE_DIVISOR);

	VEC_EACH(change, &diff->changes) {
		const struct timing *timing;

		if (!change->after)
			continue;
		timing = profile_timing(diff->profile, change->after);
		if (change->kind == CHANGE_SLOWER && change->innermost &&
		    (!timing->critical || change->absorbed) && msec_known(timing->slack) &&
		    change->delta >= notable && !is_cause(diff, change))
			*VEC_PUSH(match->arena, &diff->off_path) = change;
		if (diff->basis == BASIS_STEPS && timing->leaf && change->after->duration > 0 &&
		    change->after->outcome == STEP_OK && !msec_known(change->delta))
			*VEC_PUSH(match->arena, &diff->uncounted) = change;
	}
	VEC_SORT(&diff->off_path, compare_growth);
	VEC_SORT(&diff->uncounted, compare_longest);
}

static struct str
note_name(struct arena *arena, const struct run *run, const struct note *note)
{
	return str_of(arena_printf(arena, "%s\n%s",
	                           note->step == NO_STEP ? "" : run->steps.items[note->step].key,
	                           note->text));
}

/* A note of no step belongs to whatever was under way at its time. */
static bool
is_about(const struct run *run, const struct note *note, const struct step *step)
{
	if (note->step == NO_STEP)
		return msec_known(note->at) && msec_known(step->start) &&
		       note->at >= step->start - msec_max(step->wait, 0) &&
		       note->at <= step_end(step);
	for (int32_t at = note->step; at != NO_STEP; at = run->steps.items[at].parent) {
		if (&run->steps.items[at] == step)
			return true;
	}
	return false;
}

static void
attach_new_notes(struct match *match)
{
	struct map known = {0};

	VEC_EACH(note, &match->usual->notes)
		*map_slot_borrowed(match->scratch, &known,
		                   note_name(match->scratch, match->usual, note)) = note;
	VEC_EACH(note, &match->run->notes) {
		const struct note *old =
			map_get(&known, note_name(match->scratch, match->run, note));

		if (old && note->count <= 2 * (uint64_t)old->count)
			continue;
		VEC_EACH(cause, &match->diff->causes) {
			if (cause->delta > 0 && cause->change && cause->change->after &&
			    cause->notes.count < MOST_NOTES_FOR_A_CAUSE &&
			    is_about(match->run, note, cause->change->after))
				*VEC_PUSH(match->arena, &cause->notes) = note;
		}
	}
}

void
evidence_gather(struct match *match)
{
	struct diff *diff = match->diff;
	const char *before = label_get(&match->usual->labels, "commit");
	const char *after = label_get(&match->run->labels, "commit");

	VEC_EACH(step, &diff->profile->root_causes)
		*VEC_PUSH(match->arena, &diff->root_causes) = match->of_run[*step];
	if (before && after && strcmp(before, after) != 0) {
		diff->commit_before = before;
		diff->commit_after = after;
	}
	if (!msec_known(diff->delta))
		return;
	list_steps_outside_causes(match);
	attach_new_notes(match);
	evidence_find_renames(match);
	VEC_EACH(cause, &diff->causes) {
		if (cause->kind == CAUSE_QUEUED && cause->delta > 0)
			evidence_measure_overlap(match);
	}
}
