/* Calls the server, at whichever of its addresses can serve. */
#pragma once

#include "client/command.h"
#include "proto/wire.h"

Wire__Request *rpc_new_request(struct arena *arena, Wire__Request__CallCase call) NEVER_NULL;
int rpc_check_size(const Wire__Request *request, struct err *err);
/*
 * The response, in `arena`, holds `expected`. A refusal by the server is an error of its kind, and
 * the only error that leaves a response. If no address can serve, it is ERR_UNAVAILABLE. Every
 * request is safe to send twice, and may be.
 */
int rpc_call(struct invocation *invocation, struct arena *arena, const Wire__Request *request,
             Wire__Response__ResultCase expected, Wire__Response **response, struct err *err);
/* The address that answered last. */
const char *rpc_server(const struct invocation *invocation);
