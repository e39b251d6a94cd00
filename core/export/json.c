/* The JSON of `show`, `diff` and `submit`. Fields may be added, but never changed or removed. */
#include "core/base/json.h"
#include "core/export/period.h"
#include "core/report/report.h"

enum {
	MOST_BLANKS = 20
};

static const char *
key_at(const struct run *run, int32_t index)
{
	return index == NO_STEP ? NULL : run->steps.items[index].key;
}

static void
write_keys(struct json *json, const char *name, const struct run *run, const step_list *steps)
{
	json_begin_array(json, name);
	VEC_EACH(index, steps)
		json_text(json, NULL, key_at(run, *index));
	json_end_array(json);
}

static void
write_step(struct json *json, const struct profile *profile, const struct step *step)
{
	const struct run *run = profile->run;
	const struct timing *timing = profile_timing(profile, step);

	json_begin_object(json, NULL);
	json_text(json, "key", step->key);
	json_text(json, "parent", key_at(run, step->parent));
	json_seconds(json, "start_s", step->start);
	json_seconds(json, "duration_s", step->duration);
	json_seconds(json, "wait_s", step->wait);
	json_bool(json, "lower_bound", step->lower_bound);
	json_integer(json, "attempts", step->attempts);
	json_ordinal(json, "line", step->line);
	json_text(json, "outcome", step_outcome_name(step->outcome));
	json_text(json, "error", step->error);
	json_seconds(json, "resolution_s", step->resolution);
	json_bool(json, "group", step->group);
	json_bool(json, "background", step->background);
	json_seconds(json, "slack_s", timing->slack);
	json_text(json, "predecessor", key_at(run, timing->predecessor));
	json_text(json, "link", link_name(timing->link));
	json_text(json, "file", run->sources.count ? run->sources.items[step->source] : NULL);
	json_text(json, "tool", step->tool);
	json_text(json, "name", step_name(run, step));
	json_ordinal(json, "key_version", step->key_version);
	json_bool(json, "manual", step->manual);
	json_end_object(json);
}

static void
write_blank(struct json *json, const char *name, const struct run *run, const struct blank *blank)
{
	json_begin_object(json, name);
	json_seconds(json, "start_s", blank->from);
	json_seconds(json, "duration_s", blank->to - blank->from);
	json_ordinal(json, "line", blank_line(run, blank));
	json_text(json, "after", key_at(run, blank->after));
	json_text(json, "before", key_at(run, blank->before));
	json_end_object(json);
}

static void
write_blanks(struct json *json, const struct profile *profile)
{
	json_seconds(json, "unnamed_s", profile->unnamed);
	json_begin_array(json, "unnamed");
	for (size_t i = 0; i < MIN(profile->blanks.count, MOST_BLANKS); i++)
		write_blank(json, NULL, profile->run, &profile->blanks.items[i]);
	json_end_array(json);
}

static void
write_note(struct json *json, const struct run *run, const struct note *note)
{
	json_begin_object(json, NULL);
	json_text(json, "key", key_at(run, note->step));
	json_text(json, "text", note->text);
	json_seconds(json, "at_s", note->at);
	json_integer(json, "count", note->count);
	json_ordinal(json, "line", note->line);
	json_end_object(json);
}

static void
write_links(struct json *json, const struct run *run)
{
	json_begin_array(json, "edges");
	VEC_EACH(edge, &run->edges) {
		json_begin_object(json, NULL);
		json_text(json, "key", key_at(run, edge->step));
		json_text(json, "needs", key_at(run, edge->needs));
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "notes");
	VEC_EACH(note, &run->notes)
		write_note(json, run, note);
	json_end_array(json);
}

static void
write_waits(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "waits");
	VEC_EACH(wait, &profile->waits) {
		json_begin_object(json, NULL);
		json_text(json, "key", key_at(profile->run, wait->step));
		json_seconds(json, "wait_s", wait->time);
		json_text(json, "waited_for", key_at(profile->run, wait->blocker));
		json_seconds(json, "held_s", wait->held);
		json_end_object(json);
	}
	json_end_array(json);
}

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	const struct run *run = report->profile->run;
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_text(json, "format", run->format);
	json_text(json, "kind", run_kind_name(run->kind));
	json_text(json, "title", run->title);
	json_text(json, "outcome", run_outcome_name(run->outcome));
	json_text(json, "error", run->error);
	json_date(json, "started_at", run->started_at);
	json_seconds(json, "duration_s", run->duration);
	json_integer(json, "runs_in_file", (int64_t)report->runs_in_file);
	json_texts(json, "warnings", &run->warnings);
	json_begin_object(json, "labels");
	VEC_EACH(label, &run->labels)
		json_text(json, label->name, label->value);
	json_end_object(json);
	json_begin_array(json, "steps");
	VEC_EACH(step, &run->steps)
		write_step(json, report->profile, step);
	json_end_array(json);
	write_links(json, run);
	write_waits(json, report->profile);
	write_blanks(json, report->profile);
	json_bool(json, "critical_path_inferred", report->profile->path_inferred);
	write_keys(json, "critical_path", run, &report->profile->critical_path);
	write_keys(json, "root_causes", run, &report->profile->root_causes);
	if (report->what_if) {
		json_begin_object(json, "what_if");
		json_seconds(json, "duration_s", range_middle(report->what_if->wall_time));
		json_seconds(json, "low_s", report->what_if->wall_time.low);
		json_seconds(json, "high_s", report->what_if->wall_time.high);
		json_text(json, "next_key", report->what_if->next_key);
		json_end_object(json);
	}
	json_close(json);
}

