/* Delivers the outbox: a courier for each receiver, so that none waits for another. */
#pragma once

#include "server/workers.h"

struct notifier;

struct notifier_counts {
	int64_t pending;  /* for the receivers in the settings, as of their last look */
	int64_t failures; /* tries that failed since the server started */
};

/* All of these are for the loop's thread. Settings must stay valid until notifier_close. */
struct notifier *notifier_open(struct event_base *loop, struct workers *workers,
                               const struct notify_settings *settings);
void notifier_use_settings(struct notifier *notifier, const struct notify_settings *settings);
struct notifier_counts notifier_counts(const struct notifier *notifier);

/* Before the workers stop. Runs the loop for a moment, for the answers that are on their way. */
void notifier_drain(struct notifier *notifier);
/* After the workers have stopped. */
void notifier_close(struct notifier *notifier);
