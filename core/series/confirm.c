/* Finds the subjects whose level has changed, and gives each cause of a slow-down one alert. */
#include <math.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "core/diff/family.h"
#include "core/series/stages.h"

/* The part of a series' false alerts for its total, and for its idle time. Steps get the rest. */
#define RUN_SHARE 0.05
/* A step's part is scaled by these, as fitted to `make bench-detect` on seeds below 10000. */
#define SHARE_FACTOR 0.66
#define SHARE_POWER 0.61
#define SELDOM 8

enum {
	/* These bound the work of a run and the rows of an alert. The largest steps go first. */
	MOST_TESTS = 200,
	MOST_MEMBERS = 1000,
	/* In a series whose work varies, a new step must be in so many runs in a row. */
	UNSTEADY_ARRIVAL_RUNS = 8,
	NAMED_STEPS = 3,
};

/* What happened to one step at some run. */
struct suspect {
	struct subject *subject;
	struct finding finding;
	msec growth;
};

/* What happened to all the steps that have no alert. */
struct inquiry {
	VEC(struct suspect) suspects;  /* largest growth first */
	msec growth;                   /* of those that are critical */
	msec excused;                  /* that of the other steps */
	const struct suspect *culprit; /* the largest in the family that grew most; or NULL */
	msec culprit_growth;
	size_t families;
	size_t grown;   /* families that grew by half of the threshold */
	double typical; /* the median growth of a family, as a share */
};

static int
compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return a->growth != b->growth ? COMPARE(b->growth, a->growth)
	                              : COMPARE(a->subject, b->subject);
}

static bool
is_dismissed(const struct comparison *c, const struct subject *subject, msec time)
{
	return msec_known(subject->dismissed) &&
	       !thresholds_reached(time - subject->dismissed, subject->dismissed,
	                           c->series->policy->thresholds);
}

static void
weigh_families(const struct comparison *c, struct inquiry *inquiry)
{
	struct family_sum {
		const struct suspect *largest;
		msec before, growth;
	} *sums = ARENA_ARRAY(c->arena, struct family_sum, inquiry->suspects.count);
	msec *shares = ARENA_ARRAY(c->arena, msec, inquiry->suspects.count);
	struct map by_family = {0};
	size_t count = 0;

	VEC_EACH(suspect, &inquiry->suspects) {
		void **slot;
		struct family_sum *sum;

		if (!suspect->finding.critical)
			continue;
		slot = map_slot_borrowed(c->arena, &by_family,
		                         str_of(family_of(c->arena, suspect->subject->key)));
		sum = *slot = *slot ? *slot : &sums[count++];
		*sum = (struct family_sum){sum->largest ? sum->largest : suspect,
		                           sum->before + suspect->finding.before,
		                           sum->growth + suspect->growth};
		inquiry->growth += suspect->growth;
	}
	for (const struct family_sum *sum = sums; sum < sums + count; sum++) {
		if (sum->growth > inquiry->culprit_growth) {
			inquiry->culprit = sum->largest;
			inquiry->culprit_growth = sum->growth;
		}
		if (sum->before <
		    2 * MAX(sum->largest->subject->seen->step->resolution, SECOND / 2))
			continue;
		shares[inquiry->families++] = sum->growth * 1000 / sum->before;
		inquiry->grown += (double)sum->growth * 200 >
		                  (double)sum->before * c->series->policy->thresholds.percent;
	}
	inquiry->typical = (double)msec_max(median_of(shares, inquiry->families), 0) / 1000;
}

static struct inquiry
inquire(const struct comparison *c, int64_t first_run)
{
	struct inquiry inquiry = {0};

	VEC_EACH(subject, &c->steps) {
		struct suspect suspect = {subject};
		struct sample sample;

		(subject->holder ? comparison_readings : comparison_learned)(c, subject, &sample);
		suspect.finding = finding_at(c, &sample, first_run);
		suspect.growth = msec_sub(suspect.finding.after, suspect.finding.before);
		if (!msec_known(suspect.growth) || subject->ignored)
			continue;
		if (subject->holder || is_dismissed(c, subject, suspect.finding.after))
			inquiry.excused += suspect.finding.critical ? MAX(suspect.growth, 0) : 0;
		else
			*VEC_PUSH(c->arena, &inquiry.suspects) = suspect;
	}
	VEC_SORT(&inquiry.suspects, compare_suspects);
	weigh_families(c, &inquiry);
	return inquiry;
}

static bool
nearly_all_grew(const struct inquiry *inquiry)
{
	return inquiry->grown >= 3 && inquiry->grown * 4 >= inquiry->families * 3;
}

/* Whether many steps have slowed together, and none stands out. */
static bool
is_broad(const struct comparison *c, const struct inquiry *inquiry)
{
	const struct suspect *culprit = inquiry->culprit;

	return culprit && inquiry->grown >= 3 &&
	       thresholds_reached(inquiry->growth, c->expected, c->series->policy->thresholds) &&
	       (inquiry->culprit_growth * 3 < inquiry->growth ||
	        (nearly_all_grew(inquiry) &&
	         (double)culprit->growth < 2 * inquiry->typical * (double)culprit->finding.before));
}

