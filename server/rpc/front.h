/* Serves lapwing.proto over nng REQ/REP, on the event loop. */
#pragma once

#include "server/workers.h"

struct rpc_front;

struct rpc_front_counts {
	/* Now. */
	uint64_t connections;
	uint64_t parked_polls;
	uint64_t bytes_in_flight;
	bool needs_restart;
	/* Since the start. nng drops an oversize message without telling us. */
	uint64_t refused_connections;
	uint64_t expired_connections;
	uint64_t refused_polls;
	uint64_t refused_requests;
};

int rpc_front_open(struct event_base *loop, struct workers *workers,
                   const struct settings *settings, struct rpc_front **out, struct err *err);
/* The address that it listens on, with the port that the system chose for port 0. */
const char *rpc_front_url(const struct rpc_front *front);
/* For metrics. Call it on the loop. */
struct rpc_front_counts rpc_front_count(const struct rpc_front *front);

/* Takes no more requests and answers the long polls. Stop the workers next, then close it. */
void rpc_front_drain(struct rpc_front *front);
void rpc_front_close(struct rpc_front *front);
