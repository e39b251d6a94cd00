/* What the holder of a token may do. */
#pragma once

#include "core/model/policy.h"

/* These values are stored: add at the end only. */
enum role {
	ROLE_SUBMIT = 1 << 0,
	ROLE_READ = 1 << 1,
	ROLE_ADMIN = 1 << 2, /* includes the others */
};

struct token {
	const char *name;
	unsigned roles;
	text_list series; /* patterns */
	msec created_at;
	msec revoked_at; /* unknown while it is valid */
};

typedef VEC(struct token) token_list;

/* With `series` NULL, whether it has the role for any. */
bool token_allows(const struct token *token, enum role role, const char *series);
const char *role_name(enum role role);
