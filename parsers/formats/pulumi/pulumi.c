/*
 * Pulumi 3, as engine events (`pulumi up --json`, `--event-log`) and as text (`--non-interactive`):
 *     {"timestamp": 1648798256, "resourcePreEvent": {"metadata": {"op": "create", "urn": "..."}}}
 *      +  aws:s3:Bucket site creating (0s)
 *      +  aws:s3:Bucket site created (5s)
 * Each preview, update, refresh and destroy is a run. Inputs and outputs are never looked at.
 */
#include <stdio.h>
#include <strings.h>

#include "parsers/format.h"
#include "parsers/input/escapes.h"
#include "parsers/input/fields.h"

#define STACK_TYPE "pulumi:pulumi:Stack"
#define REFRESH " (refresh)"
#define DESTROY " (destroy)"

/* The "replace" between the two halves of a replacement takes no time, and is no step. */
static const struct action {
	const char *op;    /* in events */
	const char *doing; /* in text; those that begin with another's words come before it */
	const char *done;
	const char *suffix; /* of the key */
} actions[] = {
	{"create-replacement", "creating replacement", "created replacement", ""},
	{"create", "creating", "created", ""},
	{"update", "updating", "updated", ""},
	{"delete-replaced", "deleting original", "deleted original", DESTROY},
	{"delete", "deleting", "deleted", DESTROY},
	{"import-replacement", "importing replacement", "imported replacement", ""},
	{"import", "importing", "imported", ""},
	{"refresh", "refreshing", "refresh", REFRESH},
	{"read-replacement", "reading for replacement", "read for replacement", " (read)"},
	{"read", "reading", "read", " (read)"},
};

/* Found by its URN or, in text, by its type and name. */
struct managed {
	const char *key;
	const char *parent; /* a URN; or NULL */
	const char *error;  /* the first that was reported for it */
	bool is_component;
	bool is_timed;     /* its start row printed a time */
	uint32_t overlaps; /* operations that began during `latest`, such as deletes of older copies
	                    */
	struct span *group;            /* of a component that holds steps */
	struct span *latest;           /* its latest operation */
	const struct action *action;   /* of `latest` */
	const struct action *ended_as; /* a refresh ends under the name of what it found */
};

struct operation {
	struct managed *resource;
	struct span *span;
};

struct update {
	struct draft *draft; /* NULL between runs */
	struct map by_name;
	VEC(struct operation) operations;
	const char *error; /* the first that belongs to no resource */
	bool is_preview;
	bool failed;
};

static struct managed *
resource_for(struct update *update, struct str name)
{
	struct arena *arena = update->draft->parse->arena;
	void **slot = map_slot(arena, &update->by_name, name);

	return *slot = *slot ? *slot : ARENA_NEW(arena, struct managed);
}

static bool
is_working(const struct managed *resource)
{
	return resource && resource->latest && resource->latest->outcome == STEP_UNFINISHED;
}

static void
begin_operation(struct update *update, struct managed *resource, const struct action *action,
                msec at, uint32_t line)
{
	struct arena *arena = update->draft->parse->arena;

	resource->action = action;
	resource->latest = draft_add_span(
		update->draft, str_of(arena_printf(arena, "%s%s", resource->key, action->suffix)),
		line);
	resource->latest->start = at;
	*VEC_PUSH(arena, &update->operations) = (struct operation){resource, resource->latest};
}

static void
end_operation(struct update *update, struct managed *resource, bool failed, msec at, uint32_t line)
{
	resource->latest->outcome = failed ? STEP_FAILED : STEP_OK;
	resource->latest->end = at;
	resource->latest->end_line = line;
	update->failed |= failed;
}

static void
keep_error(struct update *update, const char **error, struct str message)
{
	if (!*error && message.len > 0)
		*error = draft_excerpt(update->draft, message);
}

/* The nearest component around it. A child of a real resource begins after that has ended. */
static struct span *
group_around(struct update *update, const struct managed *resource, uint32_t line, int depth)
{
	struct managed *parent =
		resource->parent ? map_get(&update->by_name, str_of(resource->parent)) : NULL;

	if (!parent || !parent->key || depth == RUN_MAX_DEPTH)
		return NULL;
	if (!parent->is_component)
		return group_around(update, parent, line, depth + 1);
	if (!parent->group) {
		parent->group = draft_add_span(update->draft, str_of(parent->key), line);
		parent->group->group = true;
		parent->group->parent = group_around(update, parent, line, depth + 1);
	}
	return parent->group;
}

