/* Loads a rules file: finds the mistakes in its YAML, and checks it against its own sample. */
#include "parsers/rules/rules.h"

#include "core/base/config.h"
#include "parsers/cell.h"
#include "parsers/log.h"
#include "parsers/rules/grammar.h"
#include "parsers/rules/scan.h"

#define BIT(field) (1U << (field))
#define NAMES_STEP (BIT(FIELD_STEP) | BIT(FIELD_ID))
#define ENDS_STEP (NAMES_STEP | BIT(FIELD_PARENT) | BIT(FIELD_SECONDS))

static const char *const field_names[FIELD_COUNT] = {"step",    "id",      "parent",
                                                     "seconds", "message", "time"};

static const struct {
	const char *name;
	unsigned fields;
	enum rule_field needs; /* FIELD_COUNT for none */
} kinds[EVENT_KIND_COUNT] = {
	[EVENT_START] = {"start", NAMES_STEP | BIT(FIELD_PARENT) | BIT(FIELD_MESSAGE), FIELD_STEP},
	[EVENT_END] = {"end", ENDS_STEP, FIELD_COUNT},
	[EVENT_FAILURE] = {"failure", ENDS_STEP | BIT(FIELD_MESSAGE), FIELD_COUNT},
	[EVENT_CANCELLED] = {"cancelled", ENDS_STEP, FIELD_COUNT},
	[EVENT_SKIPPED] = {"skipped", NAMES_STEP | BIT(FIELD_PARENT), FIELD_COUNT},
	[EVENT_CACHED] = {"cached", NAMES_STEP | BIT(FIELD_PARENT), FIELD_COUNT},
	[EVENT_RETRY] = {"retry", NAMES_STEP | BIT(FIELD_MESSAGE), FIELD_COUNT},
	[EVENT_PROGRESS] = {"progress", NAMES_STEP | BIT(FIELD_SECONDS), FIELD_SECONDS},
	[EVENT_NOTE] = {"note", NAMES_STEP | BIT(FIELD_MESSAGE), FIELD_MESSAGE},
	[EVENT_REASON] = {"reason", BIT(FIELD_MESSAGE), FIELD_MESSAGE},
	[EVENT_UPTIME] = {"uptime", BIT(FIELD_SECONDS), FIELD_SECONDS},
	[EVENT_NEW_RUN] = {"new_run", BIT(FIELD_ID), FIELD_COUNT},
	[EVENT_SECTION] = {"section", BIT(FIELD_PARENT), FIELD_PARENT},
	[EVENT_RUN_OK] = {"run_ok", BIT(FIELD_SECONDS), FIELD_COUNT},
	[EVENT_END_RUN] = {"end_run", 0, FIELD_COUNT},
	[EVENT_RUN_FAILED] = {"run_failed", BIT(FIELD_MESSAGE), FIELD_COUNT},
	[EVENT_TIMESTAMP] = {"timestamp", BIT(FIELD_TIME), FIELD_TIME},
	[EVENT_DETECT] = {"detect", 0, FIELD_COUNT},
	[EVENT_HINT] = {"hint", 0, FIELD_COUNT},
};

/* The keys of a file, beside the kinds above. */
static const char *const settings[] = {
	"rename",           "ignore",  "format", "key_version", "rewrite",
	"parent_separator", "repeats", "sample", "expect",      "usual_clock",
	"detect_stamped",   "yields",  "hosts",  "form",        "summary"};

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
	struct compiled_pattern *pattern;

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
	enum rule_field needs = kinds[rule->kind].needs;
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
	static const char *const names[] = {"new", "resume", "ignore", "next"};
	const struct config_node *node = config_find(map, "repeats");
	int index;

	if (!node)
		return 0;
	index = str_index(str_of(node->text), names, COUNT_OF(names));
	if (index < 0)
		return config_fail(node, err, "'repeats' is new, resume, ignore or next");
	*repeats = (enum repeats)index;
	return 0;
}

static int
read_rule(struct compiler *c, const struct config_node *node, enum rule_event_kind kind,
          struct err *err)
{
	rule_list *list =
		kind < EVENT_STEP_KINDS ? &c->grammar->step_rules : &c->grammar->rules[kind];
	const char *names[FIELD_COUNT + 4] = {"match"};
	const struct config_node *match = node, *except_in = config_find(node, "except_in");
	struct rule rule = {.kind = kind, .repeats = c->grammar->repeats};
	size_t first_field, count = 1;

