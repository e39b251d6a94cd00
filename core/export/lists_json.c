#include "core/export/lists_json.h"

static struct json *
open_list(struct buffer *out, const char *name)
{
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_begin_array(json, name);
	return json;
}

static void
close_list(struct json *json, int64_t next)
{
	json_end_array(json);
	json_ordinal(json, "next", next);
	json_close(json);
}

static void
write_run(struct json *json, const char *name, const char *series, const struct run_summary *run)
{
	struct arena *scratch = arena_open();

	json_begin_object(json, name);
	json_text(json, "run", run_name_text(scratch, series, run->number));
	json_integer(json, "number", run->number);
	json_text(json, "outcome", run_outcome_name(run->outcome));
	json_text(json, "verdict", verdict_name(run->verdict));
	json_seconds(json, "duration_s", run->duration);
	json_date(json, "started_at", run->started_at);
	json_date(json, "received_at", run->received_at);
	json_integer(json, "step_count", run->step_count);
	json_bool(json, "in_baseline", run->in_baseline);
	json_bool(json, "pinned", run->pinned);
	json_bool(json, "excluded", run->excluded);
	json_text(json, "branch", run->branch);
	json_text(json, "commit", run->commit);
	json_text(json, "job_url", run->job_url);
	json_end_object(json);
	arena_close(scratch);
}

void
series_as_json(struct buffer *out, const struct series_page *page)
{
	struct json *json = open_list(out, "series");

	VEC_EACH(series, &page->series) {
		json_begin_object(json, NULL);
		json_text(json, "name", series->name);
		json_integer(json, "runs", series->run_count);
		json_integer(json, "open_alerts", series->open_alerts);
		if (series->latest.number)
			write_run(json, "latest", series->name, &series->latest);
		else
			json_text(json, "latest", NULL);

		json_end_object(json);
	}
	close_list(json, page->next);
}

void
runs_as_json(struct buffer *out, const char *series, const struct run_page *page)
{
	struct json *json = open_list(out, "runs");

	VEC_EACH(run, &page->runs)
		write_run(json, NULL, series, run);
	close_list(json, page->next);
}

void
trend_as_json(struct buffer *out, const struct trend *trend)
{
	struct arena *scratch = arena_open();
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_text(json, "series", trend->series);
	json_text(json, "key", trend->key);
	json_begin_array(json, "history");
	VEC_EACH(point, &trend->points) {
		json_begin_object(json, NULL);
		json_text(json, "run", run_name_text(scratch, trend->series, point->run.number));
		json_seconds(json, "duration_s", point->duration);
		json_bool(json, "finished", point->finished);
		json_text(json, "verdict", verdict_name(point->run.verdict));
		json_text(json, "commit", point->run.commit);
		json_date(json, "received_at", point->run.received_at);
		json_date(json, "started_at", point->run.started_at);
		json_end_object(json);
	}
	close_list(json, trend->next);
	arena_close(scratch);
}

void
alert_as_json(struct json *json, const char *name, const struct alert *alert)
{
	json_begin_object(json, name);
	json_integer(json, "id", alert->id);
	json_text(json, "series", alert->series);
	json_text(json, "key", alert->key);
	json_text(json, "state", alert_state_name(alert->state));
	json_integer(json, "opened_run", alert->opened_run);
	json_integer(json, "first_run", alert->first_run);
	json_ordinal(json, "closed_run", alert->closed_run);
	json_date(json, "opened_at", alert->opened_at);
	json_date(json, "changed_at", alert->changed_at);
	json_seconds(json, "before_s", alert->usual);
	json_seconds(json, "after_s", alert->now);
	json_seconds(json, "cost_s", alert->cost);
	json_text(json, "reason", alert->reason);
	json_text(json, "good_commit", alert->good_commit);
	json_text(json, "slow_commit", alert->slow_commit);
	json_text(json, "note", alert->note);
	json_seconds(json, "current_s", alert->current);
	json_date(json, "onset_at", alert->onset_at ? alert->onset_at : MSEC_UNKNOWN);
	json_ordinal(json, "incident", alert->incident);
	json_begin_array(json, "events");
	VEC_EACH(entry, &alert->entries) {
		json_begin_object(json, NULL);
		json_date(json, "at", entry->at);
		json_text(json, "action", alert_action_name(entry->action));
		json_text(json, "by", entry->by);
		json_text(json, "note", entry->note);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void
alerts_as_json(struct buffer *out, const struct alert_page *page)
{
	struct json *json = open_list(out, "alerts");

	VEC_EACH(alert, &page->alerts)
		alert_as_json(json, NULL, alert);
	close_list(json, page->next);
}

void
event_as_json(struct buffer *out, const struct alert_event *event)
{
	struct json *json = open_list(out, "alerts");

	alert_as_json(json, NULL, &event->alert);
	close_list(json, event->cursor);
}

void
done_as_json(struct buffer *out, const char *what, const char *name)
{
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_text(json, what, name);
	json_close(json);
}

void
replay_as_json(struct buffer *out, const struct replay_report *report)
{
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_integer(json, "runs", (int64_t)report->runs.count);
	json_begin_array(json, "alerts");
	VEC_EACH(alert, &report->alerts)
		alert_as_json(json, NULL, alert);
	json_end_array(json);
	json_begin_array(json, "verdicts");
	VEC_EACH(run, &report->runs)
		json_text(json, NULL, verdict_name(run->verdict));
	json_end_array(json);
	json_close(json);
}
