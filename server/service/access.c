#include "server/service/access.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/text.h"
#include "proto/sha256.h"
#include "store/tokens.h"

void
call_log(struct call *call, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*VEC_PUSH(call->arena, &call->log) = arena_vprintf(call->arena, format, args);
	va_end(args);
}

#define SECRET_PREFIX "lpw_"

enum {
	SECRET_BYTES = 24,
	SHA256_BYTES = 32,
};

int
token_new_secret(struct arena *arena, const char **secret, struct err *err)
{
	unsigned char bytes[SECRET_BYTES];

	if (getentropy(bytes, sizeof(bytes)) != 0)
		return err_set(err, ERR_INTERNAL, "cannot get random bytes: %s", strerror(errno));
	*secret = arena_printf(arena, SECRET_PREFIX "%s", text_hex(arena, bytes, sizeof(bytes)));
	return 0;
}

const char *
token_hash(struct arena *arena, const char *secret)
{
	return sha256_hex(arena, secret, SHA256_BYTES);
}

int
service_authenticate(struct call *call, const char *secret, struct err *err)
{
	bool given = secret && secret[0], needed = true;
	struct token *token = NULL;

	call->caller = (struct token){0};
	if ((given && store_find_token(call->store, call->arena, token_hash(call->arena, secret),
	                               &token, err) < 0) ||
	    (!token && store_has_tokens(call->store, call->arena, &needed, err) < 0))
		return -1;
	if (!needed) {
		call->caller.roles = ROLE_ADMIN;
		*VEC_PUSH(call->arena, &call->caller.series) = "*";
		return 0;
	}
	if (!given)
		return err_set(err, ERR_DENIED, "this server needs a token; set LAPWING_TOKEN");
	if (!token)
		return err_set(err, ERR_DENIED, "this server does not know that token");
	if (msec_known(token->revoked_at))
		return err_set(err, ERR_DENIED, "the token '%s' was revoked", token->name);
	call->caller = *token;
	return 0;
}

int
service_authorize(const struct call *call, enum role role, const char *series, struct err *err)
{
	const char *name = call->caller.name ? call->caller.name : "";

	if (!token_allows(&call->caller, role, NULL))
		return err_set(err, ERR_DENIED, "the token '%s' lacks the role '%s'", name,
		               role_name(role));
	if (!token_allows(&call->caller, role, series))
		return err_set(err, ERR_DENIED, "the token '%s' is not for that series", name);
	return 0;
}