	if (kind == EVENT_START)
		names[count++] = "repeats";
	if (kind < EVENT_STEP_KINDS && (kinds[kind].fields & BIT(FIELD_ID)))
		names[count++] = "except_in";
	first_field = count;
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
	    check_groups(c, node, &rule, names + first_field, err) < 0 ||
	    (except_in && pattern_compile(c->patterns, except_in, &rule.except_in, err) < 0))
		return -1;
	c->grammar->has_lanes |= rule.repeats == REPEATS_NEXT;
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
			return read_rule(c, node, (enum rule_event_kind)kind, err);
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

/* A file that defines no format leaves `grammar` without step rules. */
static int
rules_compile(struct arena *arena, struct patterns *patterns, const struct config_node *root,
              struct key_rules *keys, struct grammar *grammar, struct err *err)
{
	struct compiler c = {arena, patterns, keys, grammar};

	if (check_keys(root, err) < 0 || read_repeats(root, &grammar->repeats, err) < 0 ||
	    config_get_text(root, "parent_separator", &grammar->parent_separator, err) < 0 ||
	    config_get_bool(root, "hosts", &grammar->hosts, err) < 0 ||
	    config_get_bool(root, "usual_clock", &grammar->usual_clock, err) < 0 ||
	    config_get_bool(root, "detect_stamped", &grammar->detect_stamped, err) < 0)
		return -1;
	VEC_EACH(node, &root->children) {
		for (size_t i = 0; i < item_count(*node); i++) {
			if (read_item(&c, item_at(*node, i), err) < 0)
				return -1;
		}
	}
	grammar->sequential = !config_find(root, "end") && !grammar->has_lanes;
	return 0;
}

#define HOW_TO_EXPECT "a line for each step, such as 'build: 12s' or 'test: 3s+ failed'"

/* In the words of `expect`. */
static const char *
describe(struct arena *arena, const struct step *step)
{
	const char *outcome = step_outcome_name(step->outcome);

	if (!msec_known(step->duration))
		return outcome;
	return arena_printf(arena, "%ss%s %s", msec_format_seconds(step->duration).text,
	                    step->lower_bound ? "+" : "", outcome);
}

static int
read_expected(const struct config_node *node, struct step *step, struct err *err)
{
	struct str rest = str_of(node->text), word;

	*step = (struct step){.duration = MSEC_UNKNOWN};
	if (rest.len == 0)
		return config_fail(node, err, "'expect' needs " HOW_TO_EXPECT);
	while ((word = str_take_word(&rest)).len > 0) {
		struct amount amount;

		if (cell_outcome(word, &step->outcome))
			continue;
		step->lower_bound = str_take_suffix(&word, "+");
		if (msec_known(step->duration) || cell_amount(word, &amount))
			return config_fail(node, err, "cannot read '%s'; write " HOW_TO_EXPECT,
			                   node->text);
		step->duration = amount.value;
	}
	return 0;
}

static int
compare(struct arena *arena, const struct run *run, const struct config_node *expect,
        struct err *err)
{
	struct map steps = run_index(arena, run), expected = {0};

	VEC_EACH(node, &expect->children)
		*map_slot(arena, &expected, str_of((*node)->name)) = *node;
	VEC_EACH(step, &run->steps) {
		if (!map_get(&expected, str_of(step->key)))
			return config_fail(
				expect, err,
				"line %u of the sample gives '%s: %s', which is not expected",
				step->line, step->key, describe(arena, step));
	}
	VEC_EACH(item, &expect->children) {
		const struct config_node *node = *item;
		const struct step *step = map_get(&steps, str_of(node->name));
		struct step wanted;

		if (read_expected(node, &wanted, err) < 0)
			return -1;
		if (!step)
			return config_fail(node, err, "the sample gives no step '%s'", node->name);
		if (step->duration != wanted.duration || step->outcome != wanted.outcome ||
		    step->lower_bound != wanted.lower_bound)
			return config_fail(node, err, "the sample gives '%s: %s', not '%s'%s%s",
			                   step->key, describe(arena, step), node->text,
			                   run->warnings.count ? "; " : "",
			                   run->warnings.count ? run->warnings.items[0] : "");
	}
	return 0;
}

