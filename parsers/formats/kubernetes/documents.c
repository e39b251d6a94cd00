/*
 * Reads events from JSON and YAML: a List or EventList, a bare list, one document for each event,
 * or a watch stream of {"type": "ADDED", "object": {...}}.
 *
 *   core/v1                        events.k8s.io/v1
 *   involvedObject: {kind, ...}    regarding: {kind, namespace, name, uid, fieldPath}
 *   reason: Pulled                 reason: Pulled
 *   message: ...                   note: ...
 *   firstTimestamp, count          deprecatedFirstTimestamp, deprecatedCount; or eventTime, series
 *
 * `kubectl cluster-info dump` once capitalised the keys, and had no `metadata` level.
 */
#include "parsers/formats/kubernetes/events.h"
#include "parsers/input/fields.h"

enum field {
	FIELD_UID,
	FIELD_NAME,
	FIELD_CREATED,
	FIELD_KIND,
	FIELD_NAMESPACE,
	FIELD_OBJECT,
	FIELD_OBJECT_UID,
	FIELD_PATH,
	FIELD_REASON,
	FIELD_MESSAGE,
	FIELD_TYPE,
	FIELD_HOST,
	FIELD_FIRST,
	FIELD_LAST,
	FIELD_EVENT_TIME,
	FIELD_COUNT,
	FIELD_SERIES_LAST,
	FIELD_SERIES_COUNT,
};

static const struct field_place places[] = {
	{FIELD_COUNT, {"count"}},
	{FIELD_EVENT_TIME, {"eventTime"}},
	{FIELD_FIRST, {"firstTimestamp"}},
	{FIELD_LAST, {"lastTimestamp"}},
	{FIELD_MESSAGE, {"message"}},
	{FIELD_REASON, {"reason"}},
	{FIELD_TYPE, {"type"}},
	{FIELD_KIND, {"involvedObject", "kind"}},
	{FIELD_NAMESPACE, {"involvedObject", "namespace"}},
	{FIELD_OBJECT, {"involvedObject", "name"}},
	{FIELD_OBJECT_UID, {"involvedObject", "uid"}},
	{FIELD_PATH, {"involvedObject", "fieldPath"}},
	{FIELD_KIND, {"regarding", "kind"}},
	{FIELD_NAMESPACE, {"regarding", "namespace"}},
	{FIELD_OBJECT, {"regarding", "name"}},
	{FIELD_OBJECT_UID, {"regarding", "uid"}},
	{FIELD_PATH, {"regarding", "fieldPath"}},
	{FIELD_UID, {"metadata", "uid"}},
	{FIELD_NAME, {"metadata", "name"}},
	{FIELD_CREATED, {"metadata", "creationTimestamp"}},
	{FIELD_HOST, {"source", "host"}},
	{FIELD_SERIES_COUNT, {"series", "count"}},
	{FIELD_SERIES_LAST, {"series", "lastObservedTime"}},
	{FIELD_MESSAGE, {"note"}},
	{FIELD_COUNT, {"deprecatedCount"}},
	{FIELD_FIRST, {"deprecatedFirstTimestamp"}},
	{FIELD_LAST, {"deprecatedLastTimestamp"}},
	{FIELD_HOST, {"deprecatedSource", "host"}},
	{FIELD_UID, {"uid"}},
	{FIELD_NAME, {"name"}},
};

struct documents {
	struct event_store store;
	bool items_lack_list, list_lacks_kind;
	bool root_has_kind;
	bool events_have_types;
	struct fields event;
	bool ends_in_object; /* the event's last member so far is the object that it is about */
};

/* Go writes an unset time as the year 1. */
static struct moment
time_in(const struct documents *state, enum field which, struct moment otherwise)
{
	struct stamp stamp = stamp_parse(state->event.of[which]);

	if (stamp.kind != STAMP_DATED || stamp.at <= 0)
		return otherwise;
	return (struct moment){stamp.at, stamp.resolution};
}

static int64_t
count_in(const struct documents *state, enum field which)
{
	struct str text = state->event.of[which];
	int64_t count;

	return str_take_number(&text, &count) ? count : 1;
}

static void
end_event(struct parse *parse, struct documents *state)
{
	const struct str *of = state->event.of;
	struct raw_event raw = {
		.uid = of[of[FIELD_UID].len ? FIELD_UID : FIELD_NAME],
		.name = of[FIELD_NAME],
		.kind = of[FIELD_KIND],
		.namespace = of[FIELD_NAMESPACE],
		.object = of[FIELD_OBJECT],
		.object_uid = of[FIELD_OBJECT_UID],
		.field_path = of[FIELD_PATH],
		.reason = of[FIELD_REASON],
		.message = of[FIELD_MESSAGE],
		.type = of[FIELD_TYPE],
		.host = of[FIELD_HOST],
		.count = MAX(count_in(state, FIELD_COUNT), count_in(state, FIELD_SERIES_COUNT)),
		.line = state->event.line,
	};

	if (raw.kind.len == 0 && raw.object.len == 0)
		return;
	/* A watch was cut off here. Part of an object's identity would name another object. */
	if (state->ends_in_object && raw.type.len == 0 && state->events_have_types) {
		state->store.unreadable++;
		return;
	}
	state->events_have_types |= raw.type.len > 0;
	raw.last = time_in(state, FIELD_SERIES_LAST, time_in(state, FIELD_LAST, NO_MOMENT));
	raw.first = time_in(state, FIELD_FIRST, time_in(state, FIELD_EVENT_TIME, raw.last));
	if (!msec_known(raw.first.at))
		raw.first = time_in(state, FIELD_CREATED, NO_MOMENT);
	events_add(parse, &state->store, &raw);
}

