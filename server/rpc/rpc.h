/* Turns requests of lapwing.proto into calls of the service, and the results into responses. */
#pragma once

#include "proto/wire.h"
#include "server/service/submit.h"

struct exchange {
	Wire__Request *request;
	Wire__Response *response;
	struct ruling *ruling; /* left by rpc_prepare, or NULL */
	int preparations;
	bool outdated; /* rpc_serve did nothing, and it is to be prepared again */
};

/* Fails unless the bytes are a request that this server knows. */
int rpc_read(struct arena *arena, struct str bytes, Wire__Request **request,
             enum store_access *access, struct err *err);
/* The series whose runs it has the server decode; NULL if it is a request that decodes none. */
const char *rpc_series_decoded(const Wire__Request *request);
/* For a Submit only: judges it in a reading transaction, which spares rpc_serve that. */
int rpc_prepare(struct call *call, struct exchange *exchange, struct err *err);
/* After rpc_prepare: the only series that rpc_serve will change, or NULL if that is not sure. */
const char *rpc_stays_within(const struct exchange *exchange);
int rpc_serve(struct call *call, struct exchange *exchange, struct err *err);
Wire__Response *rpc_refusal(struct arena *arena, const struct err *err);
