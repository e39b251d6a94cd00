/* Takes one receiver's notifications from the outbox and delivers them, one at a time. */
#pragma once

#include "server/notify/sender.h"
#include "server/workers.h"

/* What the couriers of one server share. */
struct depot {
	struct event_base *loop;
	struct workers *workers;
	struct http_sender *sender;
	int64_t holder;   /* this server's mark on its leases */
	int64_t failures; /* tries that failed */
};

struct courier;

/* `name` must stay valid. It rests until it has settings. */
struct courier *courier_open(struct depot *depot, const char *name);
/* None of its jobs may be with the workers any more. */
void courier_close(struct courier *courier);

/* Ends any back-off. If its receiver is not in `settings`, it finishes what it is sending. */
void courier_use_settings(struct courier *courier, const struct notify_settings *settings);
/* There may be something new in the outbox. */
void courier_wake(struct courier *courier);
/* Gives up what it is sending, and queues no further job. */
void courier_halt(struct courier *courier);

const char *courier_name(const struct courier *courier);
bool courier_is_busy(const struct courier *courier);
/* As of its last look at the outbox. */
int64_t courier_pending(const struct courier *courier);
