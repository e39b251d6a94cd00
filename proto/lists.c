#include "proto/lists.h"

#include "core/base/text.h"

_Static_assert((int)WIRE__VERDICT__VERDICT_FAILED == VERDICT_COUNT - 1, "verdicts");
_Static_assert((int)WIRE__ALERT__STATE__DISMISSED == ALERT_STATE_COUNT - 1, "alert states");
_Static_assert((int)WIRE__ALERT_ENTRY__ACTION__WORSENED == ALERT_ACTION_COUNT - 1, "actions");

const char *
text_from_message(struct arena *arena, const char *text)
{
	return text ? text_clean(arena, str_of(text), TEXT_MAX_BYTES) : NULL;
}

static const char *
required_text(struct arena *arena, const char *text)
{
	return text_from_message(arena, text ? text : "");
}

enum verdict
verdict_from_message(Wire__Verdict verdict)
{
	return (unsigned)verdict < VERDICT_COUNT ? (enum verdict)verdict : VERDICT_UNKNOWN;
}

Wire__Page *
page_to_message(struct arena *arena, struct paging page)
{
	Wire__Page *message = WIRE_NEW(arena, page);

	WIRE_SET(message, after, page.after);
	WIRE_SET(message, limit, page.limit);
	WIRE_SET(message, last, page.last);
	return message;
}

struct paging
page_from_message(const Wire__Page *message)
{
	if (!message)
		return (struct paging){.limit = PAGE_DEFAULT_ITEMS};
	return (struct paging){message->after, message->limit, message->last};
}

static Wire__RunSummary *
summary_to_message(struct arena *arena, const struct run_summary *run)
{
	Wire__RunSummary *message = WIRE_NEW(arena, run_summary);

	WIRE_SET(message, number, run->number);
	WIRE_SET(message, outcome, (Wire__RunOutcome)run->outcome);
	WIRE_SET(message, verdict, (Wire__Verdict)run->verdict);
	WIRE_SET_TIME(message, received_at_ms, run->received_at);
	WIRE_SET_TIME(message, started_at_ms, run->started_at);
	WIRE_SET_TIME(message, duration_ms, run->duration);
	WIRE_SET(message, step_count, run->step_count);
	WIRE_SET(message, in_baseline, run->in_baseline);
	WIRE_SET_IF(run->pinned, message, pinned, true);
	WIRE_SET_IF(run->excluded, message, excluded, true);
	message->branch = wire_text(run->branch);
	message->commit = wire_text(run->commit);
	message->job_url = wire_text(run->job_url);
	return message;
}

static struct run_summary
summary_from_message(struct arena *arena, const Wire__RunSummary *message)
{
	return (struct run_summary){
		.number = message->number,
		.outcome = (unsigned)message->outcome < RUN_OUTCOME_COUNT
	                           ? (enum run_outcome)message->outcome
	                           : RUN_INCOMPLETE,
		.verdict = verdict_from_message(message->verdict),
		.received_at = WIRE_TIME(message, received_at_ms),
		.started_at = WIRE_TIME(message, started_at_ms),
		.duration = WIRE_TIME(message, duration_ms),
		.step_count = message->step_count,
		.branch = text_from_message(arena, message->branch),
		.commit = text_from_message(arena, message->commit),
		.job_url = text_from_message(arena, message->job_url),
		.in_baseline = message->in_baseline,
		.pinned = message->pinned,
		.excluded = message->excluded,
	};
}

Wire__SeriesPage *
series_page_to_message(struct arena *arena, const struct series_page *page)
{
	Wire__SeriesPage *message = WIRE_NEW(arena, series_page);

	WIRE_SET(message, next, page->next);
	message->series = ARENA_ARRAY(arena, Wire__SeriesSummary *, page->series.count);
	VEC_EACH(series, &page->series) {
		Wire__SeriesSummary *item = WIRE_NEW(arena, series_summary);

		item->name = wire_text(series->name);
		WIRE_SET(item, run_count, series->run_count);
		WIRE_SET(item, open_alerts, series->open_alerts);
		item->latest = summary_to_message(arena, &series->latest);
		item->standing = summary_to_message(arena, &series->standing);
		message->series[message->n_series++] = item;
	}
	return message;
}

