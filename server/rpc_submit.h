/* A Submit as a call of the service, and its result as a Receipt. */
#pragma once

#include "proto/wire.h"
#include "server/service/submit.h"

/* Stores nothing: the response is true once the ruling is recorded. */
int rpc_judge(struct call *call, const Wire__Submit *submit, struct ruling *ruling,
              Wire__Response *response, struct err *err);
