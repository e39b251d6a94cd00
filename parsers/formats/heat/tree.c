/*
 * One resource can be printed in three ways:
 *     shop.Web.0.server                              a dotted path from the root stack
 *     shop-Web-k3vq7zmd2xwa.0.server                 a path from a nested stack's generated name
 *     server, in shop-Web-k3vq7zmd2xwa-0-p5rt2hyc6bnf     a name and its stack
 * A generated name is "<parent's name>-<resource>-<id>". Names may hold "-" and ".", and words can
 * look like ids, so a name is split at the stacks that the input shows before its shape is trusted.
 */
#include "parsers/formats/heat/tree.h"

#define ID_ALPHABET "abcdefghijklmnopqrstuvwxyz234567"

enum {
	ID_LENGTH = 12,
	SHORTENED_LENGTH = 255, /* a longer name keeps two characters, "-" and its tail */
};

struct tree {
	struct parse *parse;
	struct heat_events *events;
	struct map children;     /* parent's number and name -> struct heat_node */
	struct map stacks_by_id; /* id -> struct heat_node */
	struct map first_orphan; /* a guess at a root's name -> the first name that suggests it */
	uint32_t node_count;
	bool has_root;
};

static bool
is_id(struct str text)
{
	return text.len == ID_LENGTH && str_only(text, ID_ALPHABET);
}

/* Tells "loadbalancer" from most ids; one such member marks its whole group. */
static bool
is_unpronounceable(struct str id)
{
	int vowels = 0, consonants_in_a_row = 0;

	for (size_t i = 0; i < id.len; i++) {
		bool vowel = strchr("aeiouy", id.data[i]) != NULL;

		vowels += vowel;
		consonants_in_a_row = vowel ? 0 : consonants_in_a_row + 1;
		if (is_digit(id.data[i]) || consonants_in_a_row > 4)
			return true;
	}
	return vowels < 3;
}

bool
heat_is_random_member(const struct heat_node *node)
{
	return node->depth > 1 && node->parent->has_random_child && !node->parent->has_named_child;
}

/* Takes "-<id>" off a name that has the shape of a generated one. */
static bool
take_id(struct str *name, struct str *id)
{
	struct str stem = *name;

	if (!str_take_last(&stem, "-", id) || !is_id(*id) || !str_has(stem, "-"))
		return false;
	*name = stem;
	return true;
}

static bool
looks_generated(struct str name)
{
	struct str id;

	return take_id(&name, &id);
}

static struct heat_node *
new_node(struct tree *tree, struct heat_node *parent, struct str name)
{
	struct heat_node *node = ARENA_NEW(tree->parse->arena, struct heat_node);

	node->name = name;
	node->parent = parent;
	node->root = parent ? parent->root : node;
	node->depth = parent ? parent->depth + 1 : 0;
	node->number = tree->node_count++;
	if (node->depth > RUN_MAX_DEPTH)
		parse_fail(tree->parse, ERR_LIMIT, "its stacks are nested more than %d deep",
		           RUN_MAX_DEPTH);
	return node;
}

static struct heat_node *
child_of(struct tree *tree, struct heat_node *parent, struct str name)
{
	char key[sizeof(parent->number) + HEAT_NAME_MAX_BYTES];
	void **slot;

	memcpy(key, &parent->number, sizeof(parent->number));
	if (name.len > 0)
		memcpy(key + sizeof(parent->number), name.data, name.len);
	slot = map_slot(tree->parse->arena, &tree->children,
	                (struct str){key, sizeof(parent->number) + name.len});
	if (!*slot) {
		*slot = new_node(tree, parent, name);
		parent->has_named_child |= !is_id(name);
		parent->has_random_child |= is_id(name) && is_unpronounceable(name);
	}
	return *slot;
}

static struct heat_node *
follow_path(struct tree *tree, struct heat_node *node, struct str path)
{
	struct str part;

	while (node->depth <= RUN_MAX_DEPTH && str_take_until(&path, ".", &part))
		node = child_of(tree, node, part);
	return child_of(tree, node, path);
}

static struct heat_name *
find_name(const struct tree *tree, struct str text)
{
	return map_get(&tree->events->names, text);
}

/* The known stack with the longest name that `separator` follows in `text`; takes both off. */
static struct heat_node *
take_known_stack(const struct tree *tree, struct str *text, const char *separator)
{
	struct str prefix = *text, dropped;

	while (str_take_last(&prefix, separator, &dropped)) {
		const struct heat_name *name = find_name(tree, prefix);

		if (name && name->stack) {
			*text = str_skip(*text, prefix.len + 1);
			return name->stack;
		}
	}
	return NULL;
}

