/* Keeps count of the connections, which nng does not limit, and closes the silent ones. */
#pragma once

#include <nng/nng.h>

#include "server/link_settings.h"

struct peer_counts {
	uint64_t open;
	uint64_t refused;
	uint64_t expired;
	uint64_t dropped_requests;
	bool stuck; /* nng has stopped freeing closed connections */
};

struct peers;

/* Call it before listening. Like the socket, whose threads use it, it is never freed. */
struct peers *peers_watch(nng_socket socket, const struct link_settings *link) NEVER_NULL;
/* A connection is not idle between these two. False if it is gone, or has too many requests. */
bool peers_begin_request(struct peers *peers, nng_pipe pipe);
void peers_end_request(struct peers *peers, nng_pipe pipe);
bool peers_has(struct peers *peers, nng_pipe pipe);
bool peers_has_port(struct peers *peers, uint16_t remote_port);
void peers_close_idle(struct peers *peers);
struct peer_counts peers_count(struct peers *peers);
