/*
 * Time that no step's work explains may be waiting, or only the way that medians add up. It is
 * waiting as far as a path's steps paused for longer, or follow steps that they used to overlap.
 */
#include "core/diff/queueing.h"

#include <math.h>
#include <stdlib.h>

#include "core/profile/pauses.h"

/* One of the two runs. */
struct party {
	const struct profile *profile;
	const struct step *matched; /* the steps that changes point to */
	struct change **changes;
	const msec *pauses;
};

/* Without `medians`, they are measured in the profile's run. */
static msec *
find_pauses(struct arena *arena, const struct profile *profile, const struct placing *medians)
{
	const struct pauses *own = medians ? NULL : pauses_measure(arena, profile->run);
	const struct leg *legs = profile->legs.items;
	msec *pauses = ARENA_ARRAY(arena, msec, profile->run->steps.count);

	for (size_t i = 0; i < profile->run->steps.count; i++)
		pauses[i] = msec_max(medians ? medians[i].pause : own->steps[i].pause, 0);
	for (size_t i = 1; i < profile->legs.count; i++)
		pauses[legs[i].step] = MAX(pauses[legs[i].step], legs[i].from - legs[i - 1].to);
	return pauses;
}

static int32_t
counterpart(const struct party *party, int32_t step, const struct party *other)
{
	const struct change *change = party->changes[step];
	const struct step *twin =
		change->after == &party->matched[step] ? change->before : change->after;

	return twin ? (int32_t)(twin - other->matched) : NO_STEP;
}

static struct holdup
measure_holdup(struct arena *arena, const struct party *party, const struct party *other)
{
	const struct run *run = other->profile->run;
	bool *seen = ARENA_ARRAY(arena, bool, party->profile->run->steps.count);
	msec ended = MSEC_UNKNOWN; /* in the other run, the step that came before */
	struct holdup holdup = {0};

	VEC_EACH(leg, &party->profile->legs) {
		int32_t twin = counterpart(party, leg->step, other);
		const struct step *step = twin == NO_STEP ? NULL : &run->steps.items[twin];
		bool leaves = seen[leg->step] || party->profile->timings[leg->step].leaf;

		if (!seen[leg->step]) {
			msec overlap = step ? msec_sub(ended, step->start) : MSEC_UNKNOWN;

			holdup.pauses +=
				party->pauses[leg->step] - (step ? other->pauses[twin] : 0);
			if (step && overlap > MAX(run->resolution, step->resolution))
				holdup.order += overlap;
		}
		seen[leg->step] = true;
		if (step && msec_known(step_end(step)))
			ended = leaves ? step_end(step) : step->start;
	}
	return holdup;
}

struct queueing
queueing_measure(const struct match *match, const struct profile *usual)
{
	struct arena *arena = match->scratch;
	const struct placing *medians = match->diff->baseline->pattern.steps;
	struct queueing queueing = {.pauses_now = find_pauses(arena, match->diff->profile, NULL),
	                            .pauses_usual = find_pauses(arena, usual, medians)};
	struct party now = {match->diff->profile, match->run->steps.items, match->of_run,
	                    queueing.pauses_now};
	struct party then = {usual, match->usual->steps.items, match->of_usual,
	                     queueing.pauses_usual};

	queueing.more = measure_holdup(arena, &now, &then);
	queueing.less = measure_holdup(arena, &then, &now);
	return queueing;
}

void
queueing_settle(struct queueing *queueing, msec change)
{
	queueing->settled += change;
	queueing->more.pauses -= change;
	queueing->less.pauses += change;
}

/* As much of `time` as the holdups bear out. */
static msec
borne_out(const struct match *match, const struct queueing *queueing, msec time)
{
	const struct holdup *holdup = time > 0 ? &queueing->more : &queueing->less;
	msec size = MIN(llabs(time), holdup->pauses + holdup->order);

	/* The order is that of one run, and steps that share workers take theirs by chance.
	 * Nor can a run that stopped early show that its order saved time. */
	if (size <= 2 * msec_max(match->diff->baseline->wall.deviation, 0) ||
	    (time < 0 && match->run->outcome != RUN_OK))
		size = MIN(size, holdup->pauses);
	return (time > 0 ? 1 : -1) * MAX(size, 0);
}

msec
queueing_share(const struct match *match, const struct queueing *queueing, msec rest)
{
	msec rounding =
		rounding_of(match) * (msec)MAX(2, sqrt((double)match->diff->profile->legs.count));

	/* Between two real runs it can be nothing else, unless one of them stopped early. */
	if (match->pattern != match->usual || (rest < 0 && match->run->outcome != RUN_OK))
		rest = queueing->settled + borne_out(match, queueing, rest - queueing->settled);
	return llabs(rest) > rounding ? rest : 0;
}
