/* The verdict of one run: `slower` takes both thresholds, and a time that is rare for its work. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "core/diff/verdict.h"
#include "core/series/stages.h"
#include "core/stats/change.h"

/* The share of earlier runs that may have taken as long as a run that is `slower`. */
#define RARE 0.05
/* Or just one of them, with a little for the smoothing of the others. */
#define ONE_RUN 1.024
/* Less, where earlier totals are put together from steps, which understates their noise. */
#define RARE_BY_STEPS 0.02
#define RARE_FOR_ONE_STEP 0.005

enum {
	/* Unusual runs in a row are left out of the noise, up to so many. */
	LONGEST_STREAK = 12,
	FEWEST_FOR_SPIKE = 10,
};

/* What earlier runs would have taken for this work. */
struct precedents {
	struct sample totals;
	struct sample worst; /* the longest step's usual time, and the most that any step grew */
	const struct subject *worst_step;
	msec longest;
};

static bool
counts(const struct subject *step)
{
	return step->seen->reading.critical && !step->ignored && msec_known(step->usual);
}

/* The latest readings of all steps are taken together, then the ones before, and so on. */
static void
add_deviations(const struct comparison *c, const struct subject *subject, msec *sums, msec *most,
               size_t rows)
{
	struct sample sample;
	size_t count;

	comparison_learned(c, subject, &sample);
	count = sample_count_before(&sample, c->event->number);
	for (size_t row = 0; row < rows && count > 0; row++) {
		msec deviation = sample.items[count - 1 - row % count].time - subject->usual;

		sums[row] += deviation;
		most[row] = MAX(most[row], deviation);
	}
}

static msec
growth_of(const struct subject *step)
{
	return step->seen->reading.time - msec_max(step->usual, step->dismissed);
}

static struct precedents *
find_precedents(const struct comparison *c)
{
	struct precedents *found = ARENA_NEW(c->arena, struct precedents);
	size_t rows = MIN(c->series->recent->column_count + 1, TRACK_READINGS + 1) - 1;
	msec sums[TRACK_READINGS] = {0}, most[TRACK_READINGS] = {0};

	rows = MAX(rows, 1);
	VEC_EACH(step, &c->steps) {
		if (!counts(step))
			continue;
		add_deviations(c, step, sums, most, rows);
		found->longest = MAX(found->longest, step->usual);
		if (!found->worst_step || growth_of(step) > growth_of(found->worst_step))
			found->worst_step = step;
	}
	if (msec_known(c->idle.usual) && msec_known(c->now->column.idle))
		add_deviations(c, &c->idle, sums, most, rows);
	for (size_t row = rows; row-- > 0;) {
		sample_add(&found->totals, c->event->number - 1 - (int64_t)row,
		           MAX(c->expected + sums[row], 0));
		sample_add(&found->worst, c->event->number - 1 - (int64_t)row,
		           found->longest + most[row]);
	}
	if (c->by_peers) {
		comparison_learned(c, &c->total, &found->totals);
		found->totals.count = sample_count_before(&found->totals, c->event->number);
	}
	return found;
}

/* One spike must not excuse every slow run of a young series. */
static double
allow_one_spike(const struct comparison *c, double share, size_t count)
{
	return share < RARE || !c->steady || count < FEWEST_FOR_SPIKE
	               ? share
	               : fmax(share, ONE_RUN / (double)count);
}

/* Rare runs just before this one may be the start of a change, and so are no noise. */
static bool
is_rare(const struct comparison *c, const struct sample *sample, msec time, int sign, double share)
{
	size_t count = sample->count,
	       least = MAX(sample->pinned ? sample->pinned : count - MIN(count, LONGEST_STREAK), 1);
	double levels[SAMPLE_MAX], lowest = sign * level_of(time);

	for (size_t i = 0; i < count; i++)
		levels[i] = sign * level_of(sample->items[i].time);
	/* One or two runs show no noise, so the thresholds alone decide. */
	while (sample->count >= FEWEST_READINGS &&
	       change_tail(levels, count, lowest) > allow_one_spike(c, share, count)) {
		if (count <= least || sample->items[count - 1].run <= c->total.since)
			return false;
		lowest = fmin(lowest, levels[--count]);
	}
	return true;
}

static msec
excess_of(const struct comparison *c)
{
	msec excess = comparison_own_peer(c)->total - c->expected,
	     excused = msec_max(msec_sub(c->total.dismissed, c->expected), 0);

	VEC_EACH(step, &c->steps) {
		if (counts(step) && step->dismissed > step->usual)
			excused += MAX(MIN(step->seen->reading.time, step->dismissed) - step->usual,
			               0);
	}
	if (c->idle.dismissed > c->idle.usual && msec_known(c->idle.usual))
		excused += c->idle.dismissed - c->idle.usual;
	return excess - MIN(excused, MAX(excess, 0));
}

static const char *
name_total(const struct comparison *c)
{
	const char *what = msec_known(c->now->column.wall) ? "wall time" : "the time of the steps";
	msec own = msec_known(c->now->column.wall) ? c->now->column.wall : c->now->column.work;

	if (comparison_own_peer(c)->total != own)
		return arena_printf(c->arena, "apart from ignored steps, %s", what);
	if (excess_of(c) != own - c->expected)
		return arena_printf(c->arena, "apart from what was dismissed, %s", what);
	if (!c->by_peers && c->known < c->steps.count)
		return arena_printf(c->arena, "apart from %s, %s",
		                    text_count(c->arena, c->steps.count - c->known, "new step"),
		                    what);
	return what;
}

