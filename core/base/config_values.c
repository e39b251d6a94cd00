#include "core/base/config_values.h"

#include <inttypes.h>
#include <stdlib.h>

int
config_get_integer(const struct config_node *map, const char *name, int64_t least, int64_t most,
                   int64_t *number, struct err *err)
{
	const struct config_node *node = config_find(map, name);
	struct str rest = str_of(node ? node->text : NULL);
	int64_t value;

	if (!node)
		return 0;
	if (!str_take_number(&rest, &value) || rest.len > 0 || value < least || value > most)
		return config_fail(node, err,
		                   "'%s' must be a whole number from %" PRId64 " to %" PRId64, name,
		                   least, most);
	*number = value;
	return 0;
}

int
config_get_decimal(const struct config_node *map, const char *name, double most, double *number,
                   struct err *err)
{
	const struct config_node *node = config_find(map, name);
	const char *text = node && node->text ? node->text : "";
	char *end;
	double value = strtod(text, &end);

	if (!node)
		return 0;
	if (end == text || *end || !(value >= 0 && value <= most))
		return config_fail(node, err, "'%s' must be a number from 0 to %.0f, such as 7.5",
		                   name, most);
	*number = value;
	return 0;
}

int
config_get_duration(const struct config_node *map, const char *name, msec *duration,
                    struct err *err)
{
	const struct config_node *node = config_find(map, name);
	struct str rest = str_of(node ? node->text : NULL);
	msec value;

	if (!node)
		return 0;
	if (!(msec_take_duration(&rest, &value) || msec_take_seconds(&rest, &value)) ||
	    rest.len > 0)
		return config_fail(node, err, "'%s' must be a time such as 90s, 1h30m or 30d",
		                   name);
	*duration = value;
	return 0;
}

static int
add_text(struct arena *arena, const struct config_node *node, text_list *texts, struct err *err)
{
	if (!node->text || !node->text[0])
		return config_fail(node, err, "'%s' needs a value, or a list of plain values",
		                   node->name);
	*VEC_PUSH(arena, texts) = node->text;
	return 0;
}

int
config_get_texts(struct arena *arena, const struct config_node *map, const char *name,
                 text_list *texts, struct err *err)
{
	const struct config_node *node = config_find(map, name);

	if (!node)
		return 0;
	if (node->kind != CONFIG_LIST)
		return add_text(arena, node, texts, err);
	VEC_EACH(item, &node->children) {
		if (add_text(arena, *item, texts, err) < 0)
			return -1;
	}
	return 0;
}

int
config_get_list(const struct config_node *map, const char *name, config_nodes *items,
                struct err *err)
{
	const struct config_node *node = config_find(map, name);

	*items = (config_nodes){0};
	if (!node || (node->text && !node->text[0]))
		return 0;
	if (node->kind != CONFIG_LIST)
		return config_fail(node, err, "'%s' needs a list: begin each item with '- '", name);
	*items = (config_nodes){node->children.items, node->children.count, node->children.count};
	return 0;
}

const char *
config_path(struct arena *arena, const struct config_node *node)
{
	struct str folder = str_of(node->file), file;

	if (str_starts(str_of(node->text), "/") || !str_take_last(&folder, "/", &file))
		return node->text;
	return arena_printf(arena, "%.*s/%s", STR_ARG(folder), node->text);
}

int
config_get_path(struct arena *arena, const struct config_node *map, const char *name,
                const char **path, struct err *err)
{
	const struct config_node *node = config_find(map, name);

	if (config_get_text(map, name, path, err) < 0)
		return -1;
	if (node)
		*path = config_path(arena, node);
	return 0;
}
