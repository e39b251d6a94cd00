/* Deletes old runs in the background, in small transactions that let submissions through. */
#pragma once

#include "server/workers.h"

struct retention;

struct retention *retention_open(struct event_base *loop, struct workers *workers);
/* Sweeps now and then every hour, if `settings` limit anything. Call it after each load. */
void retention_schedule(struct retention *retention, const struct settings *settings);
/* Drain it before the workers stop, and close it after. */
void retention_drain(struct retention *retention);
void retention_close(struct retention *retention);
