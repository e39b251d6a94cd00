/* The life of alerts: what each stands for, when one opens, and when it is over. */
#include "core/diff/family.h"
#include "core/diff/verdict.h"
#include "core/model/series.h"
#include "core/series/trial.h"

enum evidence {
	SAYS_NOTHING,
	STILL_SLOW,
	RECOVERED,
};

static msec
growth_of(const struct alert *alert)
{
	return msec_max(alert->now, 0) - msec_max(alert->usual, 0);
}

/* What an alert adds to a run's total. */
static msec
burden_of(const struct alert *alert)
{
	return msec_known(alert->cost) ? alert->cost : MAX(growth_of(alert), 0);
}

static msec
step_time(const struct trial *trial, const char *key, const struct column *column)
{
	const struct step *own = map_get(&trial->window.steps, str_of(key)), *past;

	if (own)
		return window_time(&trial->window, own, column);
	past = run_find_step(column->past.run, key);
	return past ? past->duration : MSEC_UNKNOWN;
}

/* An alert that is about a budget alone has no slow level to be near to. */
static bool
is_near_slow_level(const struct trial *trial, const struct alert *alert, msec time)
{
	msec usual = msec_max(alert->usual, 0), growth = growth_of(alert);

	return growth * 2 >= MAX(trial->policy->thresholds.time, 1) && time > usual + growth / 2 &&
	       !budget_broken(trial->policy, alert->key, usual);
}

static enum evidence
evidence_on_step(const struct trial *trial, const struct alert *alert, const struct column *column)
{
	msec time = step_time(trial, alert->key, column);

	if (any_pattern_matches(&trial->policy->ignored_steps, alert->key))
		return RECOVERED;
	/* A run says nothing of a step that it had no reason to touch. */
	if (!msec_known(time))
		return !trial->judgement.partial && column->same_work ? RECOVERED : SAYS_NOTHING;
	if (budget_broken(trial->policy, alert->key, time))
		return STILL_SLOW;
	return is_near_slow_level(trial, alert, time) ? STILL_SLOW : RECOVERED;
}

static enum evidence
evidence_on_run(const struct trial *trial, const struct alert *alert, const struct column *column)
{
	const struct diff *diff = trial->judgement.diff;
	msec excess = msec_sub(column->total, diff->before);

	if (budget_broken(trial->policy, NULL, column->past.run->duration))
		return STILL_SLOW;
	if (trial->judgement.partial || !column->same_work || !msec_known(excess))
		return SAYS_NOTHING;
	if (diff->basis == BASIS_WALL)
		excess = column->total - msec_max(alert->usual, 0);
	VEC_EACH(other, &trial->history->alerts) {
		if (other->key && alert_is_live(other) &&
		    (diff->basis == BASIS_WALL || !trial->window.has_factors) &&
		    evidence_on_step(trial, other, column) == STILL_SLOW)
			excess -= burden_of(other);
	}
	return excess * 2 > MAX(burden_of(alert), trial->policy->thresholds.time) ? STILL_SLOW
	                                                                          : RECOVERED;
}

static enum evidence
evidence_on(const struct trial *trial, const struct alert *alert, const struct column *column)
{
	return alert->key ? evidence_on_step(trial, alert, column)
	                  : evidence_on_run(trial, alert, column);
}

static bool
has_recovered(const struct trial *trial, const struct alert *alert)
{
	int streak = 0;

	for (size_t i = trial->window.columns.count; i-- > 0 && streak < STREAK_RUNS;) {
		const struct column *column = &trial->window.columns.items[i];
		enum evidence evidence = evidence_on(trial, alert, column);

		if (evidence == STILL_SLOW || column->past.number <= alert->opened_run)
			break;
		streak += evidence == RECOVERED;
	}
	return streak == STREAK_RUNS;
}

