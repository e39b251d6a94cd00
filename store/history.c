#include "store/history.h"

#include "store/db.h"

#define SELECT_BODIES(condition)                                                                   \
	"SELECT id, number, checksum, step_count FROM runs WHERE series_id = $1 AND kind = $2 "    \
	"AND excluded = 0 AND damaged = 0"                                                         \
	" AND number >= $3 AND number < $4 AND " condition " ORDER BY number DESC LIMIT $5"

int
store_list_bodies(struct store *store, struct arena *arena, const struct series_record *series,
                  struct body_filter filter, body_list *bodies, struct err *err)
{
	const char *sql = filter.pinned ? SELECT_BODIES("pinned = 1 AND $6 = ''")
	                  : filter.trial
	                          ? SELECT_BODIES("trial = $6 AND outcome = 0 AND step_count > 0")
	                          : SELECT_BODIES("counts = 1 AND $6 = ''");
	struct db_rows rows;

	*bodies = (body_list){0};
	if (DB_QUERY(store, arena, &rows, err, sql, db_int(series->id), db_int(filter.kind),
	             db_int(filter.from), db_int(filter.until), db_int(filter.limit),
	             db_text(filter.trial ? filter.trial : "")) < 0)
		return -1;
	for (size_t i = rows.count; i-- > 0;) {
		const struct db_value *cell = db_row(&rows, i);

		*VEC_PUSH(arena, bodies) = (struct body_entry){
			{series->id, cell[1].integer, cell[2].integer, cell[0].integer},
			cell[3].integer};
	}
	return 0;
}

static int
read_points(struct store *store, struct arena *arena, const struct series_record *series,
            struct body_filter filter, const alert_list *alerts, change_point_list *changes,
            struct err *err)
{
	int64_t from = filter.from;
	struct db_rows rows;

	VEC_EACH(alert, alerts)
		from = MIN(from, alert->opened_run);
	if (DB_QUERY(
		    store, arena, &rows, err,
		    "SELECT step_key, alert_id, first_run, found_run, time_before, time_after, cost"
		    " FROM change_points WHERE series_id = $1 AND run_kind = $2"
		    " AND found_run >= $3 AND found_run < $4 ORDER BY found_run, id",
		    db_int(series->id), db_int(filter.kind), db_int(from),
		    db_int(filter.until)) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);
		struct change_point point = {
			cell[0].bytes.data,  cell[1].integer, cell[2].integer, cell[3].integer,
			db_as_time(cell[4]), cell[5].integer, cell[6].integer};

		if (point.alert_id ? alerts_find(alerts, point.alert_id) != NULL
		                   : point.found_run >= filter.from)
			*VEC_PUSH(arena, changes) = point;
	}
	return 0;
}

int
store_read_changes(struct store *store, struct arena *arena, const struct series_record *series,
                   struct body_filter filter, alert_list *alerts, change_point_list *changes,
                   struct err *err)
{
	*changes = (change_point_list){0};
	if (store_standing_alerts(store, arena, series, filter.kind, filter.from, filter.until,
	                          filter.pinned, alerts, err) < 0)
		return -1;
	VEC_EACH(alert, alerts) {
		if (alert->closed_run >= filter.until) {
			alert->state = ALERT_OPEN;
			alert->closed_run = alert->last_slow_run = 0;
		}
	}
	return read_points(store, arena, series, filter, alerts, changes, err);
}

int
store_add_change(struct store *store, const struct series_record *series, enum run_kind kind,
                 const struct change_point *point, struct err *err)
{
	return DB_EXECUTE(
		store, err,
		"INSERT INTO change_points (series_id, run_kind, alert_id, step_key, first_run,"
		" found_run, time_before, time_after, cost)"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
		db_int(series->id), db_int(kind), db_id(point->alert_id), db_text(point->key),
		db_int(point->first_run), db_int(point->found_run), db_time(point->before),
		db_int(point->after), db_int(point->cost));
}

int
store_read_tracks(struct store *store, struct arena *arena, const struct series_record *series,
                  enum run_kind kind, struct str *body, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT body FROM saved_tracks WHERE series_id = $1 AND kind = $2",
	             db_int(series->id), db_int(kind)) < 0)
		return -1;
	*body = rows.count ? rows.cells[0].bytes : (struct str){0};
	return 0;
}

int
store_save_tracks(struct store *store, const struct series_record *series, enum run_kind kind,
                  struct str body, struct err *err)
{
	return DB_EXECUTE(store, err,
	                  "INSERT INTO saved_tracks VALUES ($1, $2, $3)"
	                  " ON CONFLICT (series_id, kind) DO UPDATE SET body = excluded.body",
	                  db_int(series->id), db_int(kind), db_blob(body));
}

int
store_forget_accepted(struct store *store, const struct series_record *series, struct err *err)
{
	return DB_EXECUTE(
		store, err,
		"DELETE FROM change_points WHERE alert_id IN (SELECT a.id FROM alerts a"
		" WHERE a.series_id = $1 AND a.state = 3 AND a.first_run > (SELECT max(number)"
		" FROM runs WHERE series_id = $1 AND kind = a.run_kind AND pinned = 1))",
		db_int(series->id));
}

int
store_set_pinned(struct store *store, const struct run_record *record, struct err *err)
{
	return DB_EXECUTE(store, err,
	                  "UPDATE runs SET pinned = 1, excluded = 0, damaged = 0 WHERE id = $1",
	                  db_int(record->body.run_id));
}

int
store_unpin_all(struct store *store, const struct series_record *series, struct err *err)
{
	return DB_EXECUTE(store, err,
	                  "UPDATE runs SET pinned = 0 WHERE series_id = $1 AND pinned = 1",
	                  db_int(series->id));
}

int
store_set_excluded(struct store *store, const struct run_record *record, bool excluded,
                   struct err *err)
{
	return DB_EXECUTE(store, err,
	                  "UPDATE runs SET excluded = $2, pinned = pinned * (1 - $2),"
	                  " damaged = damaged * $2 WHERE id = $1",
	                  db_int(record->body.run_id), db_int(excluded));
}