static const char *
describe_noise(const struct comparison *c, const struct sample *totals, msec excess)
{
	msec least = MSEC_UNKNOWN, most = 0;

	for (size_t i = 0; i < totals->count; i++) {
		least = msec_min(least, totals->items[i].time);
		most = MAX(most, totals->items[i].time);
	}
	return arena_printf(c->arena,
	                    "%s is %s %s the median, but within the series' noise: this work has "
	                    "taken from %s to %s",
	                    name_total(c), msec_format(llabs(excess)).text,
	                    excess > 0 ? "over" : "under", msec_format(least).text,
	                    msec_format(most).text);
}

/*
 * With no clock, steps may overlap, so their sum dilutes one that held up the whole run. The
 * longest step is the least that a run can have taken, so one step's growth is measured against
 * that.
 */
static bool
has_decisive_step(const struct comparison *c, const struct precedents *precedents,
                  struct thresholds thresholds)
{
	const struct subject *step = precedents->worst_step;
	msec growth = step ? growth_of(step) - step->seen->step->resolution + 1 : 0;

	return step && !msec_known(c->now->column.wall) && growth * 2 >= step->usual &&
	       thresholds_reached(growth, precedents->longest, thresholds) &&
	       is_rare(c, &precedents->worst, precedents->longest + growth, 1, RARE_FOR_ONE_STEP);
}

static struct judgement
judge_total(const struct comparison *c, struct thresholds thresholds)
{
	msec excess = excess_of(c);
	int sign = excess > 0 ? 1 : -1;
	bool reached = thresholds_reached(sign * excess, c->expected, thresholds);
	struct judgement within = {VERDICT_OK,
	                           arena_printf(c->arena, "%s is within %g%% or %s of the baseline",
	                                        name_total(c), thresholds.percent,
	                                        msec_format(thresholds.time).text)};
	const struct precedents *precedents;

	if (!reached && msec_known(c->now->column.wall))
		return within;
	precedents = find_precedents(c);
	if (reached &&
	    is_rare(c, &precedents->totals, c->expected + excess, sign,
	            c->by_peers && msec_known(c->now->column.wall) ? RARE : RARE_BY_STEPS))
		return (struct judgement){sign > 0 ? VERDICT_SLOWER : VERDICT_FASTER,
		                          arena_printf(c->arena,
		                                       "%s is at least %g%% and %s %s the baseline",
		                                       name_total(c), thresholds.percent,
		                                       msec_format(thresholds.time).text,
		                                       sign > 0 ? "over" : "under")};
	if (excess > 0 && has_decisive_step(c, precedents, thresholds))
		return (struct judgement){
			VERDICT_SLOWER,
			arena_printf(c->arena, "%s took %s, against a usual %s",
		                     precedents->worst_step->key,
		                     msec_format(precedents->worst_step->seen->reading.time).text,
		                     msec_format(precedents->worst_step->usual).text)};
	if (reached)
		return (struct judgement){VERDICT_OK,
		                          describe_noise(c, &precedents->totals, excess)};
	return within;
}

static const char *
describe_alert(const struct comparison *c, const struct alert *alert)
{
	const char *what = alert->key ? alert->key : "the whole run";

	if (c->event->kind == SERIES_TRIAL)
		return arena_printf(c->arena, "%s, in this branch's own runs: %s", what,
		                    alert->reason);
	if (alert->opened_run == c->event->number)
		return arena_printf(c->arena, "%s: %s", what, alert->reason);
	return arena_printf(c->arena, "%s has been slow since run %" PRId64, what,
	                    alert->first_run);
}

/* An alert that the run has opened, or else the one that cost it most; NULL if none holds. */
static const struct alert *
find_chief_alert(const struct hearing *hearing, struct thresholds thresholds)
{
	const struct symptom *chief = NULL;

	VEC_EACH(symptom, &hearing->symptoms) {
		if (!alert_is_live(symptom->alert) || !symptom_is_slow(symptom, thresholds))
			continue;
		if (symptom->alert->id < 0)
			return symptom->alert;
		if (!chief || symptom->now - symptom->usual > chief->now - chief->usual)
			chief = symptom;
	}
	return chief ? chief->alert : NULL;
}

struct judgement
verdict_of_run(const struct hearing *hearing, struct thresholds thresholds)
{
	const struct alert *alert = find_chief_alert(hearing, thresholds);
	const struct comparison *c = hearing->c;
	const char *complaint;

	if (alert)
		return (struct judgement){VERDICT_REGRESSED, describe_alert(c, alert)};
	complaint = budgets_complaint(c);
	if (complaint)
		return (struct judgement){VERDICT_SLOWER, complaint};
	if (!comparison_has_enough(c))
		return (struct judgement){VERDICT_UNKNOWN,
		                          c->peers.items[0].column.run < c->event->number
		                                  ? VERDICT_TOO_FEW_STEPS
		                                  : VERDICT_NO_BASELINE};
	return judge_total(c, thresholds);
}
