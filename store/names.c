#include "store/names.h"

#include "store/db.h"

#define SELECT_RENAMED                                                                             \
	"SELECT s.name FROM former_names f JOIN series s ON s.id = f.series_id"                    \
	" WHERE f.name = $1 AND f.renamed_at > $2 ORDER BY f.renamed_at"

int
store_rename_series(struct store *store, const struct series_record *series, const char *name,
                    msec now, struct err *err)
{
	if (DB_EXECUTE(
		    store, err,
		    "INSERT INTO former_names VALUES ($1, $2, $3)"
		    " ON CONFLICT (series_id, name) DO UPDATE SET renamed_at = excluded.renamed_at",
		    db_int(series->id), db_text(series->name), db_int(now)) < 0)
		return -1;
	return DB_EXECUTE(store, err, "UPDATE series SET name = $2 WHERE id = $1",
	                  db_int(series->id), db_text(name));
}

int
store_series_names(struct store *store, struct arena *arena, const struct series_record *series,
                   text_list *names, struct err *err)
{
	struct db_rows rows;

	*names = (text_list){0};
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT name FROM former_names WHERE series_id = $1 AND name <> $2",
	             db_int(series->id), db_text(series->name)) < 0)
		return -1;
	*VEC_PUSH(arena, names) = series->name;
	for (size_t i = 0; i < rows.count; i++)
		*VEC_PUSH(arena, names) = rows.cells[i].bytes.data;
	return 0;
}

int
store_follow_rename(struct store *store, struct arena *arena, const char *name, msec since,
                    const char **new_name, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             msec_known(since) ? SELECT_RENAMED " LIMIT 1" : SELECT_RENAMED " DESC LIMIT 1",
	             db_text(name), db_int(msec_max(since, 0))) < 0)
		return -1;
	*new_name = rows.count ? rows.cells[0].bytes.data : NULL;
	return 0;
}