/* What these steps' growth adds to this run, once their slack is used up. */
static msec
cost_of(const struct comparison *c, const struct suspect *suspects, size_t count)
{
	msec *slow = ARENA_ARRAY(c->arena, msec, c->steps.count),
	     *usual = ARENA_ARRAY(c->arena, msec, c->steps.count);

	for (const struct suspect *suspect = suspects; suspect < suspects + count; suspect++) {
		size_t i = (size_t)(suspect->subject - c->steps.items);

		slow[i] = suspect->finding.after - suspect->subject->seen->reading.time;
		usual[i] = slow[i] - suspect->growth;
	}
	return comparison_retime(c, slow, 1)->duration - comparison_retime(c, usual, 1)->duration;
}

static void
add_suspects(struct hearing *hearing, const struct suspect *suspects, size_t count,
             const struct alert *alert)
{
	for (const struct suspect *suspect = suspects;
	     suspect < suspects + MIN(count, MOST_MEMBERS); suspect++)
		alerting_add_change(hearing, suspect->subject, suspect->finding,
		                    suspect->finding.critical ? suspect->growth : 0, alert);
}

static const char *
describe_rise(const struct comparison *c, const char *what, struct finding finding)
{
	return arena_printf(c->arena,
	                    "%s %s longer over the last %zu runs, which the noise of the %zu "
	                    "before does not explain",
	                    what, msec_format(finding.after - finding.before).text, finding.length,
	                    finding.earlier);
}

/* Its siblings that slowed with it share the alert. */
static void
blame_step(struct hearing *hearing, const struct inquiry *inquiry, struct suspect culprit)
{
	const struct comparison *c = hearing->c;
	struct thresholds thresholds = c->series->policy->thresholds;
	VEC(struct suspect) members = {0};
	msec cost;

	*VEC_PUSH(c->arena, &members) = culprit;
	VEC_EACH(suspect, &inquiry->suspects) {
		if (suspect->subject != culprit.subject && suspect->subject->trend > 0 &&
		    suspect->growth * 4 >= culprit.growth &&
		    thresholds_reached(suspect->growth, suspect->finding.before, thresholds) &&
		    same_family(suspect->subject->key, culprit.subject->key))
			*VEC_PUSH(c->arena, &members) = *suspect;
	}
	cost = cost_of(c, members.items, members.count);
	if (cost >= MAX(thresholds.time, 1))
		add_suspects(hearing, members.items, members.count,
		             alerting_open(hearing, culprit.subject->key, culprit.finding, cost,
		                           describe_rise(c, "the step took", culprit.finding)));
}

static const char *
explain_run(const struct comparison *c, const struct inquiry *inquiry, msec growth)
{
	if (inquiry->growth * 2 < growth)
		return "the steps take as long as ever, but wait longer or overlap less";
	if (nearly_all_grew(inquiry))
		return arena_printf(c->arena, "nearly all steps take longer, typically by %.0f%%",
		                    inquiry->typical * 100);
	return arena_printf(c->arena, "%zu of %zu steps take longer, most of all %s",
	                    inquiry->grown, inquiry->families, inquiry->culprit->subject->key);
}

/* `total` has no `before` if no runs of the same work show the change. */
static void
blame_run(struct hearing *hearing, const struct inquiry *inquiry, struct finding total)
{
	struct comparison *c = hearing->c;
	bool measured = msec_known(total.before);
	VEC(struct suspect) members = {0};
	const struct alert *alert;

	VEC_EACH(suspect, &inquiry->suspects) {
		if (suspect->growth * MOST_MEMBERS > inquiry->growth &&
		    (double)suspect->growth * 200 >
		            (double)suspect->finding.before * c->series->policy->thresholds.percent)
			*VEC_PUSH(c->arena, &members) = *suspect;
	}
	if (!measured) {
		total.before = c->expected;
		total.after = c->expected + cost_of(c, members.items, members.count);
	}
	alert = alerting_open(hearing, NULL, total, total.after - total.before,
	                      arena_printf(c->arena, "%s: %s",
	                                   describe_rise(c, "the run took", total),
	                                   explain_run(c, inquiry, total.after - total.before)));
	if (measured)
		alerting_add_change(hearing, &c->total, total, total.after - total.before, alert);
	if (inquiry->growth * 2 >= total.after - total.before || !measured)
		add_suspects(hearing, members.items, members.count, alert);
}

