/*
 * OpenTelemetry traces in OTLP/JSON, as a Collector's file exporter and `-o otlp` write them:
 *     {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "5e4f...", "spanId": "eee4...",
 *         "parentSpanId": "acae...", "name": "apply", "startTimeUnixNano": "1798273341230050903",
 * Each trace is a run. A span is written when it ends, so children come before their parents.
 */
#include <math.h>
#include <stdlib.h>

#include "parsers/format.h"
#include "parsers/input/escapes.h"
#include "parsers/input/fields.h"
#include "parsers/nest/key.h"

enum {
	/* Of a span's flags: it is known that its parent is in another process. */
	REMOTE_PARENT = 0x300,
	/* A document's first key lies within so many bytes of its line. */
	BID_BYTES = 64,
	NUMBER_BYTES = 32,
};

enum field {
	FIELD_TRACE,
	FIELD_ID,
	FIELD_PARENT,
	FIELD_NAME,
	FIELD_START,
	FIELD_END,
	FIELD_FLAGS,
	FIELD_STATUS,
	FIELD_MESSAGE,
	FIELD_KEY,
	FIELD_VALUE,
};

/* Some writers keep the names of the protocol's definition. */
static const struct field_place span_places[] = {
	{FIELD_TRACE, {"traceId"}},
	{FIELD_TRACE, {"trace_id"}},
	{FIELD_ID, {"spanId"}},
	{FIELD_ID, {"span_id"}},
	{FIELD_PARENT, {"parentSpanId"}},
	{FIELD_PARENT, {"parent_span_id"}},
	{FIELD_NAME, {"name"}},
	{FIELD_START, {"startTimeUnixNano"}},
	{FIELD_START, {"start_time_unix_nano"}},
	{FIELD_END, {"endTimeUnixNano"}},
	{FIELD_END, {"end_time_unix_nano"}},
	{FIELD_FLAGS, {"flags"}},
	{FIELD_STATUS, {"status", "code"}},
	{FIELD_MESSAGE, {"status", "message"}},
};

static const struct field_place attribute_places[] = {
	{FIELD_KEY, {"key"}},
	{FIELD_VALUE, {"value", "stringValue"}},
	{FIELD_VALUE, {"value", "string_value"}},
	{FIELD_VALUE, {"value", "intValue"}},
	{FIELD_VALUE, {"value", "doubleValue"}},
	{FIELD_VALUE, {"value", "boolValue"}},
};

/* The attributes that are read, of a span or of its events. No other is kept. */
enum attribute {
	EXCEPTION_TYPE,
	EXCEPTION_MESSAGE,
	UNIT,
	HOST,
	PROGRAM,
	ARGUMENTS,
	OWN_OUTCOME,
	OWN_KIND,
	OWN_LEFT_OUT,
	OWN_WAIT,
	OWN_RESOLUTION,
	OWN_ATTEMPTS,
	OWN_LOCK,
	OWN_LOWER_BOUND,
	OWN_GROUP,
	OWN_BACKGROUND,
	OWN_CONTINUOUS,
	OWN_MANUAL,
	ATTRIBUTE_COUNT
};

static const char *const attribute_names[ATTRIBUTE_COUNT] = {
	[EXCEPTION_TYPE] = "exception.type",
	[EXCEPTION_MESSAGE] = "exception.message",
	[UNIT] = "unit_name",
	[HOST] = "ansible.task.host.name",
	[PROGRAM] = "binary",
	[ARGUMENTS] = "args",
	[OWN_OUTCOME] = "lapwing.outcome",
	[OWN_KIND] = "lapwing.kind",
	[OWN_LEFT_OUT] = "lapwing.steps_left_out",
	[OWN_WAIT] = "lapwing.wait_s",
	[OWN_RESOLUTION] = "lapwing.resolution_s",
	[OWN_ATTEMPTS] = "lapwing.attempts",
	[OWN_LOCK] = "lapwing.lock",
	[OWN_LOWER_BOUND] = "lapwing.lower_bound",
	[OWN_GROUP] = "lapwing.group",
	[OWN_BACKGROUND] = "lapwing.background",
	[OWN_CONTINUOUS] = "lapwing.continuous",
	[OWN_MANUAL] = "lapwing.manual",
};