/* Pulumi sums up a failed update too, so `summed_up` alone is no success. */
static void
close_update(struct update *update, bool summed_up)
{
	struct draft *draft = update->draft;
	bool blamed = false, unfinished = false;

	if (!draft)
		return;
	VEC_EACH(operation, &update->operations) {
		struct span *span = operation->span;

		span->parent = group_around(update, operation->resource, span->line, 0);
		if (span->outcome == STEP_FAILED)
			span->error = operation->resource->error;
		blamed |= span->outcome == STEP_FAILED;
		unfinished |= span->outcome == STEP_UNFINISHED && !span->dropped;
	}
	if (update->failed)
		draft_fail(draft, str_of(blamed ? NULL : update->error));
	else if (summed_up && !unfinished)
		draft->outcome = RUN_OK;
	if (update->is_preview)
		draft->kind = RUN_AUXILIARY;
	draft->preparatory = update->is_preview;
	draft->removes = draft->kind == RUN_TEARDOWN;
	*update = (struct update){0};
}

static void
begin_update(struct parse *parse, struct update *update, uint32_t line)
{
	close_update(update, false);
	update->draft = parse_begin_run(parse);
	update->draft->first_line = update->draft->last_line = line;
}

enum field {
	FIELD_TIME,
	FIELD_OP,
	FIELD_URN,
	FIELD_PARENT,
	FIELD_CUSTOM,
	FIELD_PREVIEW,
	FIELD_SEVERITY,
	FIELD_MESSAGE,
	FIELD_SECONDS,
	FIELD_CORRUPT,
	FIELD_RESULT,
};

#define OPERATION_PLACES(event)                                                                    \
	{FIELD_OP, {event, "metadata", "op"}}, {FIELD_URN, {event, "metadata", "urn"}},            \
		{FIELD_PARENT, {event, "metadata", "old", "parent"}},                              \
		{FIELD_PARENT, {event, "metadata", "new", "parent"}},                              \
		{FIELD_CUSTOM, {event, "metadata", "old", "custom"}},                              \
		{FIELD_CUSTOM, {event, "metadata", "new", "custom"}},                              \
	{                                                                                          \
		FIELD_PREVIEW,                                                                     \
		{                                                                                  \
			event, "planning"                                                          \
		}                                                                                  \
	}

static const struct field_place places[] = {
	{FIELD_TIME, {"timestamp"}},
	OPERATION_PLACES("resourcePreEvent"),
	OPERATION_PLACES("resOutputsEvent"),
	OPERATION_PLACES("resOpFailedEvent"),
	{FIELD_URN, {"diagnosticEvent", "urn"}},
	{FIELD_SEVERITY, {"diagnosticEvent", "severity"}},
	{FIELD_MESSAGE, {"diagnosticEvent", "message"}},
	{FIELD_SECONDS, {"summaryEvent", "durationSeconds"}},
	{FIELD_CORRUPT, {"summaryEvent", "maybeCorrupt"}},
	{FIELD_PREVIEW, {"summaryEvent", "isPreview"}},
	{FIELD_RESULT, {"summaryEvent", "result"}},
};

enum event {
	EVENT_OTHER = -1,
	EVENT_PRELUDE,
	EVENT_BEGIN,
	EVENT_END,
	EVENT_FAILURE,
	EVENT_DIAGNOSTIC,
	EVENT_SUMMARY,
};

static const char *const event_names[] = {"preludeEvent",     "resourcePreEvent", "resOutputsEvent",
                                          "resOpFailedEvent", "diagnosticEvent",  "summaryEvent"};

/* Events stand alone, or in a list. */
static bool
is_event(const struct node *map)
{
	return map->depth <= 2 && map->key.len == 0;
}

static const struct field_table table = {places, COUNT_OF(places), is_event,
                                         .most_bytes = TEXT_MAX_BYTES};

struct event_reader {
	struct update update;
	struct fields fields;
	enum event event;
	bool has_kind;
};

