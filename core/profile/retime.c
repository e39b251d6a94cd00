#include "core/profile/retime.h"

#include <math.h>

/* A step that the clock places, under its nearest such ancestor. */
struct placed {
	int32_t step;
	int32_t scope;
	msec start;
	msec end;
};

/* The arrays have an entry for each step, and one for the run at NO_STEP. */
struct retiming {
	const struct profile *profile;
	const struct step *old;
	struct step *new;
	double pause_scale;
	msec *growth;  /* with that of the steps inside it that are not placed */
	size_t *first; /* of those in `placed` that it is the scope of */
	bool *done;
	VEC(struct placed) placed;
};

static bool
is_placed(const struct step *step)
{
	return step_is_work(step) && msec_known(step_end(step));
}

static int
compare_placed(const void *left, const void *right)
{
	const struct placed *a = left, *b = right;

	if (a->scope != b->scope)
		return COMPARE(a->scope, b->scope);
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->step, b->step);
}

/* Steps with no start may overlap, so they grow their parent only as far as they fit in it. */
static void
carry_unplaced(struct arena *scratch, struct retiming *r, const msec *growth)
{
	const struct run *run = r->profile->run;
	msec *inside = ARENA_ARRAY(scratch, msec, run->steps.count + 1) + 1;

	for (int32_t i = (int32_t)run->steps.count - 1; i >= NO_STEP; i--) {
		msec length = i == NO_STEP ? run->duration : r->old[i].duration;

		if (msec_known(length) && inside[i] > length)
			r->growth[i] =
				llround((double)r->growth[i] * (double)length / (double)inside[i]);
		if (i == NO_STEP)
			break;
		r->growth[i] += growth[i];
		if (is_placed(&r->old[i]) || (r->old[i].group && msec_known(r->old[i].start)))
			continue;
		r->new[i].duration = msec_known(length) ? MAX(length + r->growth[i], 0) : length;
		r->growth[r->old[i].parent] += r->growth[i];
		inside[r->old[i].parent] += msec_known(length) ? length : inside[i];
	}
}

static void
sort_placed(struct arena *scratch, struct retiming *r)
{
	size_t count = r->profile->run->steps.count;
	int32_t *scopes = ARENA_ARRAY(scratch, int32_t, count);

	for (size_t i = 0; i < count; i++) {
		const struct step *step = &r->old[i];

		scopes[i] = step->parent == NO_STEP || is_placed(&r->old[step->parent])
		                    ? step->parent
		                    : scopes[step->parent];
		if (is_placed(step))
			*VEC_PUSH(scratch, &r->placed) =
				(struct placed){(int32_t)i, scopes[i], step->start, step_end(step)};
	}
	VEC_SORT(&r->placed, compare_placed);
	for (size_t i = r->placed.count; i-- > 0;)
		r->first[r->placed.items[i].scope] = i;
}

static msec
scale_pause(const struct retiming *r, msec pause)
{
	return pause > 0 ? llround((double)pause * r->pause_scale) : pause;
}

/* The time from `since` to a step's start. What its scope spends working is no pause. */
static msec
scale_lead(const struct retiming *r, const struct placed *old, msec since, bool is_first)
{
	msec lead = old->start - since, pause = lead;

	if (old->scope != NO_STEP && r->old[old->scope].continuous)
		pause = MIN(msec_max(r->old[old->step].wait, 0), lead);
	else if (old->scope != NO_STEP && is_first)
		pause = 0;
	return lead - pause + scale_pause(r, pause);
}

/* Places the steps inside `scope`, whose start moves from `from` to `to`. Returns its end. */
static msec
retime_scope(struct retiming *r, int32_t scope, msec from, msec to, msec end)
{
	msec last = from, new_last = to;

	for (size_t i = r->first[scope]; i < r->placed.count && r->placed.items[i].scope == scope;
	     i++) {
		const struct placed *old = &r->placed.items[i];
		int32_t before = r->profile->timings[old->step].predecessor;
		struct step *step = &r->new[old->step];

		if (before != NO_STEP && r->done[before])
			step->start = step_end(&r->new[before]) +
			              scale_lead(r, old, step_end(&r->old[before]), false);
		else
			step->start = to + scale_lead(r, old, from, true);
		step->start = MIN(MAX(step->start, 0), MSEC_LONGEST);
		step->duration =
			retime_scope(r, old->step, old->start, step->start, old->end) - step->start;
		r->done[old->step] = true;
		last = MAX(last, old->end);
		new_last = MAX(new_last, step_end(step));
	}
	end = new_last +
	      (scope == NO_STEP && last > from ? scale_pause(r, end - last) : end - last);
	return MIN(MAX(end + r->growth[scope], to), to + MSEC_LONGEST);
}

/* A group is only the extent of the steps in it. */
static void
fit_groups(struct arena *scratch, struct run *run)
{
	struct step *steps = run->steps.items;
	bool *fitted = ARENA_ARRAY(scratch, bool, run->steps.count);

	for (size_t i = run->steps.count; i-- > 0;) {
		struct step *group = steps[i].parent == NO_STEP ? NULL : &steps[steps[i].parent];
		msec end = step_end(&steps[i]);

		if (!group || !group->group || !msec_known(end) ||
		    !(is_placed(&steps[i]) || fitted[i]))
			continue;
		end = fitted[steps[i].parent] ? MAX(end, step_end(group)) : end;
		group->start = fitted[steps[i].parent] ? MIN(group->start, steps[i].start)
		                                       : steps[i].start;
		group->duration = MIN(end - group->start, MSEC_LONGEST);
		fitted[steps[i].parent] = true;
	}
}

struct run *
retime(struct arena *arena, const struct profile *profile, const msec *growth, double pause_scale)
{
	struct run *run = arena_copy(arena, profile->run, 1, sizeof(*run));
	struct arena *scratch = arena_open();
	size_t count = run->steps.count;
	struct retiming r = {profile,
	                     run->steps.items,
	                     arena_copy(arena, run->steps.items, count, sizeof(struct step)),
	                     pause_scale,
	                     ARENA_ARRAY(scratch, msec, count + 1) + 1,
	                     ARENA_ARRAY(scratch, size_t, count + 1) + 1,
	                     ARENA_ARRAY(scratch, bool, count)};
	msec end;

	run->steps.items = r.new;
	run->steps.capacity = count;
	carry_unplaced(scratch, &r, growth);
	sort_placed(scratch, &r);
	end = retime_scope(&r, NO_STEP, 0, 0, msec_max(run->duration, 0));
	run->duration = msec_known(run->duration) ? end : MSEC_UNKNOWN;
	fit_groups(scratch, run);
	arena_close(scratch);
	return run;
}
