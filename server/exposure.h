/* Keeps a server that has no tokens off the network. */
#pragma once

#include "server/settings.h"

/* For "HOST:PORT", with or without a scheme. A local socket counts as loopback. */
bool address_is_loopback(const char *address);
/* Fails if others could reach `address` and would need no token, unless that is allowed. */
int exposure_check(const struct settings *settings, const char *address, struct err *err);
