/*
 * Median starts and median durations do not fit together: they leave gaps and overlaps that no run
 * had. So the path is found in one real run, and each of its parts is then given its median length.
 */
#include "core/diff/usual_path.h"

#include "core/profile/pauses.h"

const struct run *
usual_path_pattern(struct arena *arena, const struct baseline *baseline)
{
	struct run *run;

	if (!baseline->pattern.steps)
		return baseline->usual;
	run = arena_copy(arena, baseline->usual, 1, sizeof(*run));
	run->steps.items =
		arena_copy(arena, run->steps.items, run->steps.count, sizeof(struct step));
	run->steps.capacity = run->steps.count;
	run->duration = baseline->pattern.duration;
	for (size_t i = 0; i < run->steps.count; i++) {
		struct step *step = &run->steps.items[i];

		step->start = baseline->pattern.steps[i].start;
		step->duration = baseline->pattern.steps[i].duration;
		if (step->outcome == STEP_SKIPPED && msec_known(step->duration))
			step->outcome = STEP_OK;
	}
	return run;
}

/* How much longer than in the pattern's run each part usually is. */
struct stretches {
	msec *work;  /* for each step */
	msec *pause; /* ahead of each step */
	msec outside;
};

static msec
stretch(msec usual, msec real)
{
	return msec_known(usual) && msec_known(real) ? usual - real : 0;
}

/* Also gives each step its usual own time. */
static struct stretches
find_stretches(const struct match *match, struct profile *profile)
{
	const struct pattern *pattern = &match->diff->baseline->pattern;
	size_t count = match->usual->steps.count;
	const struct pauses *pauses = pauses_measure(match->scratch, profile->run);
	const struct step_pauses *real = pauses->steps;
	struct stretches stretches = {ARENA_ARRAY(match->scratch, msec, count),
	                              ARENA_ARRAY(match->scratch, msec, count),
	                              stretch(pattern->outside, pauses->outside)};

	for (size_t i = 0; i < count; i++) {
		const struct step *usual = &match->usual->steps.items[i];
		msec own =
			msec_known(pattern->steps[i].own) ? pattern->steps[i].own : usual->duration;

		stretches.work[i] =
			msec_known(real[i].own)
				? stretch(own, real[i].own)
				: stretch(usual->duration, profile->run->steps.items[i].duration);
		stretches.pause[i] = stretch(pattern->steps[i].pause, real[i].pause);
		if (!usual->group || profile->timings[i].leaf)
			profile->timings[i].own = own;
	}
	return stretches;
}

/* Changes `length` by as much of `*change` as it can take, and leaves the rest. */
static msec
apply(msec length, msec *change)
{
	msec taken = MAX(*change, -length);

	*change -= taken;
	return length + taken;
}

/* The pause of a step with no predecessor lies in its parent's leg, or before the path. */
static msec *
leading_pause(const struct profile *profile, const struct stretches *stretches, size_t leg)
{
	int32_t step = leg < profile->legs.count ? profile->legs.items[leg].step : NO_STEP;

	return step != NO_STEP && profile->timings[step].link == LINK_NONE ? &stretches->pause[step]
	                                                                   : NULL;
}

/* Returns the length of the whole. Steps that most runs lack are taken out. */
static msec
stretch_legs(const struct match *match, struct profile *profile, struct stretches *stretches)
{
	struct leg *legs = profile->legs.items;
	msec real_time = 0, time = 0;
	size_t kept = 0;

	for (size_t i = 0; i < profile->legs.count; i++) {
		struct leg leg = legs[i];
		msec gap = apply(leg.from - real_time, &stretches->pause[leg.step]);
		msec length = apply(leg.to - leg.from, &stretches->work[leg.step]);
		msec *next_pause = leading_pause(profile, stretches, i + 1);

		stretches->pause[leg.step] = 0;
		real_time = leg.to;
		if (i == 0)
			time = apply(gap, &stretches->outside);
		if (next_pause)
			length = apply(length, next_pause);
		if (match->usual->steps.items[leg.step].outcome == STEP_SKIPPED)
			continue;
		time += i > 0 ? gap : 0;
		legs[kept++] = (struct leg){leg.step, time, time + length};
		time += length;
	}
	profile->legs.count = kept;
	return time + apply(profile->run->duration - real_time, &stretches->outside);
}

struct usual_path
usual_path_find(const struct match *match, struct path_hints hints)
{
	struct profile *profile;
	struct stretches stretches;

	hints.path_only = true;
	profile = profile_with_hints(match->scratch, match->pattern, hints);
	if (match->pattern == match->usual)
		return (struct usual_path){profile, match->usual->duration};
	stretches = find_stretches(match, profile);
	return (struct usual_path){profile, stretch_legs(match, profile, &stretches)};
}