struct traced_span {
	struct span *span;
	const char *name;
	const char *subject;   /* the unit or host that it is about; or NULL */
	const char *parent_id; /* NULL for a root */
	struct traced_span *parent;
	bool has_remote_parent;
	bool is_own;  /* Lapwing wrote it, so its name is a key */
	bool said_ok; /* most tools leave the status of a good span unset */
};

struct otlp_trace {
	struct draft *draft;
	struct map by_id;
	VEC(struct traced_span *) spans;
	bool is_own;
};

struct reader {
	struct fields span, attribute;
	VEC(char) attributes[ATTRIBUTE_COUNT]; /* of the open span */
	struct map by_id;
	VEC(struct otlp_trace *) traces;
	struct otlp_trace *latest;
	size_t unreadable;
};

static bool
is_item_of(const struct node *node, const char *list)
{
	return node->depth >= 2 && node->key.len == 0 && str_is(node->path[node->depth - 2], list);
}

static bool
is_span(const struct node *map)
{
	return is_item_of(map, "spans");
}

static bool
is_attribute(const struct node *map)
{
	return is_item_of(map, "attributes");
}

static const struct field_table span_table = {span_places, COUNT_OF(span_places), is_span,
                                              .most_bytes = TEXT_MAX_BYTES};
static const struct field_table attribute_table = {attribute_places, COUNT_OF(attribute_places),
                                                   is_attribute, .most_bytes = TEXT_MAX_BYTES};

static struct str
attribute(const struct reader *reader, enum attribute which)
{
	return (struct str){reader->attributes[which].items, reader->attributes[which].count};
}

static const char *
copy_or_null(struct arena *arena, struct str text)
{
	return text.len > 0 ? arena_str(arena, text) : NULL;
}

/* Unknown unless `text` is a number. A double holds a date to well within a millisecond. */
static int64_t
scaled(struct str text, double factor)
{
	char digits[NUMBER_BYTES] = {0}, *end;
	double value;

	if (text.len == 0 || text.len >= sizeof(digits))
		return MSEC_UNKNOWN;
	memcpy(digits, text.data, text.len);
	value = strtod(digits, &end) * factor;
	return !*end && value >= 0 && value <= (double)MSEC_LONGEST ? llround(value) : MSEC_UNKNOWN;
}

static msec
instant(struct str nanoseconds)
{
	return str_is(nanoseconds, "0") ? MSEC_UNKNOWN : scaled(nanoseconds, 1e-6);
}

static struct otlp_trace *
trace_for(struct parse *parse, struct reader *reader)
{
	void **slot = map_slot(parse->arena, &reader->by_id, reader->span.of[FIELD_TRACE]);
	struct otlp_trace *trace = *slot;

	if (!trace) {
		*slot = trace = ARENA_NEW(parse->arena, struct otlp_trace);
		trace->draft = parse_begin_run(parse);
		trace->draft->first_line = reader->span.line;
		*VEC_PUSH(parse->arena, &reader->traces) = trace;
	}
	return trace;
}

/* The root of Lapwing's own trace is the run, and no step. */
static void
read_own_run(const struct reader *reader, struct otlp_trace *trace, struct traced_span *root)
{
	struct draft *draft = trace->draft;

	trace->is_own = root->span->dropped = true;
	draft->title = root->name;
	draft->start = root->span->start;
	draft->end = root->span->end;
	draft->resolution = scaled(attribute(reader, OWN_RESOLUTION), SECOND);
	for (int i = 0; i < RUN_OUTCOME_COUNT; i++) {
		if (str_is(attribute(reader, OWN_OUTCOME), run_outcome_name((enum run_outcome)i)))
			draft->outcome = (enum run_outcome)i;
	}
	for (int i = 0; i < RUN_KIND_COUNT; i++) {
		if (str_is(attribute(reader, OWN_KIND), run_kind_name((enum run_kind)i)))
			draft->kind = (enum run_kind)i;
	}
	draft->error = root->span->error;
	if (attribute(reader, OWN_LEFT_OUT).len > 0)
		draft_warn(draft, "steps that the trace leaves out, as they had no start: %.*s",
		           STR_ARG(attribute(reader, OWN_LEFT_OUT)));
}

