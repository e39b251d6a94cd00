#include "core/series/series.h"

#include "core/diff/verdict.h"
#include "core/series/stages.h"

size_t
series_readings_kept(const struct policy *policy)
{
	return MAX(TRACK_READINGS, (size_t)policy->baseline_runs + TRIAL_RUNS);
}

void
series_name_changes(struct series *series, int64_t old_id, int64_t id)
{
	VEC_EACH(point, &series->changes)
		point->alert_id = point->alert_id == old_id ? id : point->alert_id;
}

/* With room for all new alerts, so that none moves while stages point to it. */
static struct transition
begin(struct arena *arena, const struct series *series)
{
	struct transition t = {*series, .first_new_change = series->changes.count};
	alert_list *alerts = &t.next.alerts;

	alerts->count = 0;
	alerts->items = ARENA_ARRAY(arena, struct alert,
	                            alerts->capacity = series->alerts.count + MOST_NEW_ALERTS + 1);
	VEC_EACH(alert, &series->alerts)
		*VEC_PUSH(arena, alerts) = *alert;
	VEC_DETACH(arena, &t.next.changes);
	return t;
}

static bool
has_news(const struct transition *t)
{
	bool news = t->next.changes.count > t->first_new_change;

	VEC_EACH(update, &t->updates)
		news |= update->is_news;
	return news;
}

static void
apply_run(struct arena *arena, const struct series *series, const struct series_event *event,
          struct transition *t)
{
	struct hearing hearing = {comparison_make(arena, series, event), t};
	struct comparison *c = hearing.c;

	if (event->kind != SERIES_TRIAL)
		alerting_review(&hearing);
	/* News changes which readings are learned from, so the run is then compared again. */
	if (event->kind == SERIES_RUN && has_news(t))
		hearing.c = comparison_make(arena, arena_copy(arena, &t->next, 1, sizeof(*series)),
		                            event);
	if (event->kind != SERIES_LATE) {
		confirm_changes(&hearing);
		budgets_confirm(&hearing);
	}
	if (has_news(t))
		c = comparison_make(arena,
		                    event->kind == SERIES_RUN
		                            ? arena_copy(arena, &t->next, 1, sizeof(*series))
		                            : series,
		                    event);
	hearing.c = c;
	t->comparison = comparison_has_enough(c) ? c : NULL;
	t->judgement = verdict_of_run(&hearing, series->policy->thresholds);
	t->for_caller =
		event->thresholds ? verdict_of_run(&hearing, *event->thresholds) : t->judgement;
	t->counts = event->kind == SERIES_RUN;
	if (!t->counts) {
		t->next = *series;
		t->updates.count = 0;
	}
}

static void
apply_act(struct arena *arena, const struct series_event *event, struct transition *t)
{
	struct alert *alert = alerts_find(&t->next.alerts, event->alert_id);

	if (event->entry.action == ACTION_OPENED)
		alert->closed_run = 0;
	else if (alert_is_live(alert) && event->entry.action != ACTION_ACKNOWLEDGED)
		alert->closed_run = event->number;
	alerting_add_entry(arena, t, alert, event->entry);
}

struct transition
series_apply(struct arena *arena, const struct series *series, const struct series_event *event)
{
	struct transition t = begin(arena, series);

	if (event->kind == SERIES_ACT) {
		apply_act(arena, event, &t);
	} else if (verdict_needs_no_baseline(event->seen->profile->run, &t.judgement)) {
		t.for_caller = t.judgement;
	} else {
		apply_run(arena, series, event, &t);
	}
	return t;
}
