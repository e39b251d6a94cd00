/* Reads a YAML file that a person wrote, with errors that name the file and the line. */
#pragma once

#include "core/base/error.h"
#include "core/base/vec.h"

#define CONFIG_MAX_BYTES MIB(1)

enum config_kind {
	CONFIG_TEXT,
	CONFIG_LIST,
	CONFIG_MAP,
};

struct config_node {
	enum config_kind kind;
	const char *file;
	uint32_t line;
	const char *name; /* its key in a map; an item has the name of its list */
	const char *text; /* NULL unless it is text */
	VEC(struct config_node *) children;
};

/* The root is a map, which is empty for an empty file. Fails with ERR_NOT_FOUND for no file. */
int config_read_file(struct arena *arena, const char *path, const struct config_node **root,
                     struct err *err);
int config_read_text(struct arena *arena, const char *name, struct str text,
                     const struct config_node **root, struct err *err);

/* Fails unless `node` is a map whose keys are all among `names`, which ends with NULL. */
int config_expect_map(const struct config_node *node, const char *const *names, struct err *err);
/* NULL if the key is absent. */
const struct config_node *config_find(const struct config_node *map, const char *name);
/* These leave the result alone if the key is absent. */
int config_get_text(const struct config_node *map, const char *name, const char **text,
                    struct err *err);
int config_get_bool(const struct config_node *map, const char *name, bool *value, struct err *err);

/* For `return config_fail(...)`: an error at the node's line. */
#define config_fail(node, err, ...)                                                                \
	(err_fill(err, ERR_INVALID, __VA_ARGS__),                                                  \
	 err_wrap(err, "%s, line %u", (node)->file, (node)->line))