/* A shortened name has lost its beginning, but still holds its parent's id. */
static struct heat_node *
take_stack_by_id(const struct tree *tree, struct str *text)
{
	struct str prefix = *text, word;

	while (str_take_last(&prefix, "-", &word)) {
		struct heat_node *stack = map_get(&tree->stacks_by_id, word);

		if (stack) {
			*text = str_skip(*text, prefix.len + word.len + 2);
			return stack;
		}
	}
	return NULL;
}

/* Follows "<resource>", or "<resource>-<id>-<resource>" where a stack between left no event. */
static struct heat_node *
follow_generated(struct tree *tree, struct heat_node *node, struct str text)
{
	struct str rest = text, word;

	while (str_take_until(&rest, "-", &word)) {
		if (word.data == text.data || !is_id(word))
			continue;
		if (find_name(tree, text))
			break;
		node = follow_path(tree, node,
		                   str_first(text, (size_t)(word.data - text.data) - 1));
		text = rest;
	}
	return follow_path(tree, node, text);
}

static struct heat_node *
root_named(struct tree *tree, struct str text)
{
	struct heat_name *name = heat_intern(tree->parse->arena, tree->events, text);

	if (!name->stack)
		name->stack = new_node(tree, NULL, name->text);
	tree->has_root = true;
	return name->stack;
}

/* What is left of a generated name if no resource in it has a "-". */
static struct str
guess_root_name(struct str name)
{
	struct str dropped;

	while (take_id(&name, &dropped))
		str_take_last(&name, "-", &dropped);
	return name;
}

/* An update's log may never name its root, but it shows "Web" beside "shop-Web-<id>". */
static struct heat_node *
take_unseen_root(struct tree *tree, struct str *stem)
{
	struct str resource = *stem, word;

	while (str_take_until(&resource, "-", &word)) {
		const struct heat_name *name = find_name(tree, resource);
		struct str root = str_first(*stem, stem->len - resource.len - 1);

		if (name && name->unowned && !name->spoke_as_stack && !looks_generated(root)) {
			*stem = resource;
			return root_named(tree, root);
		}
	}
	return NULL;
}

static struct heat_node *
take_parent(struct tree *tree, struct str *stem, bool shortened)
{
	struct heat_node *parent = shortened ? take_stack_by_id(tree, stem) : NULL;

	if (!parent)
		parent = take_known_stack(tree, stem, "-");
	return parent ? parent : take_unseen_root(tree, stem);
}

static void
place_stack(struct tree *tree, struct heat_name *name)
{
	struct str stem = name->text, id;
	struct heat_node *parent = NULL;

	if (name->stack)
		return;
	if (take_id(&stem, &id))
		parent = take_parent(tree, &stem, name->text.len == SHORTENED_LENGTH);
	if (!parent) {
		root_named(tree, name->text);
		return;
	}
	name->stack = follow_generated(tree, parent, stem);
	*map_slot_borrowed(tree->parse->arena, &tree->stacks_by_id, id) = name->stack;
}

/* A dotted name that only ever spoke as a stack may be a stack with a dot in its name. */
static bool
names_a_stack(const struct tree *tree, const struct heat_name *name)
{
	struct str text = name->text;

	if (name->owns_events)
		return true;
	if (!name->unowned || (name->is_nested && !looks_generated(text)) ||
	    (!name->spoke_as_stack && !looks_generated(text)))
		return false;
	if (!str_has(text, "."))
		return name->spoke_as_stack || !name->spoke_as_resource;
	return !name->spoke_as_resource && !take_known_stack(tree, &text, ".");
}

/* With no event of the root left, two stacks side by side still give its name away. */
static void
find_shared_root(struct tree *tree, struct heat_name *name)
{
	struct str text = name->text, head = text, guess;
	struct heat_name *first;
	void **slot;

	str_take_until(&text, ".", &head);
	if (!looks_generated(head) || head.len == SHORTENED_LENGTH)
		return;
	guess = guess_root_name(head);
	slot = map_slot_borrowed(tree->parse->arena, &tree->first_orphan, guess);
	first = *slot;
	if (!first) {
		*slot = heat_intern(tree->parse->arena, tree->events, head);
		return;
	}
	/* Names come shortest first, so a root that is known has been placed by now. */
	if (!str_same(str_first(head, first->text.len), first->text) &&
	    !take_known_stack(tree, &head, "-"))
		root_named(tree, guess);
}

