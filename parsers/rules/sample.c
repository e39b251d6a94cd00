#include "parsers/rules/sample.h"

#include "parsers/cell.h"
#include "parsers/log.h"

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

int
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
