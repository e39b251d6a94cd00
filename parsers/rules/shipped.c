/*
 * The formats that are rules files in shipped/. A file is compiled only when a log is read with
 * it, so each has a bid here that says without patterns what its `detect` says.
 */
#include "core/base/embed.h"
#include "parsers/rules/rules.h"

EMBED(buildkit_rules, "parsers/rules/shipped/buildkit.yaml");
EMBED(cloud_init_rules, "parsers/rules/shipped/cloud-init.yaml");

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

static void
begin_buildkit(struct parse *parse, void *state)
{
	begin(parse, state, "buildkit.yaml", buildkit_rules);
}

static int
bid_buildkit(const struct line *line)
{
	struct str rest = line->text;
	int64_t number;

	if (!str_take(&rest, "#") || !str_take_number(&rest, &number) || !str_take(&rest, " "))
		return BID_NONE;
	if (str_starts(rest, "DONE ") || str_is(rest, "CACHED") || str_starts(rest, "[internal] "))
		return BID_SURE;
	return str_starts(rest, "[") ? BID_HINT : BID_NONE;
}

static void
begin_cloud_init(struct parse *parse, void *state)
{
	begin(parse, state, "cloud-init.yaml", cloud_init_rules);
}

static int
bid_cloud_init(const struct line *line)
{
	const size_t longest_prefix = 128;
	struct str rest = str_first(line->text, longest_prefix), before;

	if (line->stamp.kind == STAMP_NONE || !str_take_until(&rest, ".py[DEBUG]: ", &before))
		return BID_NONE;
	return str_starts(rest, "start: ") || str_starts(rest, "finish: ") ? BID_SURE : BID_NONE;
}

#define FORMS(form_name, form_summary, form_bid, form_begin)                                       \
	(const struct form *const[])                                                               \
	{                                                                                          \
		&(const struct form){.name = (form_name),                                          \
		                     .summary = (form_summary),                                    \
		                     .state_size = sizeof(struct shipped),                         \
		                     .bid = (form_bid),                                            \
		                     .begin_file = (form_begin),                                   \
		                     .line = read_line,                                            \
		                     .finish = finish},                                            \
			NULL                                                                       \
	}

const struct format buildkit_format = {
	.name = "buildkit",
	.yields = true,
	.key_version = 1,
	.forms = FORMS("plain", "docker build --progress=plain", bid_buildkit, begin_buildkit),
};

const struct format cloud_init_format = {
	.name = "cloud-init",
	.key_version = 1,
	.forms = FORMS("log", "/var/log/cloud-init.log", bid_cloud_init, begin_cloud_init),
};
