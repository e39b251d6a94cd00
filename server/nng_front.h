/* Serves lapwing.proto over nng REQ/REP, on the event loop. */
#pragma once

#include "server/workers.h"

struct nng_front;

int nng_front_open(struct event_base *loop, struct workers *workers, const char *url,
                   struct nng_front **out, struct err *err);
/* The address that it listens on, with the port that the system chose for port 0. */
const char *nng_front_url(const struct nng_front *front);

/* Takes no more requests and answers the long polls. Stop the workers next, then close it. */
void nng_front_drain(struct nng_front *front);
void nng_front_close(struct nng_front *front);
