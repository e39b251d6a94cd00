/* OTLP/JSON: one trace, with a span for the run and one for each step that the log places. */
#include <inttypes.h>
#include <xxhash.h>

#include "core/base/json.h"
#include "core/base/version.h"
#include "core/report/report.h"

enum {
	SPAN_KIND_INTERNAL = 1,
	STATUS_CODE_ERROR = 2,
};

struct spans {
	struct json *json;
	struct arena *arena;
	const struct profile *profile;
	const struct diff *diff; /* NULL for `show` */
	enum verdict verdict;
	uint64_t seed;
	const char *trace_id;
};

static void
begin_attribute(struct json *json, const char *key)
{
	json_begin_object(json, NULL);
	json_text(json, "key", key);
	json_begin_object(json, "value");
}

static void
end_attribute(struct json *json)
{
	json_end_object(json);
	json_end_object(json);
}

/* These leave out what is unknown. */
static void
text_attribute(struct json *json, const char *key, const char *text)
{
	if (!text)
		return;
	begin_attribute(json, key);
	json_text(json, "stringValue", text);
	end_attribute(json);
}

static void
seconds_attribute(struct json *json, const char *key, msec time)
{
	if (!msec_known(time))
		return;
	begin_attribute(json, key);
	json_seconds(json, "doubleValue", time);
	end_attribute(json);
}

static void
flag_attribute(struct json *json, const char *key, bool flag)
{
	begin_attribute(json, key);
	json_bool(json, "boolValue", flag);
	end_attribute(json);
}

static void
count_attribute(const struct spans *spans, const char *key, size_t count)
{
	if (count == 0)
		return;
	begin_attribute(spans->json, key);
	json_text(spans->json, "intValue", arena_printf(spans->arena, "%zu", count));
	end_attribute(spans->json);
}

/* Ids come from the run's contents, so that a run exported twice is the same trace. */
static void
derive_ids(struct spans *spans, const char *service)
{
	const struct run *run = spans->profile->run;
	uint64_t seed = XXH3_64bits_withSeed(service, strlen(service), (uint64_t)run->started_at);

	VEC_EACH(step, &run->steps)
		seed = XXH3_64bits_withSeed(step->key, strlen(step->key),
		                            seed ^ (uint64_t)step->duration);
	spans->seed = seed;
	spans->trace_id = arena_printf(spans->arena, "%016" PRIx64 "%016" PRIx64,
	                               (uint64_t)run->started_at, seed | 1);
}

/* The run is NO_STEP. The low half is the index, so no two are alike and none is zero. */
static const char *
span_id(const struct spans *spans, int32_t step)
{
	return arena_printf(spans->arena, "%08" PRIx32 "%08" PRIx32, (uint32_t)spans->seed,
	                    (uint32_t)(step + 2));
}

static void
write_time(const struct spans *spans, const char *name, msec offset)
{
	json_text(spans->json, name,
	          arena_printf(spans->arena, "%" PRId64 "000000",
	                       spans->profile->run->started_at + offset));
}

/* Leaves the span's attributes open. */
static void
begin_span(const struct spans *spans, int32_t step, const char *name, msec start, msec end)
{
	const struct step *steps = spans->profile->run->steps.items;
	struct json *json = spans->json;

	json_begin_object(json, NULL);
	json_text(json, "traceId", spans->trace_id);
	json_text(json, "spanId", span_id(spans, step));
	if (step != NO_STEP) {
		do
			step = steps[step].parent;
		while (step != NO_STEP && !msec_known(step_end(&steps[step])));
		json_text(json, "parentSpanId", span_id(spans, step));
	}
	json_text(json, "name", name);
	json_integer(json, "kind", SPAN_KIND_INTERNAL);
	write_time(spans, "startTimeUnixNano", start);
	write_time(spans, "endTimeUnixNano", end);
	json_begin_array(json, "attributes");
}

/* `error` is NULL unless it failed. */
static void
end_span(struct json *json, const char *error)
{
	json_end_array(json);
	if (error) {
		json_begin_object(json, "status");
		json_integer(json, "code", STATUS_CODE_ERROR);
		json_text(json, "message", error);
		json_end_object(json);
	}
	json_end_object(json);
}

/* What reading the trace back needs to judge the step as before. */
static void
write_traits(struct json *json, const struct step *step)
{
	const struct {
		const char *key;
		bool is_set;
	} traits[] = {{"lapwing.group", step->group},
	              {"lapwing.background", step->background},
	              {"lapwing.continuous", step->continuous},
	              {"lapwing.manual", step->manual}};

	for (size_t i = 0; i < COUNT_OF(traits); i++) {
		if (traits[i].is_set)
			flag_attribute(json, traits[i].key, true);
	}
	text_attribute(json, "lapwing.lock", step->lock);
	seconds_attribute(json, "lapwing.resolution_s", step->resolution);
}