static bool
may_be_event(const struct node *node)
{
	if (node->depth == 2)
		return node->key.len == 0 && str_is_nocase(node->path[0], "items");
	return node->depth < 2 && (node->key.len == 0 || str_is(node->key, "object"));
}

static void
read_node(struct parse *parse, void *context, const struct node *node)
{
	/* The longest name that Kubernetes allows is 253 bytes. */
	static const struct field_table table = {places, COUNT_OF(places), may_be_event,
	                                         .any_spelling = true,
	                                         .most_bytes = TEXT_MAX_BYTES};
	struct documents *state = context;

	if (fields_read(parse->arena, &state->event, &table, node))
		end_event(parse, state);
	else if (node->depth == state->event.depth + 1)
		state->ends_in_object =
			node->kind == NODE_END_MAP && (str_is_nocase(node->key, "involvedObject") ||
		                                       str_is_nocase(node->key, "regarding"));
}

/* YAML that is cut off is usually still valid, but a whole list names its kind after its items. */
static void
read_yaml_node(struct parse *parse, void *context, const struct node *node)
{
	struct documents *state = context;

	read_node(parse, state, node);
	if (node->depth > 1)
		return;
	if (node->kind == NODE_BEGIN_MAP && node->depth == 0)
		state->root_has_kind = false;
	else if (str_is(node->key, "kind"))
		state->root_has_kind = true;
	if (node->kind == NODE_SCALAR && str_is(node->key, "kind") &&
	    str_ends(node->value, "List") && state->items_lack_list) {
		parse->damaged = true;
		parse_warn(parse,
		           "the list is cut off at its start: its items have no `items` above");
	}
	if (node->depth == 0 && node->kind == NODE_BEGIN_LIST)
		state->items_lack_list = true;
	else if (str_is(node->key, "items"))
		state->items_lack_list = false;
	if (node->kind == NODE_BEGIN_LIST && str_is(node->key, "items"))
		state->list_lacks_kind = true;
	if (node->kind != NODE_END_MAP || node->depth > 0)
		return;
	if (state->list_lacks_kind && !state->root_has_kind) {
		parse->damaged = true;
		parse_warn(parse, "the list is cut off near line %u: no `kind` follows its items",
		           state->event.line);
	}
	state->list_lacks_kind = false;
}

static void
close_store(void *context)
{
	struct event_store *store = context;

	arena_close(store->index_arena);
	arena_close(store->arena);
	*store = (struct event_store){0};
}

/* Events take more memory than the steps made of them, so they go before the runs are built. */
static void
begin_file(struct parse *parse, void *context)
{
	struct event_store *store = &((struct documents *)context)->store;

	if (store->arena)
		return;
	store->arena = arena_open();
	store->index_arena = arena_open();
	*parse_resource(parse, store, close_store) = store;
}

static void
finish(struct parse *parse, void *context)
{
	struct documents *state = context;
	size_t first = parse->drafts.count;

	arena_close(state->store.index_arena);
	state->store.index_arena = NULL;
	events_to_runs(parse, &state->store);
	close_store(&state->store);
	for (size_t i = first; i < parse->drafts.count; i++)
		parse->drafts.items[i]->dated = true;
}

static int
bid_on_yaml(const struct line *line)
{
	struct str text = line->text;

	str_take(&text, "- ");
	if (str_is(text, "involvedObject:") || str_is(text, "involvedObject: {") ||
	    str_is(text, "kind: EventList") || str_is(text, "apiVersion: events.k8s.io/v1"))
		return BID_SURE;
	return str_is(text, "regarding:") || str_is(text, "kind: Event") ? BID_LIKELY : BID_NONE;
}

static int
bid_on_json(const struct line *line)
{
	struct str text = line->text;

	if (!str_only(str_first(text, 1), "\"{["))
		return BID_NONE;
	if (text.data[0] == '"')
		text = str_first(text, sizeof("\"involvedObject\":"));
	if (str_has(text, "\"involvedObject\":") || str_has(text, "\"InvolvedObject\":"))
		return BID_SURE;
	return str_has(text, "\"regarding\":") ? BID_SURE : BID_NONE;
}

const struct form kubernetes_yaml_form = {
	.name = "yaml",
	.summary = "kubectl get events -o yaml, or a must-gather's events.yaml",
	.syntax = SYNTAX_YAML,
	.state_size = sizeof(struct documents),
	.shared_state = "documents",
	.bid = bid_on_yaml,
	.begin_file = begin_file,
	.node = read_yaml_node,
	.finish = finish,
};

const struct form kubernetes_json_form = {
	.name = "json",
	.summary = "kubectl get events -o json, or a watch stream",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct documents),
	.shared_state = "documents",
	.bid = bid_on_json,
	.begin_file = begin_file,
	.node = read_node,
	.finish = finish,
};
