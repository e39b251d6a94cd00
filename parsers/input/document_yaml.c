/* Streams YAML documents through libyaml's event API. Aliases are not expanded. */
#include <yaml.h>

#include "core/base/arena.h"
#include "parsers/input/document_walk.h"
#include "parsers/input/document_yaml_text.h"

struct yaml_reader {
	struct walk walk;
	struct yaml_text text;
	struct document_damage *damage;
	bool has_key; /* the innermost map waits for a value */
};

static int
read_text(void *text, unsigned char *into, size_t size, size_t *got)
{
	*got = yaml_text_read(text, (char *)into, size);
	return 1;
}

static struct str
text_of(const yaml_event_t *event)
{
	if (event->type == YAML_ALIAS_EVENT)
		return str_of("");
	return (struct str){(const char *)event->data.scalar.value, event->data.scalar.length};
}

static struct str
value_of(const yaml_event_t *event)
{
	struct str text = text_of(event);
	bool spells_null = str_is(text, "null") || str_is(text, "~") || str_is(text, "Null") ||
	                   str_is(text, "NULL");

	return spells_null && event->data.scalar.plain_implicit ? str_of("") : text;
}

static bool
wants_key(const struct yaml_reader *reader)
{
	return !reader->has_key && walk_in_map(&reader->walk);
}

static bool
take_scalar(struct yaml_reader *reader, const yaml_event_t *event)
{
	reader->has_key = wants_key(reader);
	if (!reader->has_key)
		return walk_scalar(&reader->walk, value_of(event));
	walk_key(&reader->walk, text_of(event));
	return true;
}

static bool
take_beginning(struct yaml_reader *reader, enum node_kind kind)
{
	if (wants_key(reader)) {
		document_note_damage(reader->damage, reader->walk.line,
		                     str_of("a key is a list or a map"));
		return false;
	}
	reader->has_key = false;
	return walk_begin(&reader->walk, kind);
}

/* False when the document is over. */
static bool
take_event(struct yaml_reader *reader, const yaml_event_t *event)
{
	reader->walk.line = reader->text.first_line + (uint32_t)event->start_mark.line;
	switch (event->type) {
	case YAML_SCALAR_EVENT:
	case YAML_ALIAS_EVENT:
		return take_scalar(reader, event);
	case YAML_MAPPING_START_EVENT:
		return take_beginning(reader, NODE_BEGIN_MAP);
	case YAML_SEQUENCE_START_EVENT:
		return take_beginning(reader, NODE_BEGIN_LIST);
	case YAML_MAPPING_END_EVENT:
	case YAML_SEQUENCE_END_EVENT:
		return walk_end(&reader->walk);
	default:
		return event->type != YAML_STREAM_END_EVENT;
	}
}

static void
note_parser_error(struct yaml_reader *reader, const yaml_parser_t *parser)
{
	uint32_t line = reader->text.first_line + (uint32_t)parser->problem_mark.line;

	document_note_damage(reader->damage, MIN(line, reader->text.line.number),
	                     str_of(parser->problem ? parser->problem : "it is not YAML"));
}

/* libyaml cannot go on after an error, so each document has a parser of its own. */
static void
read_document(struct yaml_reader *reader)
{
	yaml_parser_t parser;
	yaml_event_t event;
	bool more = true;

	must_have(yaml_parser_initialize(&parser) ? &parser : NULL);
	yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
	yaml_parser_set_input(&parser, read_text, &reader->text);
	walk_restart(&reader->walk);
	reader->has_key = false;
	while (more && yaml_parser_parse(&parser, &event)) {
		more = take_event(reader, &event);
		yaml_event_delete(&event);
	}
	if (more)
		note_parser_error(reader, &parser);
	yaml_parser_delete(&parser);
}

int
document_read_yaml(struct lines *lines, struct node_handler handler, struct document_damage *damage,
                   struct err *err)
{
	struct yaml_reader reader = {.text = {.lines = lines, .err = err}, .damage = damage};

	walk_open(&reader.walk, handler);
	while (!reader.walk.stopped && yaml_text_next(&reader.text))
		read_document(&reader);
	yaml_text_close(&reader.text);
	return walk_close(&reader.walk, err) < 0 || reader.text.failed ? -1 : 0;
}
