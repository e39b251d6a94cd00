#include "store/removal.h"

#include "store/alerts.h"
#include "store/db.h"

static int
count_fewer_runs(struct store *store, const struct series_record *series, int64_t deleted,
                 struct err *err)
{
	if (store_revise_series(store, series, true, err) < 0)
		return -1;
	return DB_EXECUTE(store, err, "UPDATE series SET run_count = run_count - $2 WHERE id = $1",
	                  db_int(series->id), db_int(deleted));
}

int
store_delete_run(struct store *store, const struct series_record *series,
                 const struct run_record *record, struct err *err)
{
	if (DB_EXECUTE(store, err, "DELETE FROM runs WHERE id = $1", db_int(record->body.run_id)) <
	    0)
		return -1;
	return count_fewer_runs(store, series, 1, err);
}

int
store_delete_series(struct store *store, const struct series_record *series, struct err *err)
{
	return DB_EXECUTE(store, err, "DELETE FROM series WHERE id = $1", db_int(series->id));
}

int
store_expire_runs(struct store *store, struct arena *arena, const struct series_record *series,
                  struct expiry expiry, int64_t limit, int64_t *deleted, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "DELETE FROM runs WHERE id IN (SELECT r.id FROM runs r WHERE r.series_id = $1"
	             " AND (r.received_at < $2 OR r.number <= $3) AND r.pinned = 0"
	             " AND r.number < (SELECT max(number) FROM runs WHERE series_id = $1)"
	             " AND NOT EXISTS (SELECT 1 FROM alerts a WHERE a.series_id = $1 AND a.state "
	             "<= 1"
	             "  AND r.number BETWEEN a.first_run AND a.opened_run)"
	             " AND r.id NOT IN (SELECT id FROM (SELECT r.id, row_number() OVER"
	             "  (PARTITION BY r.kind, r.partial ORDER BY r.number DESC) AS age FROM runs r"
	             "  WHERE r.series_id = $1 AND " RUN_IN_BASELINE ") b WHERE age <= $4)"
	             " ORDER BY r.number LIMIT $5) RETURNING id",
	             db_int(series->id), db_int(msec_max(expiry.received_before, 0)),
	             db_int(expiry.keep_runs ? series->last_number - expiry.keep_runs : 0),
	             db_int(expiry.baseline_runs), db_int(limit)) < 0)
		return -1;
	*deleted = (int64_t)rows.count;
	if (*deleted == 0)
		return 0;
	if (DB_EXECUTE(store, err,
	               "DELETE FROM alerts WHERE series_id = $1 AND state > 1 AND closed_run <"
	               " (SELECT min(number) FROM runs WHERE series_id = $1 AND pinned = 0)"
	               " AND (state = 2 OR closed_run <= $2) AND (state <> 3 OR NOT EXISTS"
	               "  (SELECT 1 FROM runs WHERE series_id = $1 AND pinned = 1))"
	               " AND NOT EXISTS (SELECT 1 FROM outbox o WHERE o.alert_id = alerts.id)",
	               db_int(series->id), db_int(series->last_number - DISMISSAL_RUNS)) < 0 ||
	    DB_EXECUTE(store, err,
	               "DELETE FROM change_points WHERE series_id = $1 AND alert_id IS NULL"
	               " AND found_run < (SELECT min(number) FROM runs WHERE series_id = $1)",
	               db_int(series->id)) < 0)
		return -1;
	return count_fewer_runs(store, series, *deleted, err);
}
