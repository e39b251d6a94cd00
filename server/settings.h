/* The server's settings: its YAML file, with its flags on top. Once loaded they never change. */
#pragma once

#include "core/base/flags.h"
#include "core/model/policy.h"
#include "server/notify/receiver.h"

/* One item of `series:`. What it leaves unset is negative, or empty. */
struct series_rule {
	text_list names; /* patterns */
	struct policy policy;
};

struct settings {
	const char *database;
	bool default_database; /* nobody named it, so its folder may not exist yet */
	const char *url;
	struct thresholds thresholds;
	VEC(struct series_rule) series;
	struct notify_settings notify;
};

extern const struct flag config_flag;
extern const struct flag db_flag;
extern const struct flag listen_flag;

int settings_load(struct arena *arena, const struct args *args, struct settings *settings,
                  struct err *err);
int settings_make_folder(struct arena *arena, const struct settings *settings, struct err *err);
/* Every rule that matches applies in order: numbers override, and lists add up. */
struct policy settings_policy(struct arena *arena, const struct settings *settings,
                              const char *series);
