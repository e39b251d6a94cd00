#include "core/base/config.h"

#include <errno.h>
#include <stdio.h>
#include <yaml.h>

#include "core/base/buffer.h"
#include "core/base/map.h"

enum {
	MAX_DEPTH = 64
};

struct reader {
	struct arena *arena;
	const char *file;
	yaml_parser_t parser;
};

/* Reads one event as a node without children. `*out` is NULL where a collection ends. */
static int
read_event(struct reader *reader, struct config_node **out, struct err *err)
{
	struct config_node *node = ARENA_NEW(reader->arena, struct config_node);
	yaml_event_type_t type;

	node->file = reader->file;
	do {
		yaml_event_t event;

		if (!yaml_parser_parse(&reader->parser, &event)) {
			node->line = (uint32_t)reader->parser.problem_mark.line + 1;
			return config_fail(node, err, "this is not valid YAML: %s",
			                   reader->parser.problem);
		}
		type = event.type;
		node->line = (uint32_t)event.start_mark.line + 1;
		if (type == YAML_SCALAR_EVENT)
			node->text =
				arena_strdup(reader->arena, (const char *)event.data.scalar.value);
		yaml_event_delete(&event);
	} while (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
	         type == YAML_DOCUMENT_END_EVENT);
	if (type == YAML_ALIAS_EVENT)
		return config_fail(node, err,
		                   "aliases are not supported; quote a value that begins with '*'");
	node->kind = type == YAML_MAPPING_START_EVENT    ? CONFIG_MAP
	             : type == YAML_SEQUENCE_START_EVENT ? CONFIG_LIST
	                                                 : CONFIG_TEXT;
	*out = node->kind != CONFIG_TEXT || node->text ? node : NULL;
	return 0;
}

static int read_node(struct reader *reader, const char *name, int depth, struct config_node **out,
                     struct err *err);

static int
read_member(struct reader *reader, struct map *seen, int depth, struct config_node **out,
            struct err *err)
{
	struct config_node *key;
	void **slot;

	*out = NULL;
	if (read_event(reader, &key, err) < 0)
		return -1;
	if (!key)
		return 0;
	if (!key->text)
		return config_fail(key, err, "a key must be plain text");
	slot = map_slot(reader->arena, seen, str_of(key->text));
	if (*slot)
		return config_fail(key, err, "'%s' is given twice", key->text);
	*slot = key;
	if (read_node(reader, key->text, depth, out, err) < 0)
		return -1;
	if (*out)
		(*out)->line = key->line;
	return 0;
}

static int
read_node(struct reader *reader, const char *name, int depth, struct config_node **out,
          struct err *err)
{
	struct config_node *node, *child;
	struct map seen = {0};

	if (read_event(reader, out, err) < 0)
		return -1;
	node = *out;
	if (!node)
		return 0;
	node->name = name;
	if (depth > MAX_DEPTH)
		return config_fail(node, err, "this is nested more than %d deep", MAX_DEPTH);
	while (node->kind != CONFIG_TEXT) {
		if ((node->kind == CONFIG_MAP
		             ? read_member(reader, &seen, depth + 1, &child, err)
		             : read_node(reader, name, depth + 1, &child, err)) < 0)
			return -1;
		if (!child)
			break;
		*VEC_PUSH(reader->arena, &node->children) = child;
	}
	return 0;
}

static bool
is_blank_document(const struct config_node *node)
{
	return !node || (node->text && !node->text[0]);
}

static int
read_root(struct reader *reader, const struct config_node **root, struct err *err)
{
	struct config_node *node, *second = NULL;

	if (read_node(reader, "the file", 0, &node, err) < 0 ||
	    (node && read_event(reader, &second, err) < 0))
		return -1;
	if (!is_blank_document(second))
		return config_fail(second, err, "a second document begins here; keep to one");
	if (is_blank_document(node)) {
		node = ARENA_NEW(reader->arena, struct config_node);
		*node = (struct config_node){CONFIG_MAP, reader->file, 1, "the file"};
	}
	if (node->kind != CONFIG_MAP)
		return config_fail(node, err, "expected lines of the form 'name: value'");
	*root = node;
	return 0;
}

int
config_read_text(struct arena *arena, const char *name, struct str text,
                 const struct config_node **root, struct err *err)
{
	struct reader reader = {.arena = arena, .file = arena_strdup(arena, name)};
	int result;

	if (!yaml_parser_initialize(&reader.parser))
		must_have(NULL);
	yaml_parser_set_input_string(&reader.parser,
	                             (const unsigned char *)(text.data ? text.data : ""), text.len);
	result = read_root(&reader, root, err);
	yaml_parser_delete(&reader.parser);
	return result;
}

int
config_read_file(struct arena *arena, const char *path, const struct config_node **root,
                 struct err *err)
{
	FILE *file = fopen(path, "rbe");
	struct buffer bytes = {0};
	size_t len;
	int result;

	if (!file)
		return err_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_INVALID,
		               "cannot open '%s': %s", path, strerror(errno));
	len = fread(buffer_extend(&bytes, CONFIG_MAX_BYTES + 1), 1, CONFIG_MAX_BYTES + 1, file);
	if (ferror(file))
		result = err_set(err, ERR_INVALID, "cannot read '%s': %s", path, strerror(errno));
	else if (len > CONFIG_MAX_BYTES)
		result = err_set(err, ERR_LIMIT, "cannot read '%s': it is larger than 1 MiB", path);
	else
		result = config_read_text(arena, path, (struct str){bytes.data, len}, root, err);
	fclose(file);
	buffer_free(&bytes);
	return result;
}

static int
refuse_key(const struct config_node *node, const char *const *names, struct err *err)
{
	struct buffer known = {0};
	int result;

	for (size_t i = 0; names[i]; i++)
		buffer_printf(&known, "%s%s", i ? ", " : "", names[i]);
	result = config_fail(node, err, "unknown key '%s'; expected one of %s", node->name,
	                     buffer_str(&known).data);
	buffer_free(&known);
	return result;
}

int
config_expect_map(const struct config_node *node, const char *const *names, struct err *err)
{
	size_t count = 0;

	if (node->kind != CONFIG_MAP)
		return config_fail(node, err, "'%s' needs lines of the form 'name: value'",
		                   node->name);
	while (names[count])
		count++;
	VEC_EACH(child, &node->children) {
		if (str_index(str_of((*child)->name), names, count) < 0)
			return refuse_key(*child, names, err);
	}
	return 0;
}

const struct config_node *
config_find(const struct config_node *map, const char *name)
{
	VEC_EACH(child, &map->children) {
		if (strcmp((*child)->name, name) == 0)
			return *child;
	}
	return NULL;
}

int
config_get_text(const struct config_node *map, const char *name, const char **text, struct err *err)
{
	const struct config_node *node = config_find(map, name);

	if (!node)
		return 0;
	if (!node->text || !node->text[0])
		return config_fail(node, err, "'%s' needs one value", name);
	*text = node->text;
	return 0;
}

int
config_get_bool(const struct config_node *map, const char *name, bool *value, struct err *err)
{
	const struct config_node *node = config_find(map, name);

	if (!node)
		return 0;
	if (!str_is_nocase(str_of(node->text), "true") &&
	    !str_is_nocase(str_of(node->text), "false"))
		return config_fail(node, err, "'%s' must be true or false", name);
	*value = str_is_nocase(str_of(node->text), "true");
	return 0;
}