static void
read_own_step(struct arena *arena, const struct reader *reader, struct span *span)
{
	for (int i = 0; i < STEP_OUTCOME_COUNT; i++) {
		if (str_is(attribute(reader, OWN_OUTCOME), step_outcome_name((enum step_outcome)i)))
			span->outcome = (enum step_outcome)i;
	}
	span->wait = scaled(attribute(reader, OWN_WAIT), SECOND);
	span->resolution = msec_max(scaled(attribute(reader, OWN_RESOLUTION), SECOND), 1);
	span->attempts =
		(uint32_t)MIN(msec_max(scaled(attribute(reader, OWN_ATTEMPTS), 1), 1), INT32_MAX);
	span->lock = copy_or_null(arena, attribute(reader, OWN_LOCK));
	span->lower_bound = str_is(attribute(reader, OWN_LOWER_BOUND), "true");
	span->group = str_is(attribute(reader, OWN_GROUP), "true");
	span->background = str_is(attribute(reader, OWN_BACKGROUND), "true");
	span->continuous = str_is(attribute(reader, OWN_CONTINUOUS), "true");
	span->manual = str_is(attribute(reader, OWN_MANUAL), "true");
}

/* Terragrunt sets no status, and tells of a failure by an exception alone. */
static void
read_status(const struct reader *reader, struct draft *draft, struct traced_span *traced)
{
	struct str status = reader->span.of[FIELD_STATUS], error = reader->span.of[FIELD_MESSAGE];
	struct str exception = attribute(reader, EXCEPTION_MESSAGE);
	struct buffer scratch = {0};

	if (exception.len == 0)
		exception = attribute(reader, EXCEPTION_TYPE);
	if (error.len == 0)
		error = exception;
	/* Lapwing's own fills a status that has nothing to say with the outcome. */
	if (str_same(error, attribute(reader, OWN_OUTCOME)))
		error.len = 0;
	traced->said_ok = str_is(status, "1") || str_is(status, "STATUS_CODE_OK");
	if (str_is(status, "2") || str_is(status, "STATUS_CODE_ERROR") ||
	    (exception.len > 0 && !traced->said_ok))
		span_fail(draft, traced->span, without_escapes(error, &scratch));
	else if (msec_known(traced->span->end))
		traced->span->outcome = STEP_OK;
	buffer_free(&scratch);
}

/* Terragrunt gives every command of a unit one name, so its verb is added: "run_tofu apply". */
static const char *
name_of(struct arena *arena, const struct reader *reader)
{
	struct str name = reader->span.of[FIELD_NAME], arguments = attribute(reader, ARGUMENTS),
		   verb;

	if (attribute(reader, PROGRAM).len == 0 || !str_take(&arguments, "["))
		return arena_str(arena, name);
	verb = str_take_word(&arguments);
	str_take_suffix(&verb, "]");
	return str_only(verb, "abcdefghijklmnopqrstuvwxyz-")
	               ? arena_printf(arena, "%.*s %.*s", STR_ARG(name), STR_ARG(verb))
	               : arena_str(arena, name);
}