/*
 * "urn:pulumi:STACK::PROJECT::PARENT_TYPE$aws:s3/bucket:Bucket::site" is "aws:s3:Bucket site", as
 * in text. NULL for the stack.
 */
static const char *
key_of_urn(struct arena *arena, struct str urn)
{
	struct str skipped, type, module, file, class;

	if (!str_take_until(&urn, "::", &skipped) || !str_take_until(&urn, "::", &skipped) ||
	    !str_take_until(&urn, "::", &type) || str_is(type, STACK_TYPE))
		return NULL;
	skipped = type;
	str_take_last(&skipped, "$", &type);
	module = type;
	if (str_take_last(&module, ":", &class) && str_take_last(&module, "/", &file) &&
	    file.len == class.len && strncasecmp(file.data, class.data, file.len) == 0)
		return arena_printf(arena, "%.*s:%.*s %.*s", STR_ARG(module), STR_ARG(class),
		                    STR_ARG(urn));
	return arena_printf(arena, "%.*s %.*s", STR_ARG(type), STR_ARG(urn));
}

static const struct action *
action_of_op(struct str op)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		if (str_is(op, actions[i].op))
			return &actions[i];
	}
	return NULL;
}

static void
read_operation(struct event_reader *reader, msec at)
{
	const struct str *fields = reader->fields.of;
	const struct action *action = action_of_op(fields[FIELD_OP]);
	struct update *update = &reader->update;
	struct managed *resource = resource_for(update, fields[FIELD_URN]);
	struct arena *arena = update->draft->parse->arena;

	if (!resource->key) {
		resource->key = key_of_urn(arena, fields[FIELD_URN]);
		resource->parent = arena_str(arena, fields[FIELD_PARENT]);
		resource->is_component = !str_is(fields[FIELD_CUSTOM], "true");
	}
	update->failed |= reader->event == EVENT_FAILURE;
	if (update->is_preview || !resource->key || resource->is_component)
		return;
	if (!is_working(resource)) {
		if (reader->event == EVENT_BEGIN && action)
			begin_operation(update, resource, action, at, reader->fields.line);
	} else if (reader->event == EVENT_BEGIN) {
		resource->overlaps++;
	} else if (reader->event == EVENT_END && resource->overlaps > 0) {
		resource->overlaps--;
	} else {
		end_operation(update, resource, reader->event == EVENT_FAILURE, at,
		              reader->fields.line);
	}
}

/* Colours are escapes, or marks such as "<{%reset%}>". */
static void
read_error(struct update *update, struct str urn, struct str message)
{
	struct buffer plain = {0}, scratch = {0};
	struct str part;

	for (; str_take_until(&message, "<{%", &part); str_take_until(&message, "%}>", &part))
		buffer_printf(&plain, "%.*s", STR_ARG(part));
	buffer_printf(&plain, "%.*s", STR_ARG(message));
	message = without_escapes(str_of(plain.data), &scratch);
	keep_error(update, &resource_for(update, urn)->error, message);
	keep_error(update, &update->error, message);
	update->failed = true;
	buffer_free(&plain);
	buffer_free(&scratch);
}

static msec
whole_seconds(struct str text)
{
	int64_t seconds;

	return str_take_number(&text, &seconds) && seconds <= MSEC_LONGEST / SECOND
	               ? seconds * SECOND
	               : MSEC_UNKNOWN;
}

/* Events do not name their command. An update registers its stack, and a destroy deletes it. */
static void
note_kind(struct event_reader *reader)
{
	struct str op = reader->fields.of[FIELD_OP];
	enum run_kind kind = str_is(op, "refresh") ? RUN_AUXILIARY
	                     : str_starts(op, "delete") || str_starts(op, "discard")
	                             ? RUN_TEARDOWN
	                             : RUN_DEPLOYMENT;
	struct draft *draft = reader->update.draft;

	draft->kind = reader->has_kind ? MIN(draft->kind, kind) : kind;
	reader->has_kind = true;
}

