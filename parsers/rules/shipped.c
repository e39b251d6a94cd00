/*
 * The formats that are rules files in shipped/, from the rows that shipped.awk makes of them.
 * A file is loaded only when a log is read with it. A bid needs just its `detect` and `hint`.
 */
#include <shipped_formats.h>

#include "core/base/embed.h"
#include "parsers/rules/pattern.h"
#include "parsers/rules/rules.h"

enum {
	/* Of a line, which keeps a bid cheap. */
	BID_BYTES = 160
};

struct shipped_bid {
	struct lazy_pattern detect_or_hint; /* so that most lines cost one match */
	struct lazy_pattern detect;
	bool needs_stamp;
};

struct shipped {
	const struct form *form; /* of the compiled rules */
	void *state;
};

static void
release(void *rules)
{
	rules_close(rules);
}

static void
begin(struct parse *parse, struct shipped *shipped, const char *name, const char *text)
{
	void **compiled = parse_resource(parse, text, release);
	struct rules *rules = *compiled;
	struct err err;

	if (!rules && rules_read_text(parse->arena, name, str_of(text), &rules, &err) < 0) {
		parse_fail(parse, err.kind, "%s", err.text);
		return;
	}
	*compiled = rules;
	shipped->form = rules_format(rules)->forms[0];
	shipped->state = arena_alloc(parse->arena, 1, shipped->form->state_size);
	parse->context = shipped->form->context;
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct shipped *shipped = state;

	if (shipped->form)
		shipped->form->line(parse, shipped->state, line);
}

static void
finish(struct parse *parse, void *state)
{
	struct shipped *shipped = state;

	shipped->form->finish(parse, shipped->state);
}

static int
bid(struct shipped_bid *patterns, const struct line *line)
{
	struct str text = str_first(line->text, BID_BYTES);

	if ((patterns->needs_stamp && line->stamp.kind == STAMP_NONE) ||
	    !pattern_match_lazily(&patterns->detect_or_hint, text))
		return BID_NONE;
	return pattern_match_lazily(&patterns->detect, text) ? BID_SURE : BID_HINT;
}

#define DEFINITION(id, name_, path, form_, summary_, version, yields_, hosts_, stamped, detect,    \
                   hint)                                                                           \
	EMBED(id##_rules, path);                                                                   \
	static int id##_bid(const struct line *line)                                               \
	{                                                                                          \
		static _Thread_local struct shipped_bid patterns = {                               \
			{detect hint}, {detect}, stamped};                                         \
		return bid(&patterns, line);                                                       \
	}                                                                                          \
	static void id##_begin(struct parse *parse, void *state)                                   \
	{                                                                                          \
		begin(parse, state, name_ ".yaml", id##_rules);                                    \
	}                                                                                          \
	static const struct form id##_form = {.name = (form_),                                     \
	                                      .summary = (summary_),                               \
	                                      .state_size = sizeof(struct shipped),                \
	                                      .bid = id##_bid,                                     \
	                                      .begin_file = id##_begin,                            \
	                                      .line = read_line,                                   \
	                                      .finish = finish};                                   \
	static const struct form *const id##_forms[] = {&id##_form, NULL};                         \
	const struct format id = {.name = (name_),                                                 \
	                          .key_version = (version),                                        \
	                          .forms = id##_forms,                                             \
	                          .yields = (yields_),                                             \
	                          .hosts = (hosts_)};

EACH_SHIPPED_DEFINITION(DEFINITION)
