#include "core/model/token.h"

bool
token_allows(const struct token *token, enum role role, const char *series)
{
	return (token->roles & (role | ROLE_ADMIN)) != 0 &&
	       (!series || any_pattern_matches(&token->series, series));
}

const char *
role_name(enum role role)
{
	return role == ROLE_SUBMIT ? "submit" : role == ROLE_READ ? "read" : "admin";
}
