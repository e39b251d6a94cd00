/* Finds the subjects whose level has changed. */
#include <math.h>
#include <stdlib.h>

#include "core/series/blame.h"

/* The part of a series' false alerts for its total, and for its idle time. Steps get the rest. */
#define RUN_SHARE 0.05
/* A step's part is scaled by these, as fitted to `make bench-detect` on seeds below 10000. */
#define SHARE_FACTOR 0.66
#define SHARE_POWER 0.61
#define SELDOM 8

enum {
	/* This bounds the work of one run. The largest steps go first. */
	MOST_TESTS = 200,
	LONGEST_BAD_LUCK = 8,
};

/* A level that is faster, or slower at no cost, simply becomes the usual one. Pins keep theirs. */
static void
settle(struct hearing *hearing, struct subject *subject, const struct sample *sample, int sign)
{
	const struct comparison *c = hearing->c;
	struct finding found;
	bool matters = false;

	if (sample->pinned || sample->count < SETTLED_READINGS + FEWEST_READINGS ||
	    !finding_confirm(c, sample, sign, SETTLED_READINGS, 1,
	                     sample->items[FEWEST_READINGS - 1].run, &found) ||
	    (sign > 0 && found.critical && !subject->ignored))
		return;
	for (size_t i = 0; i < sample->count; i++)
		matters |= sample->items[i].critical &&
		           llabs(found.after - found.before) * 100 >= c->expected;
	alerting_add_change(hearing, subject, found, matters ? found.after - found.before : 0,
	                    NULL);
}

/*
 * A weighted Bonferroni correction: half by the step's part of the run, and half by their number.
 * A step that seldom runs is seldom tested, and so gets more each time.
 */
static double
share_of(const struct comparison *c, const struct subject *step, size_t rivals)
{
	double part = 1 / (double)MAX(rivals, 1) +
	              fmin((double)step->usual / (double)(c->expected + SECOND), 1);
	size_t runs = MIN(c->series->recent->column_count + 1, TRACK_READINGS);
	size_t readings = step->recent ? MIN(step->recent->count + (size_t)1, runs) : runs;

	return SHARE_FACTOR * pow(part / 2, SHARE_POWER) *
	       fmin((double)runs / (double)readings, SELDOM);
}

static void
confirm_steps(struct hearing *hearing)
{
	const struct comparison *c = hearing->c;
	struct thresholds thresholds = c->series->policy->thresholds;
	VEC(struct suspect) moving = {0};
	size_t rivals = 0;

	VEC_EACH(step, &c->steps) {
		msec time = step->seen->reading.time;

		rivals += step->seen->reading.critical && step->usual >= thresholds.time;
		if (step->trend && MAX(time, step->usual) >= thresholds.time)
			*VEC_PUSH(c->arena, &moving) =
				(struct suspect){step, .growth = llabs(time - step->usual)};
	}
	VEC_SORT(&moving, compare_suspects);
	for (struct suspect *suspect = moving.items;
	     suspect && suspect < moving.items + MIN(moving.count, MOST_TESTS); suspect++) {
		struct subject *step = suspect->subject;
		struct sample sample;

		if (!step->trend)
			continue;
		comparison_learned(c, step, &sample);
		if (step->trend > 0 && step->seen->reading.critical && !step->ignored &&
		    finding_confirm(c, &sample, 1, FEWEST_READINGS, share_of(c, step, rivals),
		                    step->since, &suspect->finding) &&
		    suspect->finding.critical &&
		    !blame_is_dismissed(c, step, suspect->finding.after)) {
			suspect->growth = suspect->finding.after - suspect->finding.before;
			blame_suspect(hearing, *suspect);
		} else {
			settle(hearing, step, &sample,
			       step->seen->reading.time < step->usual ? -1 : step->trend);
		}
	}
}

static void
confirm_idle(struct hearing *hearing)
{
	struct comparison *c = hearing->c;
	struct finding found, total;
	struct sample sample;
	msec growth;

	if (!c->idle.trend || !msec_known(c->now->column.idle))
		return;
	comparison_learned(c, &c->idle, &sample);
	if (!finding_confirm(c, &sample, 1, FEWEST_READINGS, RUN_SHARE, c->idle.since, &found)) {
		settle(hearing, &c->idle, &sample, -1);
		return;
	}
	growth = found.after - found.before;
	blame_take_totals(hearing, &sample);
	total = finding_at(c, &sample, found.first_run);
	if (c->total.holder || blame_is_dismissed(c, &c->idle, found.after) ||
	    !thresholds_reached(growth, c->expected, c->series->policy->thresholds) ||
	    (total.earlier > 0 && total.length > 0 && (total.after - total.before) * 2 < growth))
		return;
	total = found;
	total.before = c->expected;
	total.after = c->expected + growth;
	alerting_add_change(hearing, &c->idle, found, growth,
	                    alerting_open(hearing, NULL, total, growth,
	                                  blame_describe_rise(c, "the run waited", found)));
}

static void
confirm_total(struct hearing *hearing)
{
	struct comparison *c = hearing->c;
	struct thresholds thresholds = c->series->policy->thresholds;
	const struct suspect *culprit;
	struct inquiry inquiry;
	struct finding found;
	struct sample sample;
	msec growth;

	blame_take_totals(hearing, &sample);
	if (!finding_confirm(c, &sample, 1, FEWEST_READINGS, RUN_SHARE, c->total.since, &found)) {
		if (comparison_own_peer(c)->at_level)
			settle(hearing, &c->total, &sample, -1);
		return;
	}
	inquiry = blame_inquire(c, found.first_run);
	culprit = inquiry.culprit;
	growth = found.after - found.before - inquiry.excused;
	if (!thresholds_reached(growth, found.before, thresholds) ||
	    blame_is_dismissed(c, &c->total, found.after))
		return;
	/* A few runs that were each slow for a reason of their own are bad luck, and no change. */
	inquiry.takes_turns = inquiry.growth * 2 < growth &&
	                      blame_spikes(c, &inquiry, found.first_run) * 2 >= growth;
	if (inquiry.takes_turns && found.length < LONGEST_BAD_LUCK)
		return;
	if (!culprit || blame_is_broad(c, &inquiry) || inquiry.culprit_growth * 2 < growth)
		blame_run(hearing, &inquiry, found);
	else if (culprit->subject->trend > 0 &&
	         thresholds_reached(culprit->growth, culprit->finding.before, thresholds))
		blame_suspect(hearing, *culprit);
}

/* The total comes last, and only if nothing else has changed: it is what is left unexplained. */
void
confirm_changes(struct hearing *hearing)
{
	const struct transition *t = hearing->t;
	bool arriving;

	confirm_steps(hearing);
	arriving = arrivals_confirm(hearing);
	if (hearing->opened == 0)
		confirm_idle(hearing);
	if (!arriving && !hearing->c->total.holder && t->next.changes.count == t->first_new_change)
		confirm_total(hearing);
}