/* The head of a dotted path is a stack, even if none of its own events is in the input. */
static void
place_head(struct tree *tree, const struct heat_name *name, bool rootless)
{
	struct str text = name->text, head;

	if (!name->unowned || name->stack || take_known_stack(tree, &text, ".") ||
	    !str_take_until(&text, ".", &head))
		return;
	if ((rootless && !(find_name(tree, head) && find_name(tree, head)->is_nested)) ||
	    looks_generated(head))
		place_stack(tree, heat_intern(tree->parse->arena, tree->events, head));
}

static int
compare_lengths(const void *left, const void *right)
{
	const struct heat_name *a = *(struct heat_name *const *)left;
	const struct heat_name *b = *(struct heat_name *const *)right;

	return a->text.len != b->text.len ? COMPARE(a->text.len, b->text.len)
	                                  : COMPARE(a->order, b->order);
}

/* Shortest first, which puts parents before their children. The list grows on the way. */
static void
place_stacks(struct tree *tree)
{
	struct heat_events *events = tree->events;
	size_t count = events->name_list.count;
	bool rootless;

	VEC_SORT(&events->name_list, compare_lengths);
	for (size_t i = 0; i < count; i++) {
		struct heat_name *name = events->name_list.items[i];

		if (!looks_generated(name->text) && !str_has(name->text, ".") &&
		    names_a_stack(tree, name))
			place_stack(tree, name);
	}
	for (size_t i = 0; i < count && !tree->has_root; i++)
		find_shared_root(tree, events->name_list.items[i]);
	for (size_t i = 0; i < count; i++) {
		if (names_a_stack(tree, events->name_list.items[i]))
			place_stack(tree, events->name_list.items[i]);
	}
	rootless = !tree->has_root;
	for (size_t i = 0; i < count; i++)
		place_head(tree, events->name_list.items[i], rootless);
}

/* A root stack and one of its resources can have the same name. */
static bool
is_about_stack(struct heat_event *event, struct heat_node *stack)
{
	if (event->voice == VOICE_STACK || (event->voice == VOICE_UNKNOWN && !stack->namesake_busy))
		return true;
	stack->namesake_busy = event->state.status == HEAT_IN_PROGRESS;
	event->voice = VOICE_RESOURCE;
	return false;
}

/* NULL for a bare name. */
static struct heat_node *
locate(struct tree *tree, struct heat_event *event)
{
	struct heat_node *stack = event->name->stack;
	struct str path = event->name->text;

	if (stack && (!event->stack || event->stack == event->name) &&
	    is_about_stack(event, stack)) {
		event->voice = VOICE_STACK;
		return stack;
	}
	stack = event->stack ? event->stack->stack : take_known_stack(tree, &path, ".");
	return stack ? follow_path(tree, stack, path) : NULL;
}

/* A bare name belongs to the root stack that is at work or, between two, to the next. */
static void
adopt_bare_names(struct tree *tree)
{
	struct heat_event *events = tree->events->list.items;
	size_t count = tree->events->list.count, next = 0;
	struct heat_node *root = NULL;
	bool at_work = false;

	for (size_t i = 0; i < count; i++) {
		struct heat_event *event = &events[i];

		if (event->node) {
			root = event->node->root;
			at_work = event->node != root || event->state.status == HEAT_IN_PROGRESS;
			continue;
		}
		while (next < count && (next <= i || !events[next].node))
			next++;
		if (!at_work && next < count)
			root = events[next].node->root;
		if (!root)
			root = new_node(tree, NULL, str_of(""));
		event->node = follow_path(tree, root, event->name->text);
		event->bare = true;
	}
}

/* A client that has not seen the root's start prints a nested stack under its resource's name. */
static void
find_nested_names(const struct heat_events *events)
{
	VEC_EACH(event, &events->list) {
		struct heat_name *name = event->name;
		bool starts = event->state.status == HEAT_IN_PROGRESS;

		name->is_nested |= starts && event->voice == VOICE_STACK && name->is_busy_resource;
		name->is_busy_resource = starts && event->voice == VOICE_RESOURCE;
	}
}

void
heat_resolve_names(struct parse *parse, struct heat_events *events)
{
	struct tree tree = {.parse = parse, .events = events};

	find_nested_names(events);
	place_stacks(&tree);
	VEC_EACH(event, &events->list)
		event->node = locate(&tree, event);
	adopt_bare_names(&tree);
}