static msec
duration_of(const struct step *step)
{
	return step ? step->duration : MSEC_UNKNOWN;
}

/* The members that describe one step, then and now. */
static void
write_comparison(struct json *json, const struct change *change)
{
	json_seconds(json, "before_s", duration_of(change->before));
	json_seconds(json, "after_s", duration_of(change->after));
	json_bool(json, "lower_bound", change->after && change->after->lower_bound);
	json_ordinal(json, "before_line", change->before ? change->before->line : 0);
	json_ordinal(json, "after_line", change->after ? change->after->line : 0);
}

static void
write_cause(struct json *json, const struct run *run, const struct cause *cause)
{
	json_begin_object(json, NULL);
	json_text(json, "kind", cause_kind_name(cause->kind));
	json_text(json, "key", cause->key);
	json_seconds(json, "delta_s", cause->delta);
	json_text(json, "scope", cause_scope_name(cause->scope));
	json_integer(json, "count", (int64_t)cause->count);
	if (cause->blank)
		write_blank(json, "unnamed", run, cause->blank);
	if (cause->change) {
		write_comparison(json, cause->change);
		json_seconds(json, "absorbed_s", cause->absorbed);
		json_text(json, "waited_for", cause->waited_for);
		json_begin_array(json, "notes");
		VEC_EACH(note, &cause->notes)
			write_note(json, run, *note);
		json_end_array(json);
	}
	json_end_object(json);
}

static void
write_change(struct json *json, const struct profile *profile, const struct change *change)
{
	const struct step *after = change->after;

	json_begin_object(json, NULL);
	json_text(json, "key", change->key);
	json_text(json, "change", change_kind_name(change->kind));
	write_comparison(json, change);
	json_bool(json, "critical", after && profile_timing(profile, after)->critical);
	json_seconds(json, "slack_s", after ? profile_timing(profile, after)->slack : MSEC_UNKNOWN);
	if (after && after->error)
		json_text(json, "error", after->error);
	if (change->renamed)
		json_text(json, after ? "renamed_from" : "renamed_to", change->renamed->key);
	json_end_object(json);
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	const struct diff *diff = report->diff;
	const struct run *run = diff->profile->run;
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	if (report->series) {
		json_text(json, "series", report->series);
		json_text(json, "run", report->stored_as);
		json_text(json, "left_out", report->left_out);
		if (report->url)
			json_text(json, "url", report->url);
	}
	json_text(json, "verdict", verdict_name(report->judgement.verdict));
	json_text(json, "reason", report->judgement.reason);
	json_text(json, "outcome", run_outcome_name(run->outcome));
	json_text(json, "basis", basis_name(diff->basis));
	json_seconds(json, "before_s", diff->before);
	json_seconds(json, "after_s", diff->after);
	json_seconds(json, "delta_s", diff->delta);
	json_seconds(json, "unnamed_s", diff->profile->unnamed);
	json_integer(json, "baseline_runs", diff->baseline ? diff->baseline->run_count : 0);
	json_text(json, "commit_before", diff->commit_before);
	json_text(json, "commit_after", diff->commit_after);
	json_texts(json, "warnings", &diff->warnings);
	json_begin_array(json, "causes");
	VEC_EACH(cause, &diff->causes)
		write_cause(json, run, cause);
	json_end_array(json);
	json_begin_array(json, "off_path");
	VEC_EACH(change, &diff->off_path)
		json_text(json, NULL, (*change)->key);
	json_end_array(json);
	write_keys(json, "root_causes", run, &diff->profile->root_causes);
	json_begin_array(json, "steps");
	VEC_EACH(change, &diff->changes)
		write_change(json, diff->profile, change);
	json_end_array(json);
	json_close(json);
}

const struct renderer json_renderer = {.name = "json",
                                       .tells_what_if = true,
                                       .repeatable = true,
                                       .show = render_show,
                                       .diff = render_diff,
                                       .period = period_as_json};