/* The totals since the latest change under a live alert, which would otherwise be found again. */
static void
take_totals(const struct hearing *hearing, struct sample *sample)
{
	const struct comparison *c = hearing->c;
	int64_t from = 0;

	VEC_EACH(point, &hearing->t->next.changes) {
		const struct subject *subject = point->key && point->key[0]
		                                        ? map_get(&c->by_key, str_of(point->key))
		                                        : &c->idle;

		if (point->key && point->cost != 0 && subject && subject->holder)
			from = MAX(from, point->first_run);
	}
	(from ? comparison_readings : comparison_learned)(c, &c->total, sample);
	sample_drop_before(sample, from);
}

/* A live alert of the step's family or of the run, under which the step was slow already. */
static const struct alert *
find_alert_to_join(const struct hearing *hearing, const struct suspect *suspect)
{
	VEC_EACH(alert, &hearing->t->next.alerts) {
		if (alert_is_live(alert) && suspect->finding.good_run < alert->opened_run &&
		    (alert->id < 0 || hearing->c->event->kind != SERIES_TRIAL) &&
		    (alert->key ? same_family(alert->key, suspect->subject->key) &&
		                          msec_known(alert->usual)
		                : alert_has_changes(alert, &hearing->t->next.changes)))
			return alert;
	}
	return NULL;
}

static void
blame(struct hearing *hearing, struct suspect suspect)
{
	const struct comparison *c = hearing->c;
	const struct alert *joined = find_alert_to_join(hearing, &suspect);
	struct inquiry inquiry;
	struct finding total;
	struct sample totals;

	if (joined) {
		add_suspects(hearing, &suspect, 1, joined);
		return;
	}
	if (hearing->opened >= MOST_NEW_ALERTS || hearing->inquiries++ >= MOST_NEW_ALERTS)
		return;
	inquiry = inquire(c, suspect.finding.first_run);
	if (!is_broad(c, &inquiry)) {
		blame_step(hearing, &inquiry, suspect);
		return;
	}
	take_totals(hearing, &totals);
	total = finding_at(c, &totals, suspect.finding.first_run);
	if (c->total.holder || total.length < FEWEST_READINGS ||
	    !thresholds_reached(msec_sub(total.after, total.before), total.before,
	                        c->series->policy->thresholds)) {
		total = suspect.finding;
		total.before = MSEC_UNKNOWN;
	}
	blame_run(hearing, &inquiry, total);
}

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
		    suspect->finding.critical && !is_dismissed(c, step, suspect->finding.after)) {
			suspect->growth = suspect->finding.after - suspect->finding.before;
			blame(hearing, *suspect);
		} else {
			settle(hearing, step, &sample,
			       step->seen->reading.time < step->usual ? -1 : step->trend);
		}
	}
}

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

	take_totals(hearing, &sample);
	finding = finding_at(c, &sample, first_run);
	if (c->steady && finding.earlier > 0)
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
	gross = steps.count ? cost_of(c, steps.items, steps.count) : 0;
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
	add_suspects(hearing, steps.items, steps.count, alert);
	return true;
}

/*
 * New work that stays is one alert. The newest is tried first, as an older step may only have
 * replaced another. True while some is arriving, whether or not it has an alert.
 */
static bool
confirm_arrivals(struct hearing *hearing)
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
	take_totals(hearing, &sample);
	total = finding_at(c, &sample, found.first_run);
	if (c->total.holder || is_dismissed(c, &c->idle, found.after) ||
	    !thresholds_reached(growth, c->expected, c->series->policy->thresholds) ||
	    (total.earlier > 0 && (total.after - total.before) * 2 < growth))
		return;
	total = found;
	total.before = c->expected;
	total.after = c->expected + growth;
	alerting_add_change(hearing, &c->idle, found, growth,
	                    alerting_open(hearing, NULL, total, growth,
	                                  describe_rise(c, "the run waited", found)));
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

	take_totals(hearing, &sample);
	if (!finding_confirm(c, &sample, 1, FEWEST_READINGS, RUN_SHARE, c->total.since, &found)) {
		if (comparison_own_peer(c)->at_level)
			settle(hearing, &c->total, &sample, -1);
		return;
	}
	inquiry = inquire(c, found.first_run);
	culprit = inquiry.culprit;
	growth = found.after - found.before - inquiry.excused;
	if (!thresholds_reached(growth, found.before, thresholds) ||
	    is_dismissed(c, &c->total, found.after))
		return;
	if (!culprit || is_broad(c, &inquiry) || inquiry.culprit_growth * 2 < growth)
		blame_run(hearing, &inquiry, found);
	else if (culprit->subject->trend > 0 &&
	         thresholds_reached(culprit->growth, culprit->finding.before, thresholds))
		blame(hearing, *culprit);
}

/* The total comes last, and only if nothing else has changed: it is what is left unexplained. */
void
confirm_changes(struct hearing *hearing)
{
	const struct transition *t = hearing->t;
	bool arriving;

	confirm_steps(hearing);
	arriving = confirm_arrivals(hearing);
	if (hearing->opened == 0)
		confirm_idle(hearing);
	if (!arriving && !hearing->c->total.holder && t->next.changes.count == t->first_new_change)
		confirm_total(hearing);
}
