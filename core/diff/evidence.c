#include "core/diff/evidence.h"

#include <stdlib.h>

#include "core/stats/spread.h"

typedef VEC(struct change *) candidate_list;

static size_t
shared_prefix(struct str a, struct str b)
{
	size_t len = 0;

	while (len < a.len && len < b.len && a.data[len] == b.data[len])
		len++;
	return len;
}

static size_t
shared_suffix(struct str a, struct str b)
{
	size_t len = 0;

	while (len < a.len && len < b.len && a.data[a.len - 1 - len] == b.data[b.len - 1 - len])
		len++;
	return len;
}

static int
compare_forwards(const void *left, const void *right)
{
	return strcmp((*(struct change *const *)left)->key, (*(struct change *const *)right)->key);
}

static int
compare_backwards(const void *left, const void *right)
{
	struct str a = str_of((*(struct change *const *)left)->key);
	struct str b = str_of((*(struct change *const *)right)->key);
	size_t shared = shared_suffix(a, b);

	if (shared == a.len || shared == b.len)
		return COMPARE(a.len, b.len);
	return COMPARE(a.data[a.len - 1 - shared], b.data[b.len - 1 - shared]);
}

static bool
look_alike(const struct step *gone, const struct step *come)
{
	struct str a = str_of(gone->key), b = str_of(come->key);
	size_t shared = shared_prefix(a, b) + shared_suffix(a, b);

	return shared * 3 >= MIN(a.len, b.len) * 2 &&
	       llabs(gone->duration - come->duration) <=
	               MAX(gone->duration / 4, MAX(gone->resolution, come->resolution));
}

static void
pair_neighbours(candidate_list *candidates)
{
	for (size_t i = 1; i < candidates->count; i++) {
		struct change *a = candidates->items[i - 1], *b = candidates->items[i];

		if (a->renamed || b->renamed || a->kind == b->kind)
			continue;
		if (a->before ? look_alike(a->before, b->after) : look_alike(b->before, a->after)) {
			a->renamed = b;
			b->renamed = a;
		}
	}
}

/*
 * A step that went and one that came are likely the same if they took about as long and their keys
 * begin or end alike. Sorting brings such keys together, so only neighbours are compared.
 */
static void
find_renames(struct match *match)
{
	struct diff *diff = match->diff;
	candidate_list candidates = {0};

	/* After a failure, steps are missing for another reason. */
	if (match->run->outcome != RUN_OK || match->usual->outcome != RUN_OK)
		return;
	VEC_EACH(change, &diff->changes) {
		const struct step *step = change->after ? change->after : change->before;

		if ((change->kind == CHANGE_ADDED || !change->after) && step->duration > 0 &&
		    !step->group)
			*VEC_PUSH(match->scratch, &candidates) = change;
	}
	VEC_SORT(&candidates, compare_backwards);
	pair_neighbours(&candidates);
	VEC_SORT(&candidates, compare_forwards);
	pair_neighbours(&candidates);
	VEC_EACH(change, &candidates) {
		if ((*change)->renamed && (*change)->after)
			*VEC_PUSH(match->arena, &diff->renames) = *change;
	}
}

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

static void
measure_overlap(struct match *match)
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
		    change->own_after - change->own_before >= notable && !is_cause(diff, change))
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
	find_renames(match);
	VEC_EACH(cause, &diff->causes) {
		if (cause->kind == CAUSE_QUEUED && cause->delta > 0)
			measure_overlap(match);
	}
}
