#include "parsers/draft.h"

#include "parsers/secrets/redact.h"

/* Bounds the memory that a file of many runs can take. */
enum {
	PARSE_MAX_SPANS = 10 * RUN_MAX_STEPS,
	PARSE_MAX_RUNS = 100000,
};

void
parse_close(struct parse *parse)
{
	VEC_EACH(resource, &parse->resources)
		resource->release(resource->value);
	arena_close(parse->arena);
}

void **
parse_resource(struct parse *parse, const void *name, void (*release)(void *value))
{
	struct parse *owner = parse->host ? parse->host : parse;
	struct resource *added;

	VEC_EACH(resource, &owner->resources) {
		if (resource->name == name)
			return &resource->value;
	}
	added = VEC_PUSH(owner->arena, &owner->resources);
	*added = (struct resource){name, NULL, release};
	return &added->value;
}

struct draft *
parse_begin_run(struct parse *parse)
{
	struct draft *draft = ARENA_NEW(parse->arena, struct draft);

	draft->parse = parse;
	draft->first_line = parse->line;
	draft->outcome = RUN_INCOMPLETE;
	draft->start = draft->end = draft->printed = draft->resolution = MSEC_UNKNOWN;
	draft->date = draft->last_tick = MSEC_UNKNOWN;
	*VEC_PUSH(parse->arena, &parse->drafts) = draft;
	if (parse->drafts.count > PARSE_MAX_RUNS)
		parse_fail(parse, ERR_LIMIT, "it holds more than %d runs; split it",
		           PARSE_MAX_RUNS);
	return draft;
}

static void add_warning(struct arena *arena, text_list *warnings, const char *format, va_list args)
	PRINTF_LIKE(3, 0);

static void
add_warning(struct arena *arena, text_list *warnings, const char *format, va_list args)
{
	if (warnings->count < RUN_MAX_WARNINGS)
		*VEC_PUSH(arena, warnings) = arena_vprintf(arena, format, args);
}

void
parse_warn(struct parse *parse, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_warning(parse->arena, &parse->warnings, format, args);
	va_end(args);
}

void
draft_warn(struct draft *draft, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_warning(draft->parse->arena, &draft->warnings, format, args);
	va_end(args);
}

void
parse_fail(struct parse *parse, enum err_kind kind, const char *format, ...)
{
	va_list args;

	if (parse->error.kind != ERR_NONE)
		return;
	va_start(args, format);
	err_fill(&parse->error, kind, "%s", arena_vprintf(parse->arena, format, args));
	va_end(args);
}

struct span *
draft_add_span(struct draft *draft, struct str key, uint32_t line)
{
	struct parse *parse = draft->parse;
	struct span *span = ARENA_NEW(parse->arena, struct span);

	span->key = arena_str(parse->arena, str_first(key, KEY_MAX_BYTES + 1));
	span->start = span->end = span->printed = span->resolution = span->wait = MSEC_UNKNOWN;
	span->printed_resolution = SECOND;
	span->attempts = 1;
	span->line = line;
	span->source = parse->source;
	span->outcome = STEP_UNFINISHED;
	*VEC_PUSH(parse->arena, &draft->spans) = span;
	if (draft->spans.count > RUN_MAX_STEPS)
		parse_fail(parse, ERR_LIMIT, "a run has more than %d steps; split the deployment",
		           RUN_MAX_STEPS);
	if (++(parse->host ? parse->host : parse)->span_count > PARSE_MAX_SPANS)
		parse_fail(parse, ERR_LIMIT, "its runs have more than %d steps in all; split it",
		           PARSE_MAX_SPANS);
	return span;
}

void
draft_add_edge(struct draft *draft, struct span *span, struct span *needs)
{
	if (draft->edges.count >= RUN_MAX_EDGES)
		parse_fail(draft->parse, ERR_LIMIT, "a run has more than %d dependencies",
		           RUN_MAX_EDGES);
	else if (span != needs)
		*VEC_PUSH(draft->parse->arena, &draft->edges) = (struct span_edge){span, needs};
}

void
draft_add_note(struct draft *draft, struct span_note note, struct str text)
{
	if (draft->notes.count >= RUN_MAX_NOTES)
		return;
	note.text = draft_excerpt(draft, text);
	note.count = MAX(note.count, 1);
	*VEC_PUSH(draft->parse->arena, &draft->notes) = note;
}

const char *
draft_excerpt(struct draft *draft, struct str text)
{
	return redact_text(draft->parse->arena, text, EXCERPT_MAX_BYTES);
}

void
draft_fail(struct draft *draft, struct str error)
{
	draft->outcome = RUN_FAILED;
	if (error.len > 0)
		draft->error = draft_excerpt(draft, error);
}

void
span_fail(struct draft *draft, struct span *span, struct str error)
{
	span->outcome = STEP_FAILED;
	if (error.len > 0)
		span->error = draft_excerpt(draft, error);
}

void
draft_shift(struct draft *draft, msec shift)
{
	draft->start = msec_add(draft->start, shift);
	draft->end = msec_add(draft->end, shift);
	VEC_EACH(span, &draft->spans) {
		(*span)->start = msec_add((*span)->start, shift);
		(*span)->end = msec_add((*span)->end, shift);
	}
	VEC_EACH(note, &draft->notes)
		note->at = msec_add(note->at, shift);
}
