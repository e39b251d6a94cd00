/* What leaves the agent: shows it, and trims it. */
#pragma once

#include "client/command.h"
#include "proto/wire.h"

extern const struct flag dry_run_flag;

/* Prints the request as JSON, and its size as a notice, in place of sending it. */
int dry_run_print(struct invocation *invocation, const Wire__Request *request, struct err *err);
/* The run as it may be sent: under --no-excerpts, a copy with no errors and no notes. */
const struct run *run_to_send(const struct invocation *invocation, const struct run *run);
