/*
 * Who may do what. A front passes on the secret that it was given; each operation of the service
 * then asks for its role. A call that was never authenticated has no role.
 */
#pragma once

#include "server/service/service.h"

/*
 * Sets `call->caller`. `secret` may be NULL. Until the first token is made, anyone is an admin,
 * and `call->caller.name` is NULL. These fail with ERR_DENIED.
 */
int service_authenticate(struct call *call, const char *secret, struct err *err);
/* With `series` NULL, the role for any series will do: the caller then filters what it returns. */
int service_authorize(const struct call *call, enum role role, const char *series, struct err *err);

int token_new_secret(struct arena *arena, const char **secret, struct err *err);
const char *token_hash(struct arena *arena, const char *secret);