static void
read_event(struct parse *parse, struct event_reader *reader, uint32_t last_line)
{
	const struct str *fields = reader->fields.of;
	struct update *update = &reader->update;
	msec at = whole_seconds(fields[FIELD_TIME]);

	if (reader->event == EVENT_DIAGNOSTIC && !str_is(fields[FIELD_SEVERITY], "error"))
		return;
	if (!update->draft || (reader->event == EVENT_PRELUDE && reader->has_kind)) {
		begin_update(parse, update, reader->fields.line);
		reader->has_kind = false;
	}
	at = draft_tick(update->draft, at > 0 ? (struct stamp){STAMP_DATED, at, SECOND} : NO_STAMP);
	update->draft->last_line = last_line;
	update->is_preview |= str_is(fields[FIELD_PREVIEW], "true");
	if (reader->event == EVENT_BEGIN)
		note_kind(reader);
	if (reader->event == EVENT_DIAGNOSTIC) {
		read_error(update, fields[FIELD_URN], fields[FIELD_MESSAGE]);
	} else if (reader->event == EVENT_SUMMARY) {
		if (!msec_known(at))
			draft_warn(update->draft, "the events' timestamps are not Unix seconds, so "
			                          "steps have no times");
		update->draft->printed = whole_seconds(fields[FIELD_SECONDS]);
		update->failed |= str_is(fields[FIELD_CORRUPT], "true") ||
		                  (fields[FIELD_RESULT].len > 0 &&
		                   !str_is(fields[FIELD_RESULT], "succeeded"));
		close_update(update, true);
	} else if (reader->event != EVENT_PRELUDE) {
		read_operation(reader, at);
	}
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	struct event_reader *reader = state;

	if (node->kind == NODE_BEGIN_MAP && is_event(node))
		reader->event = EVENT_OTHER;
	else if (node->kind == NODE_BEGIN_MAP && node->depth == reader->fields.depth + 1)
		reader->event = str_index(node->key, event_names, COUNT_OF(event_names));
	if (fields_read(parse->arena, &reader->fields, &table, node) &&
	    reader->event != EVENT_OTHER)
		read_event(parse, reader, node->line);
}

static void
finish_events(struct parse *parse, void *state)
{
	close_update(&((struct event_reader *)state)->update, false);
}

static int
bid_events(const struct line *line)
{
	const size_t before_the_name = 80;
	struct str text = str_first(line->text, before_the_name), name;

	if ((!str_starts(text, "{") && !str_starts(text, "\"") && !str_starts(text, "[")) ||
	    !str_take_until(&text, "Event\":", &name))
		return BID_NONE;
	return str_ends(name, "\"prelude") || str_ends(name, "\"resourcePre") ||
	                       str_ends(name, "\"resOutputs")
	               ? BID_SURE
	               : BID_NONE;
}

/* " +  TYPE NAME STATUS (DURATION) INFO" */
struct row {
	struct str type;
	struct str name;
	const struct action *action; /* NULL for any other status */
	enum step_outcome outcome;
	msec printed;
};

struct text_reader {
	struct update update;
	struct managed *diagnosed; /* whose diagnostics are being listed */
	bool in_summary;
	bool has_changes; /* by its summary */
};

static const struct heading {
	const char *words;
	const char *title;
	enum run_kind kind;
} headings[] = {
	{"Updating (", "update", RUN_DEPLOYMENT},
	{"Importing (", "import", RUN_AUXILIARY},
	{"Destroying (", "destroy", RUN_TEARDOWN},
	{"Refreshing (", "refresh", RUN_AUXILIARY},
	{"Previewing update (", "preview", RUN_AUXILIARY},
	{"Previewing destroy (", "preview", RUN_AUXILIARY},
	{"Previewing refresh (", "preview", RUN_AUXILIARY},
	{"Previewing import (", "preview", RUN_AUXILIARY},
};

static const struct heading *
heading_of(struct str text)
{
	str_take_suffix(&text, ":");
	if (!str_take_suffix(&text, ")"))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(headings); i++) {
		if (str_take(&text, headings[i].words))
			return text.len > 0 && !is_digit(text.data[0]) && !str_has(text, " ")
			               ? &headings[i]
			               : NULL;
	}
	return NULL;
}

/* Takes the mark of the operation and the branches of a terminal's tree too. */
static bool
take_type(struct str *text, struct str *type)
{
	struct str rest, part;

	do
		*type = str_take_word(text);
	while (type->len > 0 && ((type->data[0] & 0x80) || str_only(*type, "+-~<>=*")));
	rest = *type;
	return type->len > 0 && type->data[0] >= 'A' && str_take_until(&rest, ":", &part) &&
	       str_take_until(&rest, ":", &part) && rest.len > 0 && rest.data[0] >= 'A' &&
	       !str_ends(rest, ":");
}

