#include "store/bodies.h"

#include "store/db.h"

/* The id of a deleted run is used again. */
#define THE_RUN " WHERE id = $1 AND checksum = $2"

int
store_read_body(struct store *store, struct arena *arena, struct body_ref ref,
                struct stored_body *body, struct err *err)
{
	struct db_rows rows;

	*body = (struct stored_body){0};
	store->met_corruption = false;
	if (DB_QUERY(store, arena, &rows, err, "SELECT body FROM run_bodies WHERE run_id = $1",
	             db_int(ref.run_id)) < 0) {
		body->damage = "the database cannot read its steps";
		return store->met_corruption ? 0 : -1;
	}
	if (rows.count == 0)
		body->damage = "its steps are missing";
	else if (body_checksum(rows.cells[0].bytes) != ref.checksum)
		body->damage = "its steps do not match their checksum";
	else
		body->bytes = rows.cells[0].bytes;
	return 0;
}

static int
revise(struct store *store, struct body_ref ref, struct err *err)
{
	return store_revise_series(store, &(struct series_record){ref.series_id}, true, err);
}

int
store_mark_damaged(struct store *store, struct arena *arena, struct body_ref ref,
                   const char **series, struct err *err)
{
	struct db_rows rows;

	*series = NULL;
	if (DB_QUERY(store, arena, &rows, err,
	             "UPDATE runs SET damaged = 1" THE_RUN " AND damaged = 0"
	             " RETURNING (SELECT name FROM series WHERE series.id = series_id)",
	             db_int(ref.run_id), db_int(ref.checksum)) < 0)
		return -1;
	if (rows.count == 0)
		return 0;
	*series = rows.cells[0].bytes.data;
	return revise(store, ref, err);
}

int
store_restore_body(struct store *store, struct body_ref ref, struct str bytes, struct err *err)
{
	if (DB_EXECUTE(store, err,
	               "INSERT INTO run_bodies SELECT id, $3 FROM runs" THE_RUN
	               " ON CONFLICT (run_id) DO UPDATE SET body = excluded.body",
	               db_int(ref.run_id), db_int(ref.checksum), db_blob(bytes)) < 0 ||
	    DB_EXECUTE(store, err, "UPDATE runs SET damaged = 0" THE_RUN, db_int(ref.run_id),
	               db_int(ref.checksum)) < 0)
		return -1;
	return revise(store, ref, err);
}

int
store_count_damaged(struct store *store, struct arena *arena, series_damage_list *counts,
                    struct err *err)
{
	struct db_rows rows;

	*counts = (series_damage_list){0};
	if (db_select(store, arena, &rows, err,
	              "SELECT (SELECT name FROM series WHERE series.id = series_id), count(*)"
	              " FROM runs WHERE damaged = 1 GROUP BY series_id") < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++)
		*VEC_PUSH(arena, counts) = (struct series_damage){db_row(&rows, i)[0].bytes.data,
		                                                  db_row(&rows, i)[1].integer};
	return 0;
}
