/* Finds the agent's token. */
#pragma once

#include "core/base/config.h"
#include "core/base/flags.h"

extern const struct flag token_flag;
extern const struct flag token_file_flag;

/* From the flags, or else LAPWING_TOKEN, or else `settings`, which may be NULL; or else NULL. */
int token_find(struct arena *arena, const struct args *args, const struct config_node *settings,
               const char **token, struct err *err);
