#include "parsers/rules/read.h"

#define BIT(field) (1U << (field))
#define NAMES_STEP (BIT(FIELD_STEP) | BIT(FIELD_ID))
#define ENDS_STEP (NAMES_STEP | BIT(FIELD_PARENT) | BIT(FIELD_SECONDS))

static const char *const field_names[FIELD_COUNT] = {"step",    "id",      "parent",
                                                     "seconds", "message", "time"};

static const struct {
	const char *name;
	unsigned fields;
	enum field needs; /* FIELD_COUNT for none */
} kinds[EVENT_KIND_COUNT] = {
	[EVENT_START] = {"start", NAMES_STEP | BIT(FIELD_PARENT) | BIT(FIELD_MESSAGE), FIELD_STEP},
	[EVENT_END] = {"end", ENDS_STEP, FIELD_COUNT},
	[EVENT_FAILURE] = {"failure", ENDS_STEP | BIT(FIELD_MESSAGE), FIELD_COUNT},
	[EVENT_CANCELLED] = {"cancelled", ENDS_STEP, FIELD_COUNT},
	[EVENT_SKIPPED] = {"skipped", NAMES_STEP | BIT(FIELD_PARENT), FIELD_COUNT},
	[EVENT_CACHED] = {"cached", NAMES_STEP | BIT(FIELD_PARENT), FIELD_COUNT},
	[EVENT_PROGRESS] = {"progress", NAMES_STEP | BIT(FIELD_SECONDS), FIELD_SECONDS},
	[EVENT_NOTE] = {"note", NAMES_STEP | BIT(FIELD_MESSAGE), FIELD_MESSAGE},
	[EVENT_NEW_RUN] = {"new_run", BIT(FIELD_ID), FIELD_COUNT},
	[EVENT_RUN_OK] = {"run_ok", 0, FIELD_COUNT},
	[EVENT_RUN_FAILED] = {"run_failed", BIT(FIELD_MESSAGE), FIELD_COUNT},
	[EVENT_TIMESTAMP] = {"timestamp", BIT(FIELD_TIME), FIELD_TIME},
	[EVENT_DETECT] = {"detect", 0, FIELD_COUNT},
};

/* The keys of a file, beside the kinds above. */
static const char *const settings[] = {"rename",      "ignore",  "format",
                                       "key_version", "rewrite", "parent_separator",
                                       "repeats",     "sample",  "expect"};

struct compiler {
	struct arena *arena;
	struct patterns *patterns;
	struct key_rules *keys;
	struct grammar *grammar;
};

/* One value stands for a list of one. */
static size_t
item_count(const struct config_node *node)
{
	return node->kind == CONFIG_LIST ? node->children.count : 1;
}

static const struct config_node *
item_at(const struct config_node *node, size_t index)
{
	return node->kind == CONFIG_LIST ? node->children.items[index] : node;
}

static int
read_rename(struct compiler *c, const struct config_node *node, rename_list *renames,
            struct err *err)
{
	static const char *const names[] = {"from", "to", NULL};
	const struct config_node *from = NULL, *to = NULL;
	struct pattern *pattern;

	if (node->kind == CONFIG_MAP) {
		if (config_expect_map(node, names, err) < 0)
			return -1;
		from = config_find(node, "from");
		to = config_find(node, "to");
	}
	if (!from || !to)
		return config_fail(node, err, "write each rule as - {from: 'PATTERN', to: 'TEXT'}");
	if (pattern_compile(c->patterns, from, &pattern, err) < 0 ||
	    pattern_check_template(pattern, to, err) < 0)
		return -1;
	*VEC_PUSH(c->arena, renames) = (struct rename){pattern, to->text};
	return 0;
}

static int
read_templates(struct compiler *c, const struct config_node *node, struct rule *rule,
               struct err *err)
{
	for (unsigned field = 0; field < FIELD_COUNT; field++) {
		const char *name = field_names[field];
		const struct config_node *template = config_find(node, name);

		if (template && pattern_check_template(rule->pattern, template, err) < 0)
			return -1;
		if (template)
			rule->templates[field] = template->text;
		else if ((kinds[rule->kind].fields & BIT(field)) &&
		         pattern_has_group(rule->pattern, name))
			rule->templates[field] = arena_printf(c->arena, "${%s}", name);
	}
	return 0;
}

static bool
is_used(const struct rule *rule, const char *group)
{
	for (unsigned field = 0; field < FIELD_COUNT; field++) {
		if (rule->templates[field] && strstr(rule->templates[field], group))
			return true;
	}
	return pattern_refers_back(rule->pattern);
}

