/* Limits that a user has set: they hold whatever is usual, and off the critical path too. */
#include "core/series/stages.h"

const struct budget *
budgets_broken(const struct policy *policy, const char *key, msec time)
{
	const struct budget *lowest = NULL;

	VEC_EACH(budget, &policy->budgets) {
		if (time <= budget->limit || (lowest && lowest->limit <= budget->limit))
			continue;
		if (key ? budget->steps && pattern_matches(budget->steps, key) : !budget->steps)
			lowest = budget;
	}
	return lowest && key && any_pattern_matches(&policy->ignored_steps, key) ? NULL : lowest;
}

size_t
budgets_streak(const struct comparison *c, const char *key, bool over, int64_t since,
               struct sample *durations)
{
	int64_t usual_steps = key ? 0 : comparison_model(c->series->recent)->steps;
	size_t count = 0;

	durations->count = durations->pinned = 0;
	if (key) {
		struct subject subject = comparison_subject(c, key);

		comparison_readings(c, &subject, durations);
		for (size_t i = 0; i < durations->count; i++)
			durations->items[i].time = durations->items[i].duration & READING_MAX_MS;
	}
	VEC_EACH(peer, &c->peers) {
		/* A small apply that keeps to the budget does not show that a whole one would. */
		bool small = peer->column.steps * 2 < usual_steps;

		if (!key && msec_known(peer->column.wall) &&
		    (!small || budgets_broken(c->series->policy, NULL, peer->column.wall)))
			sample_add(durations, peer->column.run, peer->column.wall);
	}
	for (size_t i = durations->count; i-- > 0 && durations->items[i].run > since; count++) {
		if ((budgets_broken(c->series->policy, key, durations->items[i].time) != NULL) !=
		    over)
			break;
	}
	return count;
}

/* Whether the alert is about `outer` or a step in it. NULL stands for the run. */
static bool
is_within(const struct comparison *c, const struct alert *alert, const struct step *outer)
{
	const struct subject *subject = alert->key ? map_get(&c->by_key, str_of(alert->key)) : NULL;
	const struct step *step = subject ? subject->seen->step : NULL,
			  *steps = c->now->profile->run->steps.items;

	while (outer && step && step != outer)
		step = step->parent == NO_STEP ? NULL : &steps[step->parent];
	return step || (!outer && !alert->key);
}

static bool
has_alert(const struct comparison *c, const alert_list *alerts, const struct step *step, msec time,
          int64_t *since)
{
	VEC_EACH(alert, alerts) {
		bool own = str_same(str_of(alert->key), str_of(step ? step->key : NULL));

		if (alert_is_live(alert) && is_within(c, alert, step))
			return true;
		if (own && alert->state == ALERT_DISMISSED &&
		    c->event->number - alert->closed_run <= DISMISSAL_RUNS &&
		    !thresholds_reached(time - alert->current, alert->current,
		                        c->series->policy->thresholds))
			return true;
		*since = own ? MAX(*since, alert->closed_run) : *since;
	}
	return false;
}

static void
confirm_one(struct hearing *hearing, const struct step *step, msec time)
{
	const struct comparison *c = hearing->c;
	const char *key = step ? step->key : NULL;
	const struct budget *budget = budgets_broken(c->series->policy, key, time);
	int64_t since = c->event->kind == SERIES_TRIAL ? c->event->number - 1 : 0;
	struct finding finding;
	struct sample sample;
	size_t streak;

	if (!budget || hearing->opened >= MOST_NEW_ALERTS ||
	    has_alert(c, &hearing->t->next.alerts, step, time, &since))
		return;
	streak = budgets_streak(c, key, true, since, &sample);
	if (streak < FEWEST_READINGS)
		return;
	finding = finding_at(c, &sample, sample.items[sample.count - streak].run);
	finding.before = msec_known(finding.before) ? finding.before : finding.after;
	alerting_open(hearing, key, finding, MSEC_UNKNOWN,
	              arena_printf(c->arena, "%s was over its budget of %s in %zu runs in a row",
	                           step ? "the step" : "the wall time",
	                           msec_format(budget->limit).text, streak));
	hearing->symptoms.items[hearing->symptoms.count - 1].over_budget = true;
}

void
budgets_confirm(struct hearing *hearing)
{
	const struct comparison *c = hearing->c;

	/* Children come after their parents, and are the likelier cause. */
	for (size_t i = c->steps.count; i-- > 0;)
		confirm_one(hearing, c->steps.items[i].seen->step,
		            c->steps.items[i].seen->step->duration);
	confirm_one(hearing, NULL, c->now->column.wall);
}

static const char *
complain(const struct comparison *c, const struct step *step, msec time)
{
	const struct budget *budget =
		budgets_broken(c->series->policy, step ? step->key : NULL, time);
	int64_t since = 0;

	if (!budget || (c->event->kind == SERIES_TRIAL &&
	                has_alert(c, &c->series->alerts, step, time, &since)))
		return NULL;
	return arena_printf(c->arena, "%s took %s, over its budget of %s",
	                    step ? step->key : "the run", msec_format(time).text,
	                    msec_format(budget->limit).text);
}

const char *
budgets_complaint(const struct comparison *c)
{
	const struct run *run = c->now->profile->run;
	const char *complaint = complain(c, NULL, run->duration);

	VEC_EACH(step, &run->steps)
		complaint = complaint ? complaint : complain(c, step, step->duration);
	return complaint;
}