static bool
take_words(struct str *text, const char *words)
{
	struct str rest = *text;

	if (!str_take(&rest, words) || (rest.len > 0 && !str_only(str_first(rest, 1), " .[")))
		return false;
	*text = rest;
	return true;
}

static bool
read_status(struct str text, struct row *row)
{
	bool failed = str_take(&text, "**");

	for (size_t i = 0; i < COUNT_OF(actions) && !row->action; i++) {
		if (take_words(&text, actions[i].doing))
			row->outcome = failed ? STEP_FAILED : STEP_UNFINISHED;
		else if (!take_words(&text, actions[i].done))
			continue;
		row->action = &actions[i];
	}
	if (!row->action)
		return false;
	str_take(&text, "[retain]");
	if (!str_take(&text, " (") || !msec_take_duration(&text, &row->printed) ||
	    !str_take(&text, ")"))
		row->printed = MSEC_UNKNOWN;
	return true;
}

/* A name may hold blanks, so it ends at a status, or at the two blanks around an empty one. */
static bool
read_row(struct str text, struct row *row)
{
	struct str name;

	*row = (struct row){.outcome = STEP_OK, .printed = MSEC_UNKNOWN};
	if (!take_type(&text, &row->type))
		return false;
	name = str_trim_left(text);
	while (str_take_word(&text).len > 0 && !read_status(str_trim_left(text), row) &&
	       !str_starts(text, "  ") && !str_starts(text, " **"))
		continue;
	row->name = str_first(name, name.len - text.len);
	if (str_starts(str_trim_left(text), "**failed**"))
		row->outcome = STEP_FAILED;
	return name.len > 0;
}

static struct managed *
resource_of_row(struct update *update, struct str type, struct str name)
{
	char key[KEY_MAX_BYTES];
	struct managed *resource;

	snprintf(key, sizeof(key), "%.*s %.*s", STR_ARG(type), STR_ARG(name));
	resource = resource_for(update, str_of(key));
	if (!resource->key)
		resource->key = arena_strdup(update->draft->parse->arena, key);
	return resource;
}

/* A row is printed again with each message about it. */
static void
apply_row(struct update *update, const struct row *row, const struct line *line)
{
	msec at = draft_tick(update->draft, line->stamp);
	struct managed *resource;
	bool ends_refresh;

	update->draft->last_line = line->number;
	update->failed |= row->outcome == STEP_FAILED;
	if (update->is_preview || str_is(row->type, STACK_TYPE))
		return;
	resource = resource_of_row(update, row->type, row->name);
	ends_refresh = is_working(resource) && str_is(str_of(resource->action->suffix), REFRESH);
	if (row->outcome == STEP_UNFINISHED) {
		if (resource->action != row->action)
			begin_operation(update, resource, row->action, at, line->number);
		resource->is_timed = msec_known(row->printed);
		return;
	}
	if (!row->action && !ends_refresh)
		return;
	if (!is_working(resource) && resource->ended_as != row->action &&
	    resource->action != row->action)
		begin_operation(update, resource, row->action, MSEC_UNKNOWN, line->number);
	if (!is_working(resource))
		return;
	/* A component that never said it was done is closed at the very end, with no time. */
	resource->latest->dropped = resource->is_timed && row->outcome == STEP_OK &&
	                            !ends_refresh && !msec_known(row->printed);
	resource->ended_as = row->action;
	resource->latest->printed = row->printed;
	if (row->printed < SECOND && row->printed > 0)
		resource->latest->printed_resolution = SECOND / 100;
	end_operation(update, resource, row->outcome == STEP_FAILED, at, line->number);
}

/* A program's own output may say "error: " too, so that alone fails nothing. */
static void
read_text_error(struct text_reader *reader, const struct line *line, struct str message)
{
	static const char *const verdicts[] = {"update failed",   "preview failed",
	                                       "refresh failed",  "destroy failed",
	                                       "update canceled", "preview canceled"};
	struct update *update = &reader->update;

	if (reader->diagnosed)
		keep_error(update, &reader->diagnosed->error, message);
	keep_error(update, &update->error, message);
	update->failed |= str_index(message, verdicts, COUNT_OF(verdicts)) >= 0 ||
	                  (line->indented.len == line->text.len && update->by_name.count == 0);
}

