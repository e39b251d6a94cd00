#include "store/tokens.h"

#include "store/db.h"

#define SELECT_TOKENS "SELECT name, roles, series, created_at, revoked_at FROM tokens"

static token_list
tokens_from_rows(struct arena *arena, const struct db_rows *rows)
{
	token_list tokens = {0};

	for (size_t i = 0; i < rows->count; i++) {
		const struct db_value *cell = db_row(rows, i);
		struct token *token = VEC_PUSH(arena, &tokens);
		struct str patterns = cell[2].bytes, pattern;

		*token = (struct token){.name = cell[0].bytes.data,
		                        .roles = (unsigned)cell[1].integer,
		                        .created_at = db_as_time(cell[3]),
		                        .revoked_at = db_as_time(cell[4])};
		while ((pattern = str_take_word(&patterns)).len > 0)
			*VEC_PUSH(arena, &token->series) = arena_str(arena, pattern);
	}
	return tokens;
}

int
store_add_token(struct store *store, struct arena *arena, const struct token *token,
                const char *hash, struct err *err)
{
	const char *patterns = "";
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             SELECT_TOKENS " WHERE name = $1 AND revoked_at IS NULL",
	             db_text(token->name)) < 0)
		return -1;
	if (rows.count > 0)
		return err_set(err, ERR_CONFLICT,
		               "there is a token '%s' already; revoke it, or pick another name",
		               token->name);
	VEC_EACH(pattern, &token->series)
		patterns =
			arena_printf(arena, "%s%s%s", patterns, patterns[0] ? " " : "", *pattern);
	return DB_EXECUTE(store, err,
	                  "INSERT INTO tokens (name, hash, roles, series, created_at) VALUES ($1, "
	                  "$2, $3, $4, $5)",
	                  db_text(token->name), db_text(hash), db_int(token->roles),
	                  db_text(patterns), db_time(token->created_at));
}

int
store_revoke_token(struct store *store, struct arena *arena, const char *name, msec now,
                   struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "UPDATE tokens SET revoked_at = $2 WHERE name = $1 AND revoked_at IS NULL "
	             "RETURNING id",
	             db_text(name), db_time(now)) < 0)
		return -1;
	/* The name is not repeated: people paste the secret here by mistake. */
	if (rows.count == 0)
		return err_set(err, ERR_NOT_FOUND,
		               "no valid token has that name; see `lapwingd token list`");
	return 0;
}

int
store_find_token(struct store *store, struct arena *arena, const char *hash, struct token **token,
                 struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err, SELECT_TOKENS " WHERE hash = $1", db_text(hash)) < 0)
		return -1;
	*token = tokens_from_rows(arena, &rows).items;
	return 0;
}

int
store_list_tokens(struct store *store, struct arena *arena, token_list *tokens, struct err *err)
{
	struct db_rows rows;

	if (db_select(store, arena, &rows, err, SELECT_TOKENS " ORDER BY id") < 0)
		return -1;
	*tokens = tokens_from_rows(arena, &rows);
	return 0;
}

int
store_has_tokens(struct store *store, struct arena *arena, bool *any, struct err *err)
{
	struct db_rows rows;

	if (db_select(store, arena, &rows, err, "SELECT id FROM tokens LIMIT 1") < 0)
		return -1;
	*any = rows.count > 0;
	return 0;
}
