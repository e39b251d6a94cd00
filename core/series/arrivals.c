/* New steps that stay. */
#include <math.h>

#include "core/base/text.h"
#include "core/series/blame.h"

enum {
	/* In a series whose work varies, a new step must be in so many runs in a row. */
	UNSTEADY_ARRIVAL_RUNS = 8,
	NAMED_STEPS = 3,
};

static const char *
describe_arrivals(const struct comparison *c, const struct suspect *steps, size_t count, msec cost)
{
	const char *names = steps[0].subject->key;

	if (count == 1)
		return arena_printf(c->arena, "the step is new, and was in %zu runs in a row",
		                    steps[0].finding.length);
	for (size_t i = 1; i < MIN(count, NAMED_STEPS); i++)
		names = arena_printf(c->arena, "%s, %s", names, steps[i].subject->key);
	if (count > NAMED_STEPS)
		names = arena_printf(c->arena, "%s and %zu more", names, count - NAMED_STEPS);
	return text_clean(
		c->arena,
		str_of(arena_printf(c->arena, "%zu new steps added %s to %zu runs in a row: %s",
	                            count, msec_format(cost).text, steps[0].finding.length, names)),
		TEXT_MAX_BYTES);
}

/* What runs gained at `first_run`, less the steps that went and the idle time that got a name. */
static msec
net_gain(const struct hearing *hearing, int64_t first_run, msec cost)
{
	const struct comparison *c = hearing->c;
	msec departed = MSEC_UNKNOWN;
	struct finding finding;
	struct sample sample;

	blame_take_totals(hearing, &sample);
	finding = finding_at(c, &sample, first_run);
	if (c->steady && finding.earlier > 0 && finding.length > 0)
		return MIN(cost, finding.after - finding.before);
	VEC_EACH(peer, &c->peers)
		departed =
			peer->column.run < first_run ? msec_min(departed, peer->absent) : departed;
	comparison_learned(c, &c->idle, &sample);
	finding = finding_at(c, &sample, first_run);
	return cost - msec_max(departed, 0) - msec_max(msec_sub(finding.before, finding.after), 0);
}

static bool
is_arriving(const struct subject *step)
{
	return step->arrived && !step->holder && !step->ignored && step->seen->reading.critical;
}

/* Opens an alert if the steps that came in the last `fewest` to `most` runs have cost enough. */
static bool
blame_arrivals(struct hearing *hearing, size_t fewest, size_t most)
{
	const struct comparison *c = hearing->c;
	VEC(struct suspect) steps = {0};
	struct finding *largest;
	struct alert *alert;
	msec gross, cost;

	VEC_EACH(step, &c->steps) {
		struct sample sample;

		if (!is_arriving(step) || step->arrived < fewest || step->arrived > most)
			continue;
		comparison_learned(c, step, &sample);
		*VEC_PUSH(c->arena, &steps) = (struct suspect){
			step, finding_at(c, &sample, 0), sample_median(&sample, 0, sample.count)};
	}
	VEC_SORT(&steps, compare_suspects);
	gross = steps.count ? blame_cost(c, steps.items, steps.count) : 0;
	if (gross <= 0)
		return false;
	largest = &steps.items[0].finding;
	cost = net_gain(hearing, largest->first_run, gross);
	if (cost <= 0 || !thresholds_reached(cost, comparison_own_peer(c)->total - gross,
	                                     c->series->policy->thresholds))
		return false;
	largest->good_run = c->peers.items[c->peers.count - largest->length - 1].column.run;
	alert = alerting_open(hearing, steps.items[0].subject->key, *largest, cost,
	                      describe_arrivals(c, steps.items, steps.count, cost));
	VEC_EACH(step, &steps)
		step->growth = MAX(llround((double)step->growth * (double)cost / (double)gross), 1);
	blame_add_members(hearing, steps.items, steps.count, alert);
	return true;
}

bool
arrivals_confirm(struct hearing *hearing)
{
	const struct comparison *c = hearing->c;
	size_t fewest = c->steady ? FEWEST_READINGS : UNSTEADY_ARRIVAL_RUNS;
	bool came[ARRIVAL_RUNS + 1] = {0};
	msec arriving = 0;

	VEC_EACH(step, &c->steps) {
		if (!is_arriving(step))
			continue;
		arriving += step->seen->reading.time;
		came[step->arrived] = c->peers.count - step->arrived >= FEWEST_READINGS;
	}
	for (size_t runs = fewest; runs <= ARRIVAL_RUNS && hearing->opened < MOST_NEW_ALERTS;
	     runs++) {
		if (came[runs] && blame_arrivals(hearing, fewest, runs))
			break;
	}
	return c->steady &&
	       (double)arriving * 200 > (double)c->expected * c->series->policy->thresholds.percent;
}