struct series_page
series_page_from_message(struct arena *arena, const Wire__SeriesPage *message)
{
	struct series_page page = {.next = message->next};

	for (size_t i = 0; i < message->n_series; i++) {
		const Wire__SeriesSummary *item = message->series[i];
		const Wire__RunSummary *latest =
			item->latest ? item->latest : WIRE_NEW(arena, run_summary);

		*VEC_PUSH(arena, &page.series) = (struct series_summary){
			required_text(arena, item->name), item->run_count, item->open_alerts,
			summary_from_message(arena, latest),
			summary_from_message(arena, item->standing ? item->standing : latest)};
	}
	return page;
}

Wire__RunPage *
run_page_to_message(struct arena *arena, const struct run_page *page)
{
	Wire__RunPage *message = WIRE_NEW(arena, run_page);

	WIRE_SET(message, next, page->next);
	message->runs = ARENA_ARRAY(arena, Wire__RunSummary *, page->runs.count);
	VEC_EACH(run, &page->runs)
		message->runs[message->n_runs++] = summary_to_message(arena, run);
	return message;
}

struct run_page
run_page_from_message(struct arena *arena, const Wire__RunPage *message)
{
	struct run_page page = {.next = message->next};

	for (size_t i = 0; i < message->n_runs; i++)
		*VEC_PUSH(arena, &page.runs) = summary_from_message(arena, message->runs[i]);
	return page;
}

Wire__Trend *
trend_to_message(struct arena *arena, const struct trend *trend)
{
	Wire__Trend *message = WIRE_NEW(arena, trend);

	message->key = wire_text(trend->key);
	WIRE_SET(message, next, trend->next);
	message->points = ARENA_ARRAY(arena, Wire__TrendPoint *, trend->points.count);
	VEC_EACH(point, &trend->points) {
		Wire__TrendPoint *item = WIRE_NEW(arena, trend_point);

		item->run = summary_to_message(arena, &point->run);
		WIRE_SET_TIME(item, duration_ms, point->duration);
		WIRE_SET(item, finished, point->finished);
		message->points[message->n_points++] = item;
	}
	return message;
}

struct trend
trend_from_message(struct arena *arena, const Wire__Trend *message)
{
	struct trend trend = {.key = text_from_message(arena, message->key), .next = message->next};

	for (size_t i = 0; i < message->n_points; i++) {
		const Wire__TrendPoint *item = message->points[i];
		bool in_range = item->duration_ms >= 0 && item->duration_ms <= MSEC_LONGEST;

		if (item->run && in_range)
			*VEC_PUSH(arena, &trend.points) =
				(struct trend_point){summary_from_message(arena, item->run),
			                             WIRE_TIME(item, duration_ms), item->finished};
	}
	return trend;
}

static Wire__Alert *
alert_to_message(struct arena *arena, const struct alert *alert)
{
	Wire__Alert *message = WIRE_NEW(arena, alert);

	WIRE_SET(message, id, alert->id);
	WIRE_SET(message, state, (Wire__Alert__State)alert->state);
	WIRE_SET(message, first_run, alert->first_run);
	WIRE_SET(message, opened_run, alert->opened_run);
	WIRE_SET_IF(alert->closed_run, message, closed_run, alert->closed_run);
	WIRE_SET_TIME(message, opened_at_ms, alert->opened_at);
	WIRE_SET_TIME(message, changed_at_ms, alert->changed_at);
	WIRE_SET_TIME(message, usual_ms, alert->usual);
	WIRE_SET_TIME(message, now_ms, alert->now);
	WIRE_SET_TIME(message, cost_ms, alert->cost);
	message->series = wire_text(alert->series);
	message->key = wire_text(alert->key);
	message->reason = wire_text(alert->reason);
	message->good_commit = wire_text(alert->good_commit);
	message->slow_commit = wire_text(alert->slow_commit);
	message->note = wire_text(alert->note);
	WIRE_SET_TIME(message, current_ms, alert->current);
	WIRE_SET(message, current_run, alert->current_run);
	WIRE_SET_IF(alert->onset_at, message, onset_at_ms, alert->onset_at);
	WIRE_SET_IF(alert->incident, message, incident, alert->incident);
	message->entries = ARENA_ARRAY(arena, Wire__AlertEntry *, alert->entries.count);
	VEC_EACH(entry, &alert->entries) {
		Wire__AlertEntry *item = WIRE_NEW(arena, alert_entry);

		WIRE_SET_TIME(item, at_ms, entry->at);
		WIRE_SET(item, action, (Wire__AlertEntry__Action)entry->action);
		item->by = wire_text(entry->by);
		item->note = wire_text(entry->note);
		message->entries[message->n_entries++] = item;
	}
	return message;
}

