/* Finds the agent's settings: a flag beats the environment, which beats the YAML file. */
#pragma once

#include "client/command.h"

extern const struct flag server_flag;
extern const struct flag ca_flag;
extern const struct flag spool_flag;
extern const struct flag series_flag;
extern const struct flag config_flag;
extern const struct flag rules_flag;
extern const struct flag no_excerpts_flag;

int settings_load(struct arena *arena, const struct args *args, struct client_settings *settings,
                  struct err *err);
/* The series is --series, or else the first word, which is taken off, or else the setting. */
int settings_take_series(struct invocation *invocation, const char **series, struct err *err);
