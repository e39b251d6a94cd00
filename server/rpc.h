/* Turns requests of lapwing.proto into calls of the service, and the results into responses. */
#pragma once

#include "proto/wire.h"
#include "server/service/service.h"

/* Fails unless the bytes are a request that this server knows. */
int rpc_read(struct arena *arena, struct str bytes, Wire__Request **request,
             enum store_access *access, struct err *err);
/* The response borrows nothing from the call's cache. */
int rpc_serve(struct call *call, const Wire__Request *request, Wire__Response **response,
              struct err *err);
Wire__Response *rpc_refusal(struct arena *arena, const struct err *err);