static void
add_span(struct parse *parse, struct reader *reader, uint32_t last_line)
{
	const struct str *fields = reader->span.of;
	msec start = instant(fields[FIELD_START]), end = instant(fields[FIELD_END]);
	struct arena *arena = parse->arena;
	struct traced_span *traced;
	struct otlp_trace *trace;
	void **slot;

	if (!fields[FIELD_TRACE].len || !fields[FIELD_ID].len || !msec_known(start) ||
	    (msec_known(end) && end < start)) {
		reader->unreadable++;
		return;
	}
	reader->latest = trace = trace_for(parse, reader);
	slot = map_slot(arena, &trace->by_id, fields[FIELD_ID]);
	/* An exporter that gets no answer sends its batch again. */
	if (*slot)
		return;
	*slot = *VEC_PUSH(arena, &trace->spans) = traced = ARENA_NEW(arena, struct traced_span);
	traced->span = draft_add_span(trace->draft, fields[FIELD_NAME], reader->span.line);
	traced->span->start = draft_clock(trace->draft, (struct stamp){STAMP_DATED, start, 1});
	traced->span->end = end;
	traced->name = name_of(arena, reader);
	traced->subject =
		copy_or_null(arena, attribute(reader, attribute(reader, UNIT).len ? UNIT : HOST));
	traced->is_own = attribute(reader, OWN_OUTCOME).len > 0;
	traced->has_remote_parent =
		(msec_max(scaled(fields[FIELD_FLAGS], 1), 0) & REMOTE_PARENT) == REMOTE_PARENT;
	if (!str_only(fields[FIELD_PARENT], "0"))
		traced->parent_id = copy_or_null(arena, fields[FIELD_PARENT]);
	trace->draft->last_line = last_line;
	read_status(reader, trace->draft, traced);
	if (traced->is_own && !traced->parent_id)
		read_own_run(reader, trace, traced);
	else if (traced->is_own)
		read_own_step(arena, reader, traced->span);
}

static void
keep_attribute(struct arena *arena, struct reader *reader)
{
	struct str value = reader->attribute.of[FIELD_VALUE];
	int index = str_index(reader->attribute.of[FIELD_KEY], attribute_names, ATTRIBUTE_COUNT);

	if (index < 0)
		return;
	reader->attributes[index].count = 0;
	for (size_t i = 0; i < value.len; i++)
		*VEC_PUSH(arena, &reader->attributes[index]) = value.data[i];
}

/* A table passes over what it does not know, so each is shown only its own part of a span. */
static bool
is_among_attributes(const struct fields *span, const struct node *node)
{
	return span->open && node->depth > span->depth + 1 &&
	       (str_is(node->path[span->depth], "attributes") ||
	        str_is(node->path[span->depth], "events"));
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	struct reader *reader = state;

	if (is_among_attributes(&reader->span, node)) {
		if (fields_read(parse->arena, &reader->attribute, &attribute_table, node))
			keep_attribute(parse->arena, reader);
		return;
	}
	if (node->kind == NODE_BEGIN_MAP && is_span(node)) {
		for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
			reader->attributes[i].count = 0;
	}
	if (fields_read(parse->arena, &reader->span, &span_table, node))
		add_span(parse, reader, node->line);
}

static const char *
subject_of(const struct traced_span *traced)
{
	for (int depth = 0; traced && depth < RUN_MAX_DEPTH; depth++, traced = traced->parent) {
		if (traced->subject)
			return traced->subject;
	}
	return NULL;
}

/* "PARENT/NAME [SUBJECT]". A root's name often counts builds, so it is in no other key. */
static const char *
key_of(struct arena *arena, const struct traced_span *traced)
{
	const struct traced_span *parent = traced->parent;
	const char *subject = subject_of(traced);
	struct str key =
		(traced->parent_id ? key_of_name : key_of_command)(arena, str_of(traced->name));

	if (parent && parent->parent_id)
		key = str_of(arena_printf(arena, "%s/%s",
		                          key_of_name(arena, str_of(parent->name)).data, key.data));
	return subject ? arena_printf(arena, "%s [%s]", key.data, subject) : key.data;
}

