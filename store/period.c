#include "store/period.h"

#include "store/db.h"

int
store_period_runs(struct store *store, struct arena *arena, const struct series_record *series,
                  enum run_kind kind, struct period period, period_runs *runs, struct err *err)
{
	struct db_rows rows;

	*runs = (period_runs){0};
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT number, duration, step_count, outcome, verdict, counts, excluded"
	             " FROM runs r WHERE series_id = $1 AND " RUN_DATE " >= $2 AND " RUN_DATE
	             " < $3"
	             " AND kind = $5 AND trial IS NULL ORDER BY " RUN_DATE ", number LIMIT $4",
	             db_int(series->id), db_int(period.since),
	             db_int(msec_min(period.until, INT64_MAX)), db_int(PERIOD_MAX_RUNS + 1),
	             db_int(kind)) < 0)
		return -1;
	if (rows.count > PERIOD_MAX_RUNS)
		return err_set(err, ERR_LIMIT,
		               "%s has more than %d runs in the period; choose a shorter one",
		               series->name, PERIOD_MAX_RUNS);
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);

		*VEC_PUSH(arena, runs) = (struct period_run){cell[0].integer,
		                                             db_as_time(cell[1]),
		                                             cell[2].integer,
		                                             db_as_enum(cell[3], RUN_OUTCOME_COUNT),
		                                             db_as_enum(cell[4], VERDICT_COUNT),
		                                             cell[5].integer && !cell[6].integer};
	}
	return 0;
}

/* An accepted level is the usual one from then on. */
#define LAST_RUN "CASE a.state WHEN 2 THEN a.last_slow_run WHEN 3 THEN a.closed_run ELSE $3 END"
#define STEP_COUNT "(SELECT step_count FROM runs WHERE series_id = $1 AND number = a.opened_run)"
#define CHARGED                                                                                    \
	" a.series_id = $1 AND a.run_kind = $4 AND a.state < 4 AND (a.state < 2 OR a.closed_run "  \
	">= $2)"

int
store_charges(struct store *store, struct arena *arena, const struct series_record *series,
              enum run_kind kind, int64_t from, charge_list *charges, struct err *err)
{
	struct db_rows rows;

	*charges = (charge_list){0};
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT a.step_key, a.first_run, a.opened_run, " LAST_RUN ", " STEP_COUNT
	             ", a.cost"
	             " FROM alerts a WHERE" CHARGED " AND a.cost IS NOT NULL UNION ALL"
	             " SELECT a.step_key, c.first_run, c.found_run, " LAST_RUN ", " STEP_COUNT
	             ", c.cost"
	             " FROM alerts a JOIN change_points c ON c.alert_id = a.id WHERE" CHARGED
	             " AND c.found_run > a.opened_run AND coalesce(c.step_key, '') = "
	             "coalesce(a.step_key, '')",
	             db_int(series->id), db_int(from), db_int(INT64_MAX), db_int(kind)) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);

		*VEC_PUSH(arena, charges) =
			(struct charge){cell[0].bytes.data, cell[1].integer, cell[2].integer,
		                        cell[3].integer,    cell[4].integer, cell[5].integer};
	}
	return 0;
}
