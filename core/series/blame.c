#include "core/series/blame.h"

#include "core/diff/family.h"

enum {
	/* This bounds the rows of one alert. The largest steps go first. */
	MOST_MEMBERS = 1000,
};

int
compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return a->growth != b->growth ? COMPARE(b->growth, a->growth)
	                              : COMPARE(a->subject, b->subject);
}

bool
blame_is_dismissed(const struct comparison *c, const struct subject *subject, msec time)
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

struct inquiry
blame_inquire(const struct comparison *c, int64_t first_run)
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
		if (subject->holder || blame_is_dismissed(c, subject, suspect.finding.after))
			inquiry.excused += suspect.finding.critical ? MAX(suspect.growth, 0) : 0;
		else
			*VEC_PUSH(c->arena, &inquiry.suspects) = suspect;
	}
	VEC_SORT(&inquiry.suspects, compare_suspects);
	weigh_families(c, &inquiry);
	return inquiry;
}

msec
blame_spikes(const struct comparison *c, const struct inquiry *inquiry, int64_t first_run)
{
	size_t runs = (size_t)(comparison_own_peer(c)->column.run - first_run + 1), count = 0;
	msec *largest = ARENA_ARRAY(c->arena, msec, runs);

	VEC_EACH(suspect, &inquiry->suspects) {
		struct sample sample;

		comparison_learned(c, suspect->subject, &sample);
		for (size_t i = sample_count_before(&sample, first_run); i < sample.count; i++) {
			msec *spike = &largest[sample.items[i].run - first_run];

			if (sample.items[i].critical)
				*spike =
					MAX(*spike, sample.items[i].time - suspect->finding.before);
		}
	}
	for (size_t i = 0; i < runs; i++) {
		if (largest[i] > 0)
			largest[count++] = largest[i];
	}
	return msec_max(median_of(largest, count), 0);
}

static bool
nearly_all_grew(const struct inquiry *inquiry)
{
	return inquiry->grown >= 3 && inquiry->grown * 4 >= inquiry->families * 3;
}

bool
blame_is_broad(const struct comparison *c, const struct inquiry *inquiry)
{
	const struct suspect *culprit = inquiry->culprit;

	return culprit && inquiry->grown >= 3 &&
	       thresholds_reached(inquiry->growth, c->expected, c->series->policy->thresholds) &&
	       (inquiry->culprit_growth * 3 < inquiry->growth ||
	        (nearly_all_grew(inquiry) &&
	         (double)culprit->growth < 2 * inquiry->typical * (double)culprit->finding.before));
}

msec
blame_cost(const struct comparison *c, const struct suspect *suspects, size_t count)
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

void
blame_add_members(struct hearing *hearing, const struct suspect *suspects, size_t count,
                  const struct alert *alert)
{
	for (const struct suspect *suspect = suspects;
	     suspect < suspects + MIN(count, MOST_MEMBERS); suspect++)
		alerting_add_change(hearing, suspect->subject, suspect->finding,
		                    suspect->finding.critical ? suspect->growth : 0, alert);
}

const char *
blame_describe_rise(const struct comparison *c, const char *what, struct finding finding)
{
	return arena_printf(c->arena,
	                    "%s %s longer over the last %zu runs, which the noise of the %zu "
	                    "before does not explain",
	                    what, msec_format(finding.after - finding.before).text, finding.length,
	                    finding.earlier);
}

typedef VEC(struct suspect) suspect_list;

/* Those that slowed with the culprit: its siblings, or else the others that ran beside it. */
static void
add_companions(const struct comparison *c, const struct inquiry *inquiry, bool siblings,
               suspect_list *members)
{
	struct suspect culprit = members->items[0];

	VEC_EACH(suspect, &inquiry->suspects) {
		if (suspect->subject != culprit.subject && suspect->subject->trend > 0 &&
		    suspect->growth * 4 >= culprit.growth &&
		    thresholds_reached(suspect->growth, suspect->finding.before,
		                       c->series->policy->thresholds) &&
		    same_family(suspect->subject->key, culprit.subject->key) == siblings &&
		    (siblings || !suspect->subject->seen->reading.critical))
			*VEC_PUSH(c->arena, members) = *suspect;
	}
}

/* Steps that slowed side by side hide each other's cost, so then they share the alert too. */
static void
blame_step(struct hearing *hearing, const struct inquiry *inquiry, struct suspect culprit)
{
	const struct comparison *c = hearing->c;
	struct thresholds thresholds = c->series->policy->thresholds;
	suspect_list members = {0};
	size_t family;
	msec cost, joint;

	*VEC_PUSH(c->arena, &members) = culprit;
	add_companions(c, inquiry, true, &members);
	family = members.count;
	cost = blame_cost(c, members.items, family);
	add_companions(c, inquiry, false, &members);
	joint = members.count > family ? blame_cost(c, members.items, members.count) : cost;
	if ((joint - cost) * 4 > joint)
		cost = joint;
	else
		members.count = family;
	if (cost >= MAX(thresholds.time, 1))
		blame_add_members(
			hearing, members.items, members.count,
			alerting_open(hearing, culprit.subject->key, culprit.finding, cost,
		                      blame_describe_rise(c, "the step took", culprit.finding)));
}

static const char *
explain_run(const struct comparison *c, const struct inquiry *inquiry, msec growth)
{
	if (inquiry->takes_turns)
		return "each run is held up by a different step";
	if (inquiry->growth * 2 < growth)
		return "the steps take as long as ever, but wait longer or overlap less";
	if (nearly_all_grew(inquiry))
		return arena_printf(c->arena, "nearly all steps take longer, typically by %.0f%%",
		                    inquiry->typical * 100);
	return arena_printf(c->arena, "%zu of %zu steps take longer, most of all %s",
	                    inquiry->grown, inquiry->families, inquiry->culprit->subject->key);
}

void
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
		total.after = c->expected + blame_cost(c, members.items, members.count);
	}
	alert = alerting_open(hearing, NULL, total, total.after - total.before,
	                      arena_printf(c->arena, "%s: %s",
	                                   blame_describe_rise(c, "the run took", total),
	                                   explain_run(c, inquiry, total.after - total.before)));
	if (measured)
		alerting_add_change(hearing, &c->total, total, total.after - total.before, alert);
	if (inquiry->growth * 2 >= total.after - total.before || !measured)
		blame_add_members(hearing, members.items, members.count, alert);
}

void
blame_take_totals(const struct hearing *hearing, struct sample *sample)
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

void
blame_suspect(struct hearing *hearing, struct suspect suspect)
{
	const struct comparison *c = hearing->c;
	const struct alert *joined = find_alert_to_join(hearing, &suspect);
	struct inquiry inquiry;
	struct finding total;
	struct sample totals;

	if (joined) {
		blame_add_members(hearing, &suspect, 1, joined);
		return;
	}
	if (hearing->opened >= MOST_NEW_ALERTS || hearing->inquiries++ >= MOST_NEW_ALERTS)
		return;
	inquiry = blame_inquire(c, suspect.finding.first_run);
	if (!blame_is_broad(c, &inquiry)) {
		blame_step(hearing, &inquiry, suspect);
		return;
	}
	blame_take_totals(hearing, &totals);
	total = finding_at(c, &totals, suspect.finding.first_run);
	if (c->total.holder || total.length < FEWEST_READINGS ||
	    !thresholds_reached(msec_sub(total.after, total.before), total.before,
	                        c->series->policy->thresholds)) {
		total = suspect.finding;
		total.before = MSEC_UNKNOWN;
	}
	blame_run(hearing, &inquiry, total);
}