static struct alert
alert_from_message(struct arena *arena, const Wire__Alert *message)
{
	struct alert alert = {
		.id = message->id,
		.series = required_text(arena, message->series),
		.key = text_from_message(arena, message->key),
		.state = (unsigned)message->state < ALERT_STATE_COUNT
	                         ? (enum alert_state)message->state
	                         : ALERT_OPEN,
		.first_run = message->first_run,
		.opened_run = message->opened_run,
		.closed_run = message->closed_run,
		.opened_at = WIRE_TIME(message, opened_at_ms),
		.changed_at = WIRE_TIME(message, changed_at_ms),
		.usual = WIRE_TIME(message, usual_ms),
		.now = WIRE_TIME(message, now_ms),
		.cost = WIRE_TIME(message, cost_ms),
		.reason = required_text(arena, message->reason),
		.good_commit = text_from_message(arena, message->good_commit),
		.slow_commit = text_from_message(arena, message->slow_commit),
		.note = text_from_message(arena, message->note),
		.current = WIRE_TIME(message, current_ms),
		.current_run = message->current_run,
		.onset_at = message->onset_at_ms,
		.incident = message->incident,
	};

	for (size_t i = 0; i < message->n_entries; i++) {
		const Wire__AlertEntry *item = message->entries[i];

		if ((unsigned)item->action < ALERT_ACTION_COUNT)
			*VEC_PUSH(arena, &alert.entries) = (struct alert_entry){
				WIRE_TIME(item, at_ms), (enum alert_action)item->action,
				text_from_message(arena, item->by),
				text_from_message(arena, item->note)};
	}
	return alert;
}

Wire__AlertPage *
alert_page_to_message(struct arena *arena, const struct alert_page *page)
{
	Wire__AlertPage *message = WIRE_NEW(arena, alert_page);

	WIRE_SET(message, next, page->next);
	message->alerts = ARENA_ARRAY(arena, Wire__Alert *, page->alerts.count);
	VEC_EACH(alert, &page->alerts)
		message->alerts[message->n_alerts++] = alert_to_message(arena, alert);
	return message;
}

struct alert_page
alert_page_from_message(struct arena *arena, const Wire__AlertPage *message)
{
	struct alert_page page = {.next = message->next};

	for (size_t i = 0; i < message->n_alerts; i++)
		*VEC_PUSH(arena, &page.alerts) = alert_from_message(arena, message->alerts[i]);
	return page;
}

Wire__EventPage *
event_page_to_message(struct arena *arena, const struct event_page *page)
{
	Wire__EventPage *message = WIRE_NEW(arena, event_page);

	WIRE_SET(message, cursor, page->cursor);
	message->events = ARENA_ARRAY(arena, Wire__AlertEvent *, page->events.count);
	VEC_EACH(event, &page->events) {
		Wire__AlertEvent *item = WIRE_NEW(arena, alert_event);

		WIRE_SET(item, cursor, event->cursor);
		item->alert = alert_to_message(arena, &event->alert);
		message->events[message->n_events++] = item;
	}
	return message;
}

struct event_page
event_page_from_message(struct arena *arena, const Wire__EventPage *message)
{
	struct event_page page = {.cursor = message->cursor};

	for (size_t i = 0; i < message->n_events; i++) {
		const Wire__AlertEvent *item = message->events[i];

		if (item->alert)
			*VEC_PUSH(arena, &page.events) = (struct alert_event){
				item->cursor, alert_from_message(arena, item->alert)};
	}
	return page;
}
