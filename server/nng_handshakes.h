/*
 * Ends TLS handshakes that do not finish. nng 1.5 waits for them for ever and shows them to no
 * callback, so they are found among the process's descriptors.
 */
#pragma once

#include "server/nng_peers.h"

/* Of the connections to `port` that are not yet `peers`, those that were sent nothing for `limit`.
 */
void handshakes_end_stalled(uint16_t port, struct peers *peers, msec limit);
