/* The server's settings: its YAML file, with its flags on top. Once loaded they never change. */
#pragma once

#include "core/base/flags.h"
#include "core/model/policy.h"
#include "server/link_settings.h"
#include "server/notify/receiver.h"

/* How long runs are kept. */
struct keep {
	msec time;    /* unknown for no limit */
	int64_t runs; /* 0 for no limit */
};

/* One item of `series:`. What it leaves unset is negative, or empty. */
struct series_rule {
	text_list names; /* patterns */
	struct policy policy;
	struct keep keep;
};

struct settings {
	const char *database;
	bool default_database; /* nobody named it, so its folder may not exist yet */
	const char *url;
	const char *bound_url; /* the same with the port that it got, once it listens */
	const char *http;      /* NULL when it is off */
	bool default_http;
	msec http_timeout;
	bool allow_anonymous;
	struct link_settings link;
	int64_t series_memory_mib;
	struct thresholds thresholds;
	struct keep keep;
	bool limits_retention; /* here or in a rule */
	VEC(struct series_rule) series;
	struct notify_settings notify;
};

extern const struct flag config_flag;
extern const struct flag db_flag;
extern const struct flag listen_flag;
extern const struct flag http_flag;
extern const struct flag allow_anonymous_flag;

/* False unless the address is HOST:PORT. The host keeps its brackets, and may be empty. */
bool address_split(const char *address, struct str *host, uint16_t *port);

int settings_load(struct arena *arena, const struct args *args, struct settings *settings,
                  struct err *err);
int settings_make_folder(struct arena *arena, const struct settings *settings, struct err *err);
/* Every rule that matches applies in order: numbers override, and lists add up. */
struct policy settings_policy(struct arena *arena, const struct settings *settings,
                              const char *series);
struct keep settings_keep(const struct settings *settings, const char *series);
