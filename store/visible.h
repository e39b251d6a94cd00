/* Lists across series, of which a caller may see only some. They are filtered before they are cut.
 */
#pragma once

#include "core/base/vec.h"
#include "store/db.h"

/*
 * The query's first column is its cursor, and its second the name of a series. It goes on from the
 * cursor $1, and gives at most $2 rows.
 */
struct visible_query {
	const char *sql;
	int64_t cursor;
	int64_t limit;
	const text_list *patterns; /* NULL for every series */
};

/* The first `limit` rows whose series match. `more` are the parameters from $3 on. */
int visible_select(struct store *store, struct arena *arena, struct visible_query query,
                   const struct db_value *more, size_t count, struct db_rows *rows,
                   struct err *err);