static void
write_step(const struct spans *spans, const struct step *step, const struct change *change)
{
	const struct timing *timing = profile_timing(spans->profile, step);
	const char *outcome = step_outcome_name(step->outcome);
	struct json *json = spans->json;

	if (!msec_known(step_end(step)))
		return;
	begin_span(spans, (int32_t)(step - spans->profile->run->steps.items), step->key,
	           step->start, step_end(step));
	text_attribute(json, "lapwing.outcome", outcome);
	flag_attribute(json, "lapwing.critical", timing->critical);
	flag_attribute(json, "lapwing.lower_bound", step->lower_bound);
	seconds_attribute(json, "lapwing.slack_s", timing->slack);
	seconds_attribute(json, "lapwing.wait_s", step->wait);
	count_attribute(spans, "lapwing.attempts", step->attempts);
	count_attribute(spans, "lapwing.line", step->line);
	write_traits(json, step);
	if (change && spans->diff->baseline)
		text_attribute(json, "lapwing.change", change_kind_name(change->kind));
	if (change && change->before)
		seconds_attribute(json, "lapwing.before_s", change->before->duration);
	end_span(json, step->outcome != STEP_FAILED ? NULL : step->error ? step->error : outcome);
}

static void
write_spans(const struct spans *spans)
{
	const struct run *run = spans->profile->run;
	const struct change **changes =
		ARENA_ARRAY(spans->arena, const struct change *, run->steps.count);
	const char *outcome = run_outcome_name(run->outcome);
	struct json *json = spans->json;
	size_t unplaced = 0;

	VEC_EACH(step, &run->steps)
		unplaced += !msec_known(step_end(step));
	begin_span(spans, NO_STEP, run->title ? run->title : run->format, 0, run->duration);
	text_attribute(json, "lapwing.outcome", outcome);
	text_attribute(json, "lapwing.kind", run_kind_name(run->kind));
	seconds_attribute(json, "lapwing.resolution_s", run->resolution);
	count_attribute(spans, "lapwing.steps_left_out", unplaced);
	if (spans->diff) {
		text_attribute(json, "lapwing.verdict", verdict_name(spans->verdict));
		text_attribute(json, "lapwing.basis", basis_name(spans->diff->basis));
		seconds_attribute(json, "lapwing.before_s", spans->diff->before);
		seconds_attribute(json, "lapwing.delta_s", spans->diff->delta);
		VEC_EACH(change, &spans->diff->changes) {
			if (change->after)
				changes[change->after - run->steps.items] = change;
		}
	}
	end_span(json, run->outcome == RUN_OK ? NULL : run->error ? run->error : outcome);
	for (size_t i = 0; i < run->steps.count; i++)
		write_step(spans, &run->steps.items[i], changes[i]);
}

static void
write_resource(const struct spans *spans, const char *service, const char *name)
{
	const struct run *run = spans->profile->run;
	struct json *json = spans->json;

	json_begin_object(json, "resource");
	json_begin_array(json, "attributes");
	text_attribute(json, "service.name", service);
	text_attribute(json, "lapwing.run", name);
	VEC_EACH(label, &run->labels)
		text_attribute(json, arena_printf(spans->arena, "lapwing.label.%s", label->name),
		               label->value);
	json_end_array(json);
	json_end_object(json);
}

static void
write_trace(struct buffer *out, struct spans spans, const char *series, const char *name)
{
	const char *service = series ? series : spans.profile->run->format;
	struct json *json = spans.json = json_open(out);

	spans.arena = arena_open();
	derive_ids(&spans, service);
	json_begin_array(json, "resourceSpans");
	json_begin_object(json, NULL);
	write_resource(&spans, service, name);
	json_begin_array(json, "scopeSpans");
	json_begin_object(json, NULL);
	json_begin_object(json, "scope");
	json_text(json, "name", "lapwing");
	json_text(json, "version", LAPWING_VERSION);
	json_end_object(json);
	json_begin_array(json, "spans");
	write_spans(&spans);
	json_end_array(json);
	json_end_object(json);
	json_end_array(json);
	json_end_object(json);
	json_end_array(json);
	json_close(json);
	arena_close(spans.arena);
}

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	write_trace(out, (struct spans){.profile = report->profile}, NULL, report->name);
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	write_trace(out,
	            (struct spans){.profile = report->diff->profile,
	                           .diff = report->diff,
	                           .verdict = report->judgement.verdict},
	            report->series, report->after_name);
}

const struct renderer otlp_renderer = {
	.name = "otlp", .needs = NEEDS_DATES, .show = render_show, .diff = render_diff};
