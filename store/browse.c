#include "store/browse.h"

#include "store/db.h"

int
store_runs_up_to(struct store *store, struct arena *arena, const struct series_record *series,
                 int64_t last, int64_t limit, stub_list *stubs, struct err *err)
{
	struct db_rows rows;

	*stubs = (stub_list){0};
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT number, kind, partial, step_count, left_out, damaged FROM runs"
	             " WHERE series_id = $1 AND number <= $2 ORDER BY number DESC LIMIT $3",
	             db_int(series->id), db_int(last), db_int(limit)) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);

		*VEC_PUSH(arena, stubs) =
			(struct run_stub){cell[0].integer, db_as_enum(cell[1], RUN_KIND_COUNT),
		                          cell[2].integer, cell[5].integer,
		                          cell[3].integer, cell[4].bytes.data};
	}
	return 0;
}