static void
close_text(struct text_reader *reader, bool summed_up)
{
	/* The end of a component is not always printed. */
	VEC_EACH(operation, &reader->update.operations)
		operation->span->dropped |=
			summed_up && operation->span->outcome == STEP_UNFINISHED;
	close_update(&reader->update,
	             summed_up || (reader->in_summary && reader->update.is_preview));
	*reader = (struct text_reader){0};
}

static void
read_summary(struct text_reader *reader, const struct line *line)
{
	struct draft *draft = reader->update.draft;
	struct str text = line->text;
	msec printed;

	/* A preview prints no duration. */
	if (text.len == 0 && reader->update.is_preview) {
		close_text(reader, true);
		return;
	}
	reader->update.failed |= str_ends(text, " errored");
	reader->has_changes |= str_ends(text, " created") || str_ends(text, " updated") ||
	                       str_ends(text, " deleted") || str_ends(text, " replaced");
	if (!str_take(&text, "Duration: ") || !msec_take_duration(&text, &printed) ||
	    (line->unterminated && !str_ends(line->text, "s")))
		return;
	draft_tick(draft, line->stamp);
	draft->last_line = line->number;
	/* A clock also sees what comes before the engine starts. */
	if (msec_sub(draft->end, draft->start) < printed)
		draft->printed = printed;
	if (reader->has_changes && draft->spans.count == 0 && draft->kind != RUN_AUXILIARY)
		draft_warn(draft, "no line times a resource; leave out --diff, or pass --json");
	close_text(reader, true);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	const struct heading *heading = heading_of(line->text);
	struct text_reader *reader = state;
	struct update *update = &reader->update;
	struct str text = line->text;
	struct row row = {0};
	bool is_row = !heading && read_row(text, &row);

	if (heading || (is_row && row.action && parse->drafts.count == 0)) {
		close_text(reader, false);
		begin_update(parse, update, line->number);
	}
	if (heading) {
		update->draft->title = heading->title;
		update->draft->kind = heading->kind;
		update->is_preview = str_is(str_of(heading->title), "preview");
		draft_tick(update->draft, line->stamp);
	} else if (!update->draft) {
		return;
	} else if (reader->in_summary) {
		read_summary(reader, line);
	} else if (str_is(text, "Resources:")) {
		reader->in_summary = true;
		draft_tick(update->draft, line->stamp);
		update->draft->last_line = line->number;
	} else if (str_take(&text, "error: ")) {
		read_text_error(reader, line, text);
	} else if (is_row && str_take(&row.name, "(") && str_take_suffix(&row.name, "):")) {
		reader->diagnosed = resource_of_row(update, row.type, row.name);
	} else if (is_row && !reader->diagnosed && !line->unterminated) {
		apply_row(update, &row, line);
	}
}

static void
finish_text(struct parse *parse, void *state)
{
	close_text(state, false);
}

static bool
is_marked(struct str text)
{
	return str_starts(text, "+") || str_starts(text, "-") || str_starts(text, "~") ||
	       str_starts(text, "=");
}

static int
bid_text(const struct line *line)
{
	struct row row;

	if (heading_of(line->text))
		return BID_SURE;
	if (!is_marked(line->text) || !read_row(line->text, &row) || !row.action)
		return BID_NONE;
	return str_is(row.type, STACK_TYPE) ? BID_SURE : BID_LIKELY;
}

static const struct form events_form = {
	.name = "events",
	.summary = "pulumi up --json, or --event-log",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct event_reader),
	.bid = bid_events,
	.node = read_node,
	.finish = finish_events,
};

static const struct form text_form = {
	.name = "text",
	.summary = "pulumi up --non-interactive",
	.state_size = sizeof(struct text_reader),
	.bid = bid_text,
	.line = read_line,
	.finish = finish_text,
};

static const struct form *const forms[] = {&events_form, &text_form, NULL};

const struct format pulumi_format = {.name = "pulumi", .key_version = 1, .forms = forms};
