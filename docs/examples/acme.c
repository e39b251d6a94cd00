/*
 * An invented tool, as a format to copy. Each line follows a timestamp:
 *     acme: deploying
 *     acme: begin NAME
 *     acme: done NAME
 *     acme: error NAME: MESSAGE
 *     acme: finished
 */
#include "parsers/format.h"

struct reader {
	struct draft *draft; /* NULL between runs */
	struct map open;     /* name -> struct span */
};

static int
bid(const struct line *line)
{
	if (str_is(line->text, "acme: deploying"))
		return BID_SURE;
	return str_starts(line->text, "acme: begin ") ? BID_HINT : BID_NONE;
}

/* NULL if no step of that name is open. */
static struct span *
end_step(struct reader *reader, struct str name, msec now)
{
	struct span *span = map_get(&reader->open, name);

	if (!span || span->outcome != STEP_UNFINISHED)
		return NULL;
	span->end = now;
	span->outcome = STEP_OK;
	return span;
}

static void
read_step(struct reader *reader, struct str text, uint32_t line, msec now)
{
	struct draft *draft = reader->draft;
	struct span *span;
	struct str name;

	if (str_take(&text, "begin ")) {
		span = draft_add_span(draft, text, line);
		span->start = now;
		*map_slot(draft->parse->arena, &reader->open, text) = span;
	} else if (str_take(&text, "done ")) {
		end_step(reader, text, now);
	} else if (str_take(&text, "error ") && str_take_until(&text, ": ", &name)) {
		if ((span = end_step(reader, name, now)))
			span_fail(draft, span, text);
		draft_fail(draft, text);
	}
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct reader *reader = state;
	struct str text = line->text;
	msec now;

	if (!str_take(&text, "acme: "))
		return;
	/* A log may have lost its first line, so a step begins a run too. */
	if (str_is(text, "deploying") || (!reader->draft && str_starts(text, "begin ")))
		*reader = (struct reader){.draft = parse_begin_run(parse)};
	if (!reader->draft)
		return;
	reader->draft->last_line = line->number;
	now = draft_tick(reader->draft, line->stamp);
	if (str_is(text, "finished")) {
		if (reader->draft->outcome != RUN_FAILED)
			reader->draft->outcome = RUN_OK;
		reader->draft = NULL;
	} else if (!line->unterminated) { /* or else the name may be cut */
		read_step(reader, text, line->number, now);
	}
}

static const struct form log_form = {
	.name = "log",
	.summary = "the output of acme deploy",
	.state_size = sizeof(struct reader),
	.bid = bid,
	.line = read_line,
};

static const struct form *const forms[] = {&log_form, NULL};

const struct format acme_format = {.name = "acme", .key_version = 1, .forms = forms};
