#include "parsers/rules/rules.h"

#include "parsers/rules/read.h"
#include "parsers/rules/sample.h"
#include "parsers/rules/scan.h"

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
	const struct format *known;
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
	if (format_find(name, &known, err) == 0)
		return config_fail(config_find(root, "format"), err,
		                   "'%s' is a built-in format; choose another name", name);
	digits = str_of(version);
	if (!str_take_number(&digits, &number) || digits.len > 0 || number < 1 ||
	    number > INT32_MAX)
		return config_fail(config_find(root, "key_version"), err,
		                   "'key_version' is a whole number from 1");
	rules->form = scan_form(&rules->grammar);
	rules->forms[0] = &rules->form;
	rules->format = (struct format){
		.name = name, .key_version = (uint32_t)number, .forms = rules->forms};
	return 0;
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
