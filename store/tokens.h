/* Tokens. The store sees only the hash of a secret. */
#pragma once

#include "core/model/token.h"
#include "store/store.h"

/* Fails with ERR_CONFLICT if a valid token has the name. */
int store_add_token(struct store *store, struct arena *arena, const struct token *token,
                    const char *hash, struct err *err);
int store_revoke_token(struct store *store, struct arena *arena, const char *name, msec now,
                       struct err *err);
/* Sets `*token` to NULL if there is none. It may be revoked. */
int store_find_token(struct store *store, struct arena *arena, const char *hash,
                     struct token **token, struct err *err);
int store_list_tokens(struct store *store, struct arena *arena, token_list *tokens,
                      struct err *err);
/* Whether a token was ever made. */
int store_has_tokens(struct store *store, struct arena *arena, bool *any, struct err *err);
