/* Typed values from a map in a configuration file. Each leaves its result alone for an absent key.
 */
#pragma once

#include "core/base/config.h"
#include "core/base/msec.h"

typedef VEC(struct config_node *) config_nodes;

int config_get_integer(const struct config_node *map, const char *name, int64_t least, int64_t most,
                       int64_t *number, struct err *err);
int config_get_decimal(const struct config_node *map, const char *name, double most, double *number,
                       struct err *err);
/* "90s", "1h30m", "30d"; a bare number is seconds. */
int config_get_duration(const struct config_node *map, const char *name, msec *duration,
                        struct err *err);
/* A node's text as a path. A relative one starts at the file's folder, wherever the program runs.
 */
const char *config_path(struct arena *arena, const struct config_node *node);
int config_get_path(struct arena *arena, const struct config_node *map, const char *name,
                    const char **path, struct err *err);
/* Appends one text, or a list of them. */
int config_get_texts(struct arena *arena, const struct config_node *map, const char *name,
                     text_list *texts, struct err *err);
/* An absent key, or one with nothing after it, gives an empty list. */
int config_get_list(const struct config_node *map, const char *name, config_nodes *items,
                    struct err *err);
