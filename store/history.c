#include "store/history.h"

#include "store/db.h"

/* Each part is read from an index alone. One query saves round trips under the write lock. */
#define PART(number, condition, limit)                                                             \
	"SELECT * FROM (SELECT " number " AS part, number, id, checksum, verdict FROM runs"        \
	" WHERE series_id = $1 AND kind = $2 AND excluded = 0 AND " condition                      \
	" ORDER BY number DESC LIMIT " limit ") AS part" number

#define WHOLE_RUNS PART("0", "in_baseline = 1 AND partial = 0", "$3")
#define PARTIAL_RUNS PART("1", "in_baseline = 1 AND partial = 1", "$4")
#define PINNED_RUNS PART("2", "pinned = 1", "$5")
#define COUNTED_RUNS PART("3", "counts = 1", "$6")
#define ALL_PARTS                                                                                  \
	WHOLE_RUNS " UNION ALL " PARTIAL_RUNS " UNION ALL " PINNED_RUNS " UNION ALL " COUNTED_RUNS

static int
compare_entries(const void *left, const void *right)
{
	const struct history_entry *a = left, *b = right;

	return a->part != b->part ? COMPARE(a->part, b->part)
	                          : COMPARE(a->body.number, b->body.number);
}

int
store_read_history(struct store *store, struct arena *arena, const struct series_record *series,
                   enum run_kind kind, const int64_t limits[PART_COUNT], struct stored_history *out,
                   struct err *err)
{
	struct db_rows rows;

	*out = (struct stored_history){0};
	if (DB_QUERY(store, arena, &rows, err, ALL_PARTS, db_int(series->id), db_int(kind),
	             db_int(limits[PART_WHOLE]), db_int(limits[PART_PARTIAL]),
	             db_int(limits[PART_PINNED]), db_int(limits[PART_COUNTED])) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);

		*VEC_PUSH(arena, &out->entries) = (struct history_entry){
			db_as_enum(cell[0], PART_COUNT),
			db_as_enum(cell[4], VERDICT_COUNT),
			{series->id, cell[1].integer, cell[3].integer, cell[2].integer}};
	}
	VEC_SORT(&out->entries, compare_entries);
	return store_standing_alerts(store, arena, series, kind, &out->alerts, err);
}

static bool
same_entry(const struct history_entry *a, const struct history_entry *b)
{
	return a->part == b->part && a->verdict == b->verdict && body_ref_same(a->body, b->body);
}

/* The other fields of an alert never change. */
static bool
same_alert(const struct alert *a, const struct alert *b)
{
	return a->id == b->id && a->state == b->state && a->closed_run == b->closed_run &&
	       a->changed_at == b->changed_at && str_same(str_of(a->note), str_of(b->note));
}

bool
stored_history_same(const struct stored_history *one, const struct stored_history *other)
{
	bool same = one->entries.count == other->entries.count &&
	            one->alerts.count == other->alerts.count;

	for (size_t i = 0; same && i < one->entries.count; i++)
		same = same_entry(&one->entries.items[i], &other->entries.items[i]);
	for (size_t i = 0; same && i < one->alerts.count; i++)
		same = same_alert(&one->alerts.items[i], &other->alerts.items[i]);
	return same;
}
