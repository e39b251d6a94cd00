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
#include "parsers/kubernetes/events.h"

/* The longest name that Kubernetes allows is 253 bytes. */
#define FIELD_MAX_BYTES TEXT_MAX_BYTES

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
	FIELD_TOTAL
};

/* A key that holds a field, or else a map with keys of its own. */
struct key {
	struct str name;
	enum field field;
	const struct key *inside;
};

#define NAMED(literal)                                                                             \
	{                                                                                          \
		literal, sizeof(literal) - 1                                                       \
	}

static const struct key metadata_keys[] = {
	{NAMED("uid"), FIELD_UID},
	{NAMED("name"), FIELD_NAME},
	{NAMED("creationTimestamp"), FIELD_CREATED},
	{{0}},
};

static const struct key object_keys[] = {
	{NAMED("kind"), FIELD_KIND},      {NAMED("namespace"), FIELD_NAMESPACE},
	{NAMED("name"), FIELD_OBJECT},    {NAMED("uid"), FIELD_OBJECT_UID},
	{NAMED("fieldPath"), FIELD_PATH}, {{0}},
};

static const struct key source_keys[] = {
	{NAMED("host"), FIELD_HOST},
	{{0}},
};

static const struct key series_keys[] = {
	{NAMED("count"), FIELD_SERIES_COUNT},
	{NAMED("lastObservedTime"), FIELD_SERIES_LAST},
	{{0}},
};

static const struct key event_keys[] = {
	{NAMED("count"), FIELD_COUNT},
	{NAMED("eventTime"), FIELD_EVENT_TIME},
	{NAMED("firstTimestamp"), FIELD_FIRST},
	{NAMED("lastTimestamp"), FIELD_LAST},
	{NAMED("message"), FIELD_MESSAGE},
	{NAMED("reason"), FIELD_REASON},
	{NAMED("type"), FIELD_TYPE},
	{NAMED("involvedObject"), .inside = object_keys},
	{NAMED("metadata"), .inside = metadata_keys},
	{NAMED("source"), .inside = source_keys},
	{NAMED("series"), .inside = series_keys},
	{NAMED("regarding"), .inside = object_keys},
	{NAMED("note"), FIELD_MESSAGE},
	{NAMED("deprecatedCount"), FIELD_COUNT},
	{NAMED("deprecatedFirstTimestamp"), FIELD_FIRST},
	{NAMED("deprecatedLastTimestamp"), FIELD_LAST},
	{NAMED("deprecatedSource"), .inside = source_keys},
	{NAMED("uid"), FIELD_UID},
	{NAMED("name"), FIELD_NAME},
	{{0}},
};

struct documents {
	struct event_store store;
	bool items_lack_list, list_lacks_kind;
	bool root_has_kind;
	bool events_have_types;

	/* Of the map that may be an event. */
	bool open;
	size_t depth;
	uint32_t line;
	const struct key *inside; /* the keys of its open member, or NULL */
	size_t lengths[FIELD_TOTAL];
	char values[FIELD_TOTAL][FIELD_MAX_BYTES];
};

static const struct key *
find_key(const struct key *keys, struct str name)
{
	for (; keys->name.len > 0; keys++) {
		if (keys->name.len == name.len && keys->name.data[0] == (name.data[0] | ' ') &&
		    (str_same(name, keys->name) || str_is_nocase(name, keys->name.data)))
			return keys;
	}
	return NULL;
}

static struct str
field(const struct documents *state, enum field which)
{
	return (struct str){state->values[which], state->lengths[which]};
}

/* Go writes an unset time as the year 1. */
static struct moment
time_in(const struct documents *state, enum field which, struct moment otherwise)
{
	struct stamp stamp = stamp_parse(field(state, which));

	if (stamp.kind != STAMP_DATED || stamp.at <= 0)
		return otherwise;
	return (struct moment){stamp.at, stamp.resolution};
}

static int64_t
count_in(const struct documents *state, enum field which)
{
	struct str text = field(state, which);
	int64_t count;

	return str_take_number(&text, &count) ? count : 1;
}

static void
end_event(struct parse *parse, struct documents *state)
{
	struct raw_event raw = {
		.uid = field(state, state->lengths[FIELD_UID] ? FIELD_UID : FIELD_NAME),
		.name = field(state, FIELD_NAME),
		.kind = field(state, FIELD_KIND),
		.namespace = field(state, FIELD_NAMESPACE),
		.object = field(state, FIELD_OBJECT),
		.object_uid = field(state, FIELD_OBJECT_UID),
		.field_path = field(state, FIELD_PATH),
		.reason = field(state, FIELD_REASON),
		.message = field(state, FIELD_MESSAGE),
		.type = field(state, FIELD_TYPE),
		.host = field(state, FIELD_HOST),
		.count = MAX(count_in(state, FIELD_COUNT), count_in(state, FIELD_SERIES_COUNT)),
		.line = state->line,
	};

	state->open = false;
	if (raw.kind.len == 0 && raw.object.len == 0)
		return;
	/* A watch was cut off here. Part of an object's identity would name another object. */
	if (state->inside == object_keys && raw.type.len == 0 && state->events_have_types) {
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
begin_map(struct documents *state, const struct node *node)
{
	if (may_be_event(node)) {
		state->open = true;
		state->depth = node->depth;
		state->line = node->line;
		state->inside = NULL;
		memset(state->lengths, 0, sizeof(state->lengths));
	} else if (node->depth == state->depth + 1) {
		const struct key *key = find_key(event_keys, node->key);

		state->inside = key ? key->inside : NULL;
	}
}

static void
read_scalar(struct documents *state, const struct node *node)
{
	const struct key *keys = node->depth == state->depth + 1 ? event_keys : state->inside;
	const struct key *key = keys && node->value.len > 0 ? find_key(keys, node->key) : NULL;

	if (keys == event_keys)
		state->inside = NULL;
	if (key && !key->inside) {
		state->lengths[key->field] = MIN(node->value.len, FIELD_MAX_BYTES);
		memcpy(state->values[key->field], node->value.data, state->lengths[key->field]);
	}
}

static void
read_node(struct parse *parse, void *context, const struct node *node)
{
	struct documents *state = context;

	if (node->kind == NODE_SCALAR) {
		if (state->open)
			read_scalar(state, node);
	} else if (node->kind == NODE_BEGIN_MAP || node->kind == NODE_BEGIN_LIST) {
		if (node->kind == NODE_BEGIN_MAP)
			begin_map(state, node);
		/* No field lies deeper than in a map of the event's, but managedFields do. */
		if (node->depth >= state->depth + 2)
			document_skip(node);
	} else if (state->open && node->kind == NODE_END_MAP && node->depth == state->depth) {
		end_event(parse, state);
	}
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
		           state->line);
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
