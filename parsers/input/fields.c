#include "parsers/input/fields.h"

#include <assert.h>

enum {
	NO_FIELD = -1
};

struct field_key {
	struct str name;
	int field;
	struct field_key *inside;
	struct field_key *next;
};

struct line_reader {
	struct arena *arena;
	struct fields *fields;
	const struct field_table *table;
};

static void
add_place(struct arena *arena, struct field_key **keys, const struct field_place *place)
{
	struct field_key *key = NULL;

	for (size_t i = 0; i < FIELD_MAX_DEPTH && place->path[i]; i++, keys = &key->inside) {
		while (*keys && !str_is((*keys)->name, place->path[i]))
			keys = &(*keys)->next;
		if (!*keys) {
			*keys = ARENA_NEW(arena, struct field_key);
			**keys = (struct field_key){str_of(place->path[i]), NO_FIELD};
		}
		key = *keys;
	}
	assert(key && place->field < FIELDS_MOST);
	key->field = place->field;
}

static int
plain_letter(char c)
{
	return c == ' ' ? '_' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool
fields_is_spelling(struct str text, struct str name)
{
	if (text.len != name.len)
		return false;
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] != name.data[i] &&
		    plain_letter(text.data[i]) != plain_letter(name.data[i]))
			return false;
	}
	return true;
}

static const struct field_key *
find_key(const struct field_table *table, const struct field_key *key, struct str name)
{
	for (; key; key = key->next) {
		if (table->any_spelling ? fields_is_spelling(name, key->name)
		                        : str_same(name, key->name))
			break;
	}
	return key;
}

static void
begin_record(struct fields *fields, size_t depth, uint32_t line)
{
	memset(fields->of, 0, sizeof(fields->of));
	fields->open = true;
	fields->depth = depth;
	fields->line = MAX(line, 1);
}

static void
keep(struct arena *arena, struct fields *fields, int field, struct str value)
{
	if (value.len > fields->room[field].capacity) {
		fields->room[field].capacity = 2 * value.len;
		fields->room[field].items = ARENA_ARRAY(arena, char, 2 * value.len);
	}
	fields->of[field] =
		(struct str){memcpy(fields->room[field].items, value.data, value.len), value.len};
}

static void
read_scalar(struct arena *arena, struct fields *fields, const struct field_table *table,
            const struct node *node)
{
	size_t level = fields->open ? node->depth - fields->depth - 1 : 0;
	const struct field_key *key = find_key(table, fields->keys[level], node->key);

	if (!key || key->field == NO_FIELD)
		return;
	if (!fields->open)
		begin_record(fields, node->depth - 1, node->line);
	if (node->value.len > 0)
		keep(arena, fields, key->field,
		     str_first(node->value, table->most_bytes ? table->most_bytes : SIZE_MAX));
}

/* A member of the record is always entered, as records may lie in it. */
static void
enter(struct fields *fields, const struct field_table *table, const struct node *node)
{
	size_t level = node->depth - fields->depth;
	const struct field_key *key = find_key(table, fields->keys[level - 1], node->key);

	if (level == 1 || (key && key->inside))
		fields->keys[level] = key ? key->inside : NULL;
	else
		document_skip(node);
}

bool
fields_read(struct arena *arena, struct fields *fields, const struct field_table *table,
            const struct node *node)
{
	if (!fields->keys[0]) {
		for (size_t i = 0; i < table->count; i++)
			add_place(arena, &fields->keys[0], &table->places[i]);
	}
	/* After damage, the next document begins with no end of this record before it. */
	if (fields->open && node->depth <= fields->depth) {
		fields->open = false;
		if (node->kind == NODE_END_MAP)
			return true;
	}
	if (node->kind == NODE_SCALAR && (fields->open || !table->is_record))
		read_scalar(arena, fields, table, node);
	else if (node->kind == NODE_BEGIN_MAP && table->is_record && table->is_record(node))
		begin_record(fields, node->depth, node->line);
	else if (fields->open && (node->kind == NODE_BEGIN_MAP || node->kind == NODE_BEGIN_LIST))
		enter(fields, table, node);
	return false;
}

static bool
read_line_node(void *context, const struct node *node)
{
	const struct line_reader *reader = context;

	fields_read(reader->arena, reader->fields, reader->table, node);
	return true;
}

bool
fields_read_line(struct arena *arena, struct fields *fields, const struct field_table *table,
                 const struct line *line)
{
	struct line_reader reader = {arena, fields, table};

	return document_read_json_line(line, (struct node_handler){read_line_node, &reader});
}
