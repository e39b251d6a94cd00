/*
 * `openstack stack event list -f json` and `-f yaml`, and the body of the REST API's reply:
 *     [{"resource_name": "server", "resource_status": "CREATE_COMPLETE", "event_time": ...}]
 *     {"events": [{..., "links": [{"href": ".../stacks/<name>/<id>", "rel": "stack"}]}]}
 */
#include "parsers/heat/forms.h"
#include "parsers/heat/row.h"
#include "parsers/heat/runs.h"

struct document_reader {
	struct heat_events events;
	struct heat_row row;
	size_t row_depth; /* of the map that holds the row's fields */
	struct heat_cell linked_stack;
	bool is_stack_link;
};

static int
bid_json(const struct line *line)
{
	struct str text = line->text;

	if (!str_starts(text, "\"") && !str_starts(text, "{") && !str_starts(text, "["))
		return BID_NONE;
	if (!str_has(text, "\"resource_status"))
		return BID_NONE;
	return str_has(text, "\"resource_status_reason\":") ? BID_SURE
	       : str_has(text, "\"resource_status\":")      ? BID_LIKELY
	                                                    : BID_NONE;
}

static int
bid_yaml(const struct line *line)
{
	struct str text = line->text;

	str_take(&text, "- ");
	if (str_starts(text, "resource_status_reason: "))
		return BID_SURE;
	return str_starts(text, "resource_status: ") ? BID_LIKELY : BID_NONE;
}

static void
read_link(struct document_reader *reader, const struct node *node)
{
	struct heat_cell *stack = &reader->row.cells[FIELD_STACK];
	struct str href = node->value, path, name;

	if (node->kind == NODE_BEGIN_MAP) {
		reader->linked_stack.len = 0;
		reader->is_stack_link = false;
	} else if (node->kind == NODE_END_MAP) {
		if (reader->is_stack_link && stack->len == 0)
			heat_cell_append(stack, heat_cell_text(&reader->linked_stack));
	} else if (str_is(node->key, "rel")) {
		reader->is_stack_link = str_is(node->value, "stack");
	} else if (str_is(node->key, "href") && str_take_until(&href, "/stacks/", &path) &&
	           str_take_until(&href, "/", &name)) {
		heat_cell_append(&reader->linked_stack, name);
	}
}

static bool
is_in_links(const struct node *node)
{
	size_t below = node->kind == NODE_SCALAR ? 3 : 2;

	return node->depth >= below && str_is(node->path[node->depth - below], "links");
}

static void
read_field(struct document_reader *reader, const struct node *node)
{
	int field = heat_field_named(node->key);

	if (field < 0 || (reader->row.line && node->depth != reader->row_depth + 1))
		return;
	if (!reader->row.line) {
		reader->row.line = MAX(node->line, 1);
		reader->row_depth = node->depth - 1;
	}
	reader->row.cells[field].len = 0;
	heat_cell_append(&reader->row.cells[field], node->value);
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	struct document_reader *reader = state;

	if (is_in_links(node))
		read_link(reader, node);
	else if (node->kind == NODE_SCALAR)
		read_field(reader, node);
	else if (reader->row.line && node->depth > reader->row_depth)
		return;
	else if (node->kind == NODE_END_MAP)
		heat_row_flush(parse, &reader->events, &reader->row);
	else if (node->kind == NODE_BEGIN_MAP)
		heat_row_clear(&reader->row);
}

static void
finish_json(struct parse *parse, void *state)
{
	struct document_reader *reader = state;

	reader->events.closed = !parse->damaged;
	reader->events.cut_off = parse->damaged;
	heat_finish(parse, &reader->events);
}

static bool
begins_with(const struct heat_name *name, const struct heat_name *part)
{
	return !part || str_same(part->text, str_first(name->text, part->text.len));
}

/*
 * YAML that is cut off still parses, and the stack is an event's last field. A last event whose
 * stack is missing, or is no more than the beginning of another's, is therefore not trusted.
 */
static bool
last_stack_is_cut(const struct heat_events *events)
{
	const struct heat_event *last = &events->list.items[events->list.count - 1];
	bool begins_another = last->stack && begins_with(last->name, last->stack);

	if (last->stack == last->name)
		return false;
	VEC_EACH(event, &events->list) {
		if (event == last || !event->stack)
			continue;
		if (event->stack == last->stack)
			return false;
		begins_another |= begins_with(event->stack, last->stack);
	}
	return begins_another;
}

static void
finish_yaml(struct parse *parse, void *state)
{
	struct document_reader *reader = state;
	struct heat_events *events = &reader->events;

	events->cut_off = parse->damaged;
	if (events->list.count > 0 && last_stack_is_cut(events)) {
		const struct heat_event *last = &events->list.items[--events->list.count];

		if (last->stack)
			last->stack->owns_events = false;
		unreadable_add(&events->unreadable, last->line);
		events->cut_off = true;
	}
	heat_finish(parse, events);
}

const struct form heat_json_form = {
	.name = "json",
	.summary = "openstack stack event list -f json, the REST API's reply",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct document_reader),
	.bid = bid_json,
	.node = read_node,
	.finish = finish_json,
};

const struct form heat_yaml_form = {
	.name = "yaml",
	.summary = "openstack stack event list -f yaml",
	.syntax = SYNTAX_YAML,
	.state_size = sizeof(struct document_reader),
	.bid = bid_yaml,
	.node = read_node,
	.finish = finish_yaml,
};
