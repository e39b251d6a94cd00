/* Calls the server. The only part of the agent that knows nng. */
#pragma once

#include "client/command.h"
#include "proto/wire.h"

Wire__Request *rpc_new_request(struct arena *arena, Wire__Request__CallCase call) NEVER_NULL;
/*
 * The response, in `arena`, holds `expected`. A refusal by the server is an error of its kind, and
 * no answer is ERR_UNAVAILABLE. Every request is safe to send twice, and may be.
 */
int rpc_call(struct invocation *invocation, struct arena *arena, const Wire__Request *request,
             Wire__Response__ResultCase expected, Wire__Response **response, struct err *err);