/* A group that nothing uses is a misspelt one, and its value would be lost without a word. */
static int
check_groups(struct compiler *c, const struct config_node *node, const struct rule *rule,
             const char *const *fields, struct err *err)
{
	enum field needs = kinds[rule->kind].needs;
	const char *known = "";

	for (size_t i = 0; fields[i]; i++)
		known = arena_printf(c->arena, "%s%s%s", known, i ? ", " : "", fields[i]);
	VEC_EACH(group, pattern_groups(rule->pattern)) {
		if (!is_used(rule, *group))
			return config_fail(node, err, "nothing uses the group '%s'; '%s' reads %s",
			                   *group, node->name, known[0] ? known : "none");
	}
	if (needs != FIELD_COUNT && !rule->templates[needs])
		return config_fail(node, err, "'%s' needs a group (?<%s>...) in its pattern",
		                   node->name, field_names[needs]);
	return 0;
}

/* Leaves `repeats` alone if the map does not say. */
static int
read_repeats(const struct config_node *map, enum repeats *repeats, struct err *err)
{
	static const char *const names[] = {"new", "resume", "ignore"};
	const struct config_node *node = config_find(map, "repeats");
	int index;

	if (!node)
		return 0;
	index = str_index(str_of(node->text), names, COUNT_OF(names));
	if (index < 0)
		return config_fail(node, err, "'repeats' is new, resume or ignore");
	*repeats = (enum repeats)index;
	return 0;
}

static int
read_rule(struct compiler *c, const struct config_node *node, enum event_kind kind, struct err *err)
{
	rule_list *list =
		kind < EVENT_STEP_KINDS ? &c->grammar->step_rules : &c->grammar->rules[kind];
	const char *names[FIELD_COUNT + 3] = {"match", kind == EVENT_START ? "repeats" : NULL};
	const struct config_node *match = node;
	struct rule rule = {.kind = kind, .repeats = c->grammar->repeats};
	size_t first_field = names[1] ? 2 : 1, count = first_field;

	for (unsigned field = 0; field < FIELD_COUNT; field++) {
		if (kinds[kind].fields & BIT(field))
			names[count++] = field_names[field];
	}
	if (node->kind == CONFIG_MAP) {
		if (config_expect_map(node, names, err) < 0)
			return -1;
		match = config_find(node, "match");
	}
	if (!match)
		return config_fail(node, err, "this rule needs match: 'PATTERN'");
	if (pattern_compile(c->patterns, match, &rule.pattern, err) < 0 ||
	    read_repeats(node, &rule.repeats, err) < 0 || read_templates(c, node, &rule, err) < 0 ||
	    check_groups(c, node, &rule, names + first_field, err) < 0)
		return -1;
	*VEC_PUSH(c->arena, list) = rule;
	return 0;
}

static int
read_item(struct compiler *c, const struct config_node *node, struct err *err)
{
	struct str name = str_of(node->name);

	if (str_is(name, "rename"))
		return read_rename(c, node, &c->keys->renames, err);
	if (str_is(name, "rewrite"))
		return read_rename(c, node, &c->grammar->rewrites, err);
	if (str_is(name, "ignore"))
		return pattern_compile(c->patterns, node, VEC_PUSH(c->arena, &c->keys->ignores),
		                       err);
	for (int kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		if (str_is(name, kinds[kind].name))
			return read_rule(c, node, (enum event_kind)kind, err);
	}
	return 0;
}

static int
check_keys(const struct config_node *root, struct err *err)
{
	const char *names[EVENT_KIND_COUNT + COUNT_OF(settings) + 1] = {0};
	bool has_steps = config_find(root, "start") || config_find(root, "end");

	for (size_t i = 0; i < EVENT_KIND_COUNT + COUNT_OF(settings); i++)
		names[i] = i < EVENT_KIND_COUNT ? kinds[i].name : settings[i - EVENT_KIND_COUNT];
	if (config_expect_map(root, names, err) < 0)
		return -1;
	if (root->children.count == 0)
		return config_fail(root, err, "it holds no rules; write rename, ignore or start");
	VEC_EACH(item, &root->children) {
		const struct config_node *node = *item;

		if (!has_steps && strcmp(node->name, "rename") != 0 &&
		    strcmp(node->name, "ignore") != 0)
			return config_fail(node, err,
			                   "'%s' is part of a format, which needs "
			                   "'start' or 'end'",
			                   node->name);
		if (item_count(node) == 0)
			return config_fail(node, err, "'%s' is an empty list", node->name);
	}
	return 0;
}

int
rules_compile(struct arena *arena, struct patterns *patterns, const struct config_node *root,
              struct key_rules *keys, struct grammar *grammar, struct err *err)
{
	struct compiler c = {arena, patterns, keys, grammar};

	if (check_keys(root, err) < 0 || read_repeats(root, &grammar->repeats, err) < 0 ||
	    config_get_text(root, "parent_separator", &grammar->parent_separator, err) < 0)
		return -1;
	grammar->sequential = !config_find(root, "end");
	VEC_EACH(node, &root->children) {
		for (size_t i = 0; i < item_count(*node); i++) {
			if (read_item(&c, item_at(*node, i), err) < 0)
				return -1;
		}
	}
	return 0;
}
