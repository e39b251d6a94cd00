#include "store/baseline.h"

#include "store/db.h"

#define IN_RANGE " WHERE series_id = $1 AND kind = $2 AND number BETWEEN $3 AND $4"
#define RANGE_PARAMETERS(series, range)                                                            \
	db_int((series)->id), db_int((range).kind), db_int((range).first), db_int((range).last)

int
store_set_in_baseline(struct store *store, const struct series_record *series,
                      struct run_range range, bool joins, struct err *err)
{
	return DB_EXECUTE(store, err,
	                  "UPDATE runs SET in_baseline = $5" IN_RANGE
	                  " AND counts = 1 AND in_baseline <> $5",
	                  RANGE_PARAMETERS(series, range), db_int(joins));
}

int
store_forget_level(struct store *store, const struct series_record *series, struct run_range range,
                   struct err *err)
{
	return DB_EXECUTE(store, err,
	                  "UPDATE runs SET in_baseline = 0, pinned = 0, counts = 0" IN_RANGE
	                  " AND (counts = 1 OR pinned = 1)",
	                  RANGE_PARAMETERS(series, range));
}

int
store_set_pinned(struct store *store, const struct run_record *record, struct err *err)
{
	return DB_EXECUTE(store, err, "UPDATE runs SET pinned = 1, excluded = 0 WHERE id = $1",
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
	                  "UPDATE runs SET excluded = $2, pinned = pinned * (1 - $2) WHERE id = $1",
	                  db_int(record->body.run_id), db_int(excluded));
}