static int
check(struct arena *arena, const struct rules *rules, const struct config_node *sample,
      const struct config_node *expect, struct err *err)
{
	struct str text = str_of(arena_printf(arena, "%s\n", sample->text));
	struct log_options options = {.format = rules_format(rules)};
	struct log log;
	struct run *run;

	if (log_read_source(arena, "sample", source_from_text(&text), &options, &log, err) < 0)
		return err_wrap(err, "%s, line %u", sample->file, sample->line);
	run = log.runs.items[log_default_run(&log)];
	return rules_apply(rules, arena, run, err) < 0 ? -1 : compare(arena, run, expect, err);
}

static int
sample_check(const struct rules *rules, const struct config_node *root, struct err *err)
{
	const struct config_node *sample = config_find(root, "sample");
	const struct config_node *expect = config_find(root, "expect");
	struct arena *arena;
	int result;

	if (!sample && !expect)
		return 0;
	if (!sample || !sample->text)
		return config_fail(sample ? sample : expect, err,
		                   "write 'sample: |' and, below it, some indented lines of a log");
	if (!expect || expect->kind != CONFIG_MAP)
		return config_fail(expect ? expect : sample, err,
		                   "a sample needs 'expect:' and " HOW_TO_EXPECT);
	arena = arena_open();
	result = check(arena, rules, sample, expect, err);
	arena_close(arena);
	return result;
}

enum {
	NAME_MAX_BYTES = 64
};

struct rules {
	struct patterns *patterns;
	struct key_rules keys;
	struct grammar grammar;
	struct form form;
	const struct form *forms[2];
	struct format format;
};

static int
define_format(struct rules *rules, const struct config_node *root, struct err *err)
{
	const char *name = "custom", *version = "1";
	struct str digits;
	int64_t number;

	if (config_get_text(root, "format", &name, err) < 0 ||
	    config_get_text(root, "key_version", &version, err) < 0)
		return -1;
	if (strlen(name) > NAME_MAX_BYTES ||
	    !str_only(str_of(name), "abcdefghijklmnopqrstuvwxyz0123456789-_."))
		return config_fail(config_find(root, "format"), err,
		                   "name the format with up to %d of a-z, 0-9, '-', '_' and '.'",
		                   NAME_MAX_BYTES);
	if (format_is_original(name))
		return config_fail(config_find(root, "format"), err,
		                   "'%s' is a built-in format; choose another name", name);
	digits = str_of(version);
	if (!str_take_number(&digits, &number) || digits.len > 0 || number < 1 ||
	    number > INT32_MAX)
		return config_fail(config_find(root, "key_version"), err,
		                   "'key_version' is a whole number from 1");
	rules->form = scan_form(&rules->grammar);
	rules->forms[0] = &rules->form;
	rules->format = (struct format){.name = name,
	                                .key_version = (uint32_t)number,
	                                .forms = rules->forms,
	                                .hosts = rules->grammar.hosts};
	if (config_get_text(root, "form", &rules->form.name, err) < 0 ||
	    config_get_text(root, "summary", &rules->form.summary, err) < 0)
		return -1;
	return config_get_bool(root, "yields", &rules->format.yields, err);
}

static int
open_rules(struct arena *arena, const struct config_node *root, struct rules **out, struct err *err)
{
	struct rules *rules = ARENA_NEW(arena, struct rules);

	rules->patterns = patterns_open(arena);
	if (rules_compile(arena, rules->patterns, root, &rules->keys, &rules->grammar, err) < 0 ||
	    define_format(rules, root, err) < 0 || sample_check(rules, root, err) < 0) {
		rules_close(rules);
		return -1;
	}
	*out = rules;
	return 0;
}

int
rules_read_file(struct arena *arena, const char *path, struct rules **rules, struct err *err)
{
	const struct config_node *root;

	if (config_read_file(arena, path, &root, err) < 0)
		return -1;
	return open_rules(arena, root, rules, err);
}

int
rules_read_text(struct arena *arena, const char *name, struct str text, struct rules **rules,
                struct err *err)
{
	const struct config_node *root;

	if (config_read_text(arena, name, text, &root, err) < 0)
		return -1;
	return open_rules(arena, root, rules, err);
}

void
rules_close(struct rules *rules)
{
	if (rules)
		patterns_close(rules->patterns);
}

const struct format *
rules_format(const struct rules *rules)
{
	return rules->grammar.step_rules.count > 0 ? &rules->format : NULL;
}

int
rules_apply(const struct rules *rules, struct arena *arena, struct run *run, struct err *err)
{
	return key_rules_apply(&rules->keys, arena, run, err);
}
