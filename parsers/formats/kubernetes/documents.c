/* The forms that are JSON or YAML: events, objects, a Helm release and an Argo CD Application. */
#include "parsers/formats/kubernetes/capture.h"

static int64_t
count_in(struct str text)
{
	int64_t count;

	return str_take_number(&text, &count) ? count : 1;
}

static void
end_event(struct parse *parse, struct capture *state)
{
	const struct str *of = state->records.record.of;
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
		.count = MAX(count_in(of[FIELD_COUNT]), count_in(of[FIELD_SERIES_COUNT])),
		.line = state->records.record.line,
	};

	if (raw.kind.len == 0 && raw.object.len == 0)
		return;
	/* A watch was cut off here. Part of an object's identity would name another object. */
	if (state->records.ends_in_object && raw.type.len == 0 && state->events_have_types) {
		state->store.unreadable++;
		return;
	}
	state->events_have_types |= raw.type.len > 0;
	raw.last = records_time(of[FIELD_SERIES_LAST], records_time(of[FIELD_LAST], NO_MOMENT));
	raw.first = records_time(of[FIELD_FIRST], records_time(of[FIELD_EVENT_TIME], raw.last));
	if (!msec_known(raw.first.at))
		raw.first = records_time(of[FIELD_CREATED], NO_MOMENT);
	events_add(parse, &state->store, &raw);
}

static struct deploy_command *
past_command(struct parse *parse, enum deploy_tool tool, uint32_t line, struct str began,
             struct str ended)
{
	struct deploy_command *command = command_new(parse, tool);
	struct moment from = records_time(began, NO_MOMENT);

	command->from = from.at;
	command->until = records_time(ended, NO_MOMENT).at;
	command->clock = (struct stamp){STAMP_DATED, from.at, from.resolution};
	command->line = command->last_line = line;
	command->outcome = RUN_OK;
	return command;
}

static void
add_sync(struct parse *parse, struct capture *capture, struct deploy_command *sync)
{
	struct str name = capture->records.record.of[FIELD_NAME];

	if (!msec_known(sync->from) || sync->until < sync->from)
		return;
	capture->several_applications |=
		capture->application && !str_is(name, capture->application);
	if (!capture->application)
		capture->application = arena_str(parse->arena, name);
	sync->release = capture->application;
	*VEC_PUSH(parse->arena, &capture->syncs) = sync;
}

/* The history has only the syncs that succeeded. */
static void
end_history_item(struct parse *parse, struct capture *capture)
{
	const struct fields *item = &capture->records.item;
	struct deploy_command *sync = past_command(parse, TOOL_ARGOCD, item->line,
	                                           item->of[ITEM_BEGAN], item->of[ITEM_ENDED]);

	if (item->of[ITEM_NAME].len > 0)
		sync->commit = arena_str(parse->arena, item->of[ITEM_NAME]);
	add_sync(parse, capture, sync);
}

/* A release, or an Application with its last sync. */
static void
end_operation(struct parse *parse, struct capture *capture)
{
	const struct fields *record = &capture->records.record;
	struct str phase = record->of[FIELD_PHASE];
	bool is_release =
		record->of[FIELD_ENDED].len == 0 && str_only(phase, "abcdefghijklmnopqrstuvwxyz-");
	struct deploy_command *command =
		past_command(parse, is_release ? TOOL_HELM : TOOL_ARGOCD, record->line,
	                     record->of[FIELD_BEGAN], record->of[FIELD_ENDED]);

	if (str_is_nocase(phase, "failed") || str_is(phase, "Error")) {
		command->outcome = RUN_FAILED;
		command->error = arena_str(parse->arena, record->of[FIELD_VERDICT]);
	} else if (str_starts(phase, "pending")) {
		command->outcome = RUN_INCOMPLETE;
	}
	if (is_release && msec_known(command->from)) {
		command->release = arena_str(parse->arena, record->of[FIELD_NAME]);
		capture->release = command;
	} else if (!is_release && command->outcome == RUN_FAILED) {
		add_sync(parse, capture, command);
	}
}

