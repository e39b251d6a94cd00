/* Where notifications go: `notify:` and `public_url:` in the settings. */
#pragma once

#include "core/base/config.h"
#include "core/base/msec.h"

enum receiver_type {
	RECEIVER_WEBHOOK,
	RECEIVER_SLACK,
	RECEIVER_ALERTMANAGER,
};

/* Only `name` may be logged or stored. */
struct receiver {
	const char *name;
	enum receiver_type type;
	const char *url;
	struct str key;    /* signs webhooks; may be empty */
	text_list series;  /* patterns; none means all */
	msec resend_every; /* how often Alertmanager is reminded of what is firing */
};

struct notify_settings {
	VEC(struct receiver) receivers;
	const char *public_url; /* with no "/" at the end; may be NULL */
};

int notify_settings_read(struct arena *arena, const struct config_node *root,
                         struct notify_settings *settings, struct err *err);
/* NULL if there is none. */
const struct receiver *receiver_named(const struct notify_settings *settings, const char *name);
bool receiver_wants(const struct receiver *receiver, const char *series);