/* Not every tool passes a failure up. One that other work follows was dealt with. */
static bool
ends_in_failure(const struct otlp_trace *trace)
{
	msec last_start = MSEC_UNKNOWN, failed_at = MSEC_UNKNOWN;

	VEC_EACH(item, &trace->spans) {
		const struct span *span = (*item)->span;
		const struct traced_span *parent = (*item)->parent;

		if (!(*item)->parent_id && span->outcome == STEP_FAILED)
			return true;
		if (!parent || parent->parent_id || parent->said_ok)
			continue;
		last_start = msec_max(last_start, span->start);
		if (span->outcome == STEP_FAILED)
			failed_at = msec_max(failed_at, msec_max(span->end, span->start + 1));
	}
	return msec_known(failed_at) && failed_at > last_start;
}

static void
judge(const struct otlp_trace *trace)
{
	struct draft *draft = trace->draft;
	size_t roots = 0, orphans = 0, failed = 0, unfinished = 0;

	VEC_EACH(item, &trace->spans) {
		if (!(*item)->parent_id && roots++ == 0)
			draft->title = (*item)->name;
		orphans += (*item)->parent_id && !(*item)->parent;
		failed += (*item)->span->outcome == STEP_FAILED;
		unfinished += (*item)->span->outcome == STEP_UNFINISHED;
	}
	if (ends_in_failure(trace))
		draft->outcome = RUN_FAILED;
	else if (roots > 0 && unfinished == 0)
		draft->outcome = RUN_OK;
	if (orphans > 0)
		draft_warn(draft, "spans whose parent is not in the file: %zu%s", orphans,
		           roots ? "" : "; with no root span, the trace may not be over");
	if (draft->outcome == RUN_OK && failed > 0)
		draft_warn(draft, "spans that failed without failing the trace: %zu", failed);
}

static void
close_trace(struct arena *arena, const struct otlp_trace *trace)
{
	VEC_EACH(item, &trace->spans) {
		struct traced_span *traced = *item;

		traced->parent = traced->parent_id
		                         ? map_get(&trace->by_id, str_of(traced->parent_id))
		                         : NULL;
		traced->span->parent = traced->parent ? traced->parent->span : NULL;
		/* The process was given a trace to join, and is all that the file is about. */
		if (!traced->parent && traced->has_remote_parent)
			traced->parent_id = NULL;
	}
	VEC_EACH(item, &trace->spans) {
		const struct span *span = (*item)->span;

		if (!(*item)->is_own)
			(*item)->span->key = key_of(arena, *item);
		if (!trace->is_own)
			trace->draft->start = msec_min(trace->draft->start, span->start);
	}
	if (!trace->is_own)
		judge(trace);
}

static int
compare_drafts(const void *left, const void *right)
{
	const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;

	return a->start != b->start ? COMPARE(a->start, b->start)
	                            : COMPARE(a->first_line, b->first_line);
}

static void
finish(struct parse *parse, void *state)
{
	struct reader *reader = state;

	if (reader->unreadable > 0)
		parse_warn(parse,
		           "spans left out, as they lack ids or a start, or end before it: %zu",
		           reader->unreadable);
	VEC_EACH(trace, &reader->traces)
		close_trace(parse->arena, *trace);
	if (parse->damaged && reader->latest && reader->latest->draft->outcome == RUN_OK)
		reader->latest->draft->outcome = RUN_INCOMPLETE;
	VEC_SORT(&parse->drafts, compare_drafts);
}

static int
bid(const struct line *line)
{
	struct str text = str_first(line->text, BID_BYTES);

	if (!str_starts(text, "\"") && !str_starts(text, "{") && !str_starts(text, "["))
		return BID_NONE;
	/* Attributes may hold any other format's words. */
	return str_has(text, "\"resourceSpans\"") || str_has(text, "\"resource_spans\"")
	               ? BID_DECISIVE
	               : BID_NONE;
}

static const struct form form = {
	.name = "json",
	.summary = "OpenTelemetry traces in OTLP/JSON, and Lapwing's own -o otlp",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct reader),
	.bid = bid,
	.node = read_node,
	.finish = finish,
};

static const struct form *const forms[] = {&form, NULL};

const struct format otlp_format = {.name = "otlp", .key_version = 1, .forms = forms};