void
alerts_review(struct trial *trial)
{
	VEC_EACH(stored, &trial->history->alerts) {
		struct alert alert = *stored;
		enum evidence evidence = alert_is_live(&alert)
		                                 ? evidence_on(trial, &alert, newest_column(trial))
		                                 : SAYS_NOTHING;

		if (evidence == STILL_SLOW)
			*VEC_PUSH(trial->scratch, &trial->shown) = alert;
		if (evidence == STILL_SLOW && !trial->history->trial_only)
			*VEC_PUSH(trial->arena, &trial->judgement.lasting_alerts) = alert;
		*VEC_PUSH(trial->scratch, &trial->known) = alert;
		if (evidence != RECOVERED || trial->history->trial_only ||
		    !has_recovered(trial, &alert))
			continue;
		alert.state = ALERT_RESOLVED;
		alert.closed_run = trial->number;
		*VEC_PUSH(trial->arena, &trial->judgement.changed_alerts) = alert;
	}
}

/* A dismissed alert stands for its own level only: one that is clearly worse is news. */
static bool
stands_for(const struct trial *trial, const struct alert *alert, const char *key, msec time)
{
	msec worse = msec_max(time, 0) - msec_max(alert->now, 0);

	if (key && alert->key ? !same_family(key, alert->key) : key != alert->key)
		return false;
	return alert_is_live(alert) || worse * 2 <= growth_of(alert) ||
	       !thresholds_reached(worse, alert->now, trial->policy->thresholds);
}

static bool
any_stands_for(const struct trial *trial, const alert_list *alerts, const char *key, msec time)
{
	VEC_EACH(alert, alerts) {
		if (stands_for(trial, alert, key, time))
			return true;
	}
	return false;
}

bool
alerts_cover(const struct trial *trial, const char *key, msec time)
{
	return any_stands_for(trial, &trial->known, key, time);
}

void
alerts_excuse(const struct trial *trial, struct diff *diff, const alert_list *alerts)
{
	bool *steps = ARENA_ARRAY(trial->scratch, bool, diff->changes.count);
	struct excuses excuses = {.steps = steps};

	VEC_EACH(change, &diff->changes) {
		steps[change - diff->changes.items] =
			any_pattern_matches(&trial->policy->ignored_steps, change->key) ||
			(change->after &&
		         any_stands_for(trial, alerts, change->key, change->after->duration));
	}
	VEC_EACH(alert, alerts) {
		if (!alert->key && msec_known(diff->before))
			excuses.time =
				MAX(excuses.time, MIN(burden_of(alert), alert->now - diff->before));
	}
	verdict_judge_excusing(trial->arena, diff, trial->policy->thresholds, excuses);
}

/* The commit of the last run before `first` that could have shown the slow-down. */
static const char *
last_good_commit(const struct trial *trial, const struct finding *finding)
{
	for (const struct column *column = finding->first; column > trial->window.columns.items;) {
		column--;
		if (column->same_work ||
		    msec_known(window_time(&trial->window, finding->step, column)))
			return label_get(&column->past.run->labels, LABEL_COMMIT);
	}
	return NULL;
}

/* Not if that would leave nothing, as when a budget was broken from the start. */
static void
keep_out_of_baseline(struct trial *trial, const struct column *first)
{
	int64_t *from = &trial->judgement.leave_from;

	VEC_EACH(column, &trial->window.columns) {
		if (column < first && column->in_baseline && (!*from || first->past.number < *from))
			*from = first->past.number;
	}
}

void
alerts_open(struct trial *trial, const struct finding *finding)
{
	struct alert alert = {
		.key = finding->step ? finding->step->key : NULL,
		.run_kind = trial->run->kind,
		.first_run = finding->first->past.number,
		.opened_run = trial->number,
		.usual = finding->usual,
		.now = finding->now,
		.cost = finding->cost,
		.reason = finding->reason,
		.good_commit = last_good_commit(trial, finding),
		.slow_commit = label_get(&finding->first->past.run->labels, LABEL_COMMIT),
	};

	if (alerts_cover(trial, alert.key, alert.now))
		return;
	*VEC_PUSH(trial->arena, &trial->judgement.changed_alerts) = alert;
	*VEC_PUSH(trial->scratch, &trial->known) = alert;
	*VEC_PUSH(trial->scratch, &trial->shown) = alert;
	keep_out_of_baseline(trial, finding->first);
}
