/*
 * `openstack stack event list -f json` and `-f yaml`, and the body of the REST API's reply:
 *     [{"resource_name": "server", "resource_status": "CREATE_COMPLETE", "event_time": ...}]
 *     {"events": [{..., "links": [{"href": ".../stacks/<name>/<id>", "rel": "stack"}]}]}
 */
#include "parsers/formats/heat/forms.h"
#include "parsers/formats/heat/row.h"
#include "parsers/formats/heat/runs.h"

enum link_field {
	LINK_ADDRESS,
	LINK_RELATION,
};

struct document_reader {
	struct heat_events events;
	struct fields event;
	struct fields link;
	struct clipped linked_stack;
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

static bool
is_in_links(const struct node *node)
{
	size_t below = node->kind == NODE_SCALAR ? 3 : 2;

	return node->depth >= below && str_is(node->path[node->depth - below], "links");
}

static void
read_link(struct parse *parse, struct document_reader *reader, const struct node *node)
{
	static const struct field_place places[] = {{LINK_ADDRESS, {"href"}},
	                                            {LINK_RELATION, {"rel"}}};
	static const struct field_table table = {places, COUNT_OF(places), is_in_links};
	struct str *link = reader->link.of, path, name;

	if (fields_read(parse->arena, &reader->link, &table, node) &&
	    str_is(link[LINK_RELATION], "stack") &&
	    str_take_until(&link[LINK_ADDRESS], "/stacks/", &path) &&
	    str_take_until(&link[LINK_ADDRESS], "/", &name))
		CLIPPED_JOIN(&reader->linked_stack, name);
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	struct document_reader *reader = state;
	struct fields *event = &reader->event;

	if (is_in_links(node)) {
		read_link(parse, reader, node);
	} else if (fields_read(parse->arena, event, &heat_fields, node)) {
		if (event->of[FIELD_STACK].len == 0)
			event->of[FIELD_STACK] = clipped_str(&reader->linked_stack);
		heat_row_add(parse, &reader->events, event->of, event->line);
	} else if (node->kind == NODE_BEGIN_MAP && !event->open) {
		reader->linked_stack.len = 0;
	}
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
