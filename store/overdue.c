#include "store/overdue.h"

#include "store/db.h"

int
store_add_overdue(struct store *store, struct arena *arena, const struct series_record *series,
                  const struct overdue_report *report, int64_t most_in_run, int64_t *id,
                  struct err *err)
{
	struct db_rows rows;

	*id = 0;
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT count(*) FROM overdue_steps WHERE series_id = $1 AND run_uid = $2",
	             db_int(series->id), db_text(report->run_id)) < 0)
		return -1;
	if (rows.cells[0].integer >= most_in_run)
		return 0;
	if (DB_QUERY(store, arena, &rows, err,
	             "INSERT INTO overdue_steps (series_id, run_uid, step_key, running_time,"
	             " usual_time, branch, job_url, reported_at)"
	             " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING RETURNING id",
	             db_int(series->id), db_text(report->run_id), db_text(report->key),
	             db_int(report->running), db_int(report->usual), db_text(report->branch),
	             db_text(report->job_url), db_int(report->reported_at)) < 0)
		return -1;
	if (rows.count > 0)
		*id = rows.cells[0].integer;
	return 0;
}

int
store_find_overdue(struct store *store, struct arena *arena, int64_t id,
                   struct overdue_report *report, struct err *err)
{
	const struct db_value *cell;
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT s.name, o.run_uid, o.step_key, o.running_time, o.usual_time, o.branch,"
	             " o.job_url, o.reported_at FROM overdue_steps o"
	             " JOIN series s ON s.id = o.series_id WHERE o.id = $1",
	             db_int(id)) < 0)
		return -1;
	if (rows.count == 0)
		return err_set(err, ERR_NOT_FOUND, "the report of an overdue step is missing");
	cell = rows.cells;
	*report = (struct overdue_report){
		cell[0].bytes.data, cell[1].bytes.data, cell[2].bytes.data, cell[3].integer,
		cell[4].integer,    cell[5].bytes.data, cell[6].bytes.data, cell[7].integer};
	return 0;
}

int
store_expire_overdue(struct store *store, msec before, struct err *err)
{
	return DB_EXECUTE(store, err,
	                  "DELETE FROM overdue_steps WHERE reported_at < $1 AND id NOT IN"
	                  " (SELECT overdue_id FROM outbox WHERE overdue_id IS NOT NULL)",
	                  db_int(before));
}