static void
end_object(struct parse *parse, struct capture *capture)
{
	msec changed = objects_add(parse, &capture->store, &capture->version, &capture->records);

	capture->has_objects = true;
	if (capture->watch.whole)
		capture->watch.least_lag =
			msec_min(capture->watch.least_lag, msec_sub(capture->arrival, changed));
}

void
capture_read_node(struct parse *parse, void *state, const struct node *node)
{
	struct capture *capture = state;
	enum record_end end = records_read(parse->arena, &capture->records, node);
	const struct str *of = capture->records.record.of;
	bool is_object;

	if (end == END_NOTHING)
		return;
	is_object = objects_reads_kind(of[FIELD_OWN_KIND]) && of[FIELD_NAME].len > 0 &&
	            of[FIELD_CREATED].len > 0;
	if (end == END_ITEM && is_object)
		objects_add_item(parse, &capture->store, &capture->version, &capture->records);
	else if (end == END_ITEM && capture->records.list == LIST_HISTORY)
		end_history_item(parse, capture);
	else if (end == END_RECORD && is_object)
		end_object(parse, capture);
	else if (end == END_RECORD && of[FIELD_BEGAN].len > 0)
		end_operation(parse, capture);
	else if (end == END_RECORD &&
	         (of[FIELD_OWN_KIND].len == 0 || str_is(of[FIELD_OWN_KIND], "Event")))
		end_event(parse, capture);
}

/* YAML that is cut off is usually still valid, but a whole list names its kind after its items. */
static void
read_yaml_node(struct parse *parse, void *context, const struct node *node)
{
	struct capture *capture = context;
	struct yaml_lists *state = &capture->yaml;

	capture_read_node(parse, capture, node);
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
		           capture->records.record.line);
	}
	state->list_lacks_kind = false;
}

/* Manifests have none of these: only what a cluster or Helm has answered does. */
static bool
names_live_field(struct str key)
{
	static const char *const keys[] = {"qosClass", "deployStartedAt", "last_deployed",
	                                   "deployment.kubernetes.io/revision", "updateRevision"};

	return str_index(key, keys, COUNT_OF(keys)) >= 0;
}

static int
bid_on_yaml(const struct line *line)
{
	struct str text = line->text, key;

	str_take(&text, "- ");
	if (str_is(text, "involvedObject:") || str_is(text, "involvedObject: {") ||
	    str_is(text, "kind: EventList") || str_is(text, "apiVersion: events.k8s.io/v1"))
		return BID_SURE;
	if (str_is(text, "regarding:") || str_is(text, "kind: Event"))
		return BID_LIKELY;
	text = str_first(text, sizeof("deployment.kubernetes.io/revision:"));
	return str_take_until(&text, ":", &key) && names_live_field(key) ? BID_SURE : BID_NONE;
}

static int
bid_on_json(const struct line *line)
{
	struct str text = line->text, key;

	if (!str_only(str_first(text, 1), "\"{["))
		return BID_NONE;
	/* A line that begins with a member has only that one. */
	for (bool one = text.data[0] == '"'; str_take_until(&text, "\":", &key); text.len *= !one) {
		struct str name = {0};

		str_take_last(&key, "\"", &name);
		if (str_is_nocase(name, "involvedObject") || str_is(name, "regarding") ||
		    names_live_field(name))
			return BID_SURE;
	}
	return BID_NONE;
}

const struct form kubernetes_yaml_form = {
	.name = "yaml",
	.summary = "kubectl get -o yaml of events and workloads, or an Argo CD Application",
	.syntax = SYNTAX_YAML,
	.state_size = sizeof(struct capture),
	.shared_state = CAPTURE_STATE,
	.bid = bid_on_yaml,
	.begin_file = capture_begin_file,
	.node = read_yaml_node,
	.finish = capture_finish,
};

const struct form kubernetes_json_form = {
	.name = "json",
	.summary = "the same with -o json, or a watch of them",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct capture),
	.shared_state = CAPTURE_STATE,
	.bid = bid_on_json,
	.begin_file = capture_begin_file,
	.node = capture_read_node,
	.finish = capture_finish,
};
