/* Limits that a user has set: they hold whatever the baseline is, and off the critical path too. */
#include "core/series/trial.h"

const struct budget *
budget_broken(const struct policy *policy, const char *key, msec time)
{
	const struct budget *lowest = NULL;

	VEC_EACH(budget, &policy->budgets) {
		if (time <= budget->limit || (lowest && lowest->limit <= budget->limit))
			continue;
		if (key ? budget->steps && pattern_matches(budget->steps, key) : !budget->steps)
			lowest = budget;
	}
	if (lowest && key && any_pattern_matches(&policy->ignored_steps, key))
		return NULL;
	return lowest;
}

static const char *
key_of(const struct step *step)
{
	return step ? step->key : NULL;
}

static msec
time_in(const struct trial *trial, const struct step *step, const struct column *column)
{
	return step ? window_time(&trial->window, step, column) : column->past.run->duration;
}

static bool
judge_one(struct trial *trial, const struct step *step)
{
	msec time = step ? step->duration : trial->run->duration;
	const struct budget *budget = budget_broken(trial->policy, key_of(step), time);
	struct diff *diff = trial->judgement.diff;

	if (!budget)
		return false;
	diff->verdict = VERDICT_SLOWER;
	diff->reason = arena_printf(trial->arena, "%s took %s, over its budget of %s",
	                            step ? step->key : "the run", msec_format(time).text,
	                            msec_format(budget->limit).text);
	return true;
}

void
budgets_judge(struct trial *trial)
{
	if (judge_one(trial, NULL))
		return;
	VEC_EACH(step, &trial->run->steps) {
		if (judge_one(trial, step))
			return;
	}
}

/* The first of the STREAK_RUNS newest runs with the step, if they all broke a budget. */
static const struct column *
find_streak(const struct trial *trial, const struct step *step)
{
	int streak = 0;

	for (size_t i = trial->window.columns.count; i-- > 0;) {
		const struct column *column = &trial->window.columns.items[i];
		msec time = time_in(trial, step, column);

		if (streak > 0 && (!msec_known(time) || (!step && !column->same_work)))
			continue;
		if (!column->recent || !budget_broken(trial->policy, key_of(step), time))
			break;
		if (++streak == STREAK_RUNS)
			return column;
	}
	return NULL;
}

/* Whether a step inside `outer` or, for NULL, inside the run has an alert and is slow. */
static bool
holds_alert(const struct trial *trial, const struct step *outer)
{
	const struct step *steps = trial->run->steps.items;

	VEC_EACH(alert, &trial->shown) {
		const struct step *step = map_get(&trial->window.steps, str_of(alert->key));

		while (outer && step && step != outer)
			step = step->parent == NO_STEP ? NULL : &steps[step->parent];
		if (step)
			return true;
	}
	return false;
}

static void
confirm_one(struct trial *trial, const struct step *step)
{
	const struct column *first = find_streak(trial, step);
	msec time = time_in(trial, step, newest_column(trial));
	const struct budget *budget = budget_broken(trial->policy, key_of(step), time);
	struct finding finding;

	if (!first || !budget || holds_alert(trial, step))
		return;
	finding = finding_from(trial, step, first);
	finding.now = time;
	if (!msec_known(finding.usual))
		finding.usual = time_in(trial, step, first);
	finding.reason = arena_printf(
		trial->arena, "%s was over its budget of %s in %d runs in a row",
		step ? "the step" : "the wall time", msec_format(budget->limit).text, STREAK_RUNS);
	alerts_open(trial, &finding);
}

void
budgets_confirm(struct trial *trial)
{
	if (trial->policy->budgets.count == 0)
		return;
	/* Children come after their parents, and are the likelier cause. */
	for (size_t i = trial->run->steps.count; i-- > 0;)
		confirm_one(trial, &trial->run->steps.items[i]);
	confirm_one(trial, NULL);
}
