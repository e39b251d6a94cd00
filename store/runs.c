#include "store/runs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/buffer.h"
#include "store/visible.h"

#define SUMMARY_COLUMNS                                                                            \
	"r.number, r.outcome, r.verdict, r.received_at, r.started_at, r.duration, r.step_count, "  \
	"r.branch, r.commit_id, r.job_url, CASE WHEN " RUN_IN_BASELINE                             \
	" THEN 1 ELSE 0 END, r.pinned, r.excluded"
#define SELECT_RECORDS                                                                             \
	"SELECT r.id, r.checksum, r.uid, r.reason, r.judged_against, r.kind, "                     \
	"r.partial, r.counts, r.left_out, r.series_id, r.trial, r.baseline_hash, "                 \
	"r.damaged, " SUMMARY_COLUMNS " FROM runs r WHERE r.series_id = $1 "
#define SELECT_USABLE SELECT_RECORDS "AND r.kind = $3 AND r.excluded = 0 AND r.damaged = 0 "
#define LATEST_FIRST " ORDER BY r.number DESC LIMIT $2"

enum {
	STANDING_AMONG = 1000
};

int64_t
body_checksum(struct str body)
{
	return (int64_t)(XXH3_64bits(body.data, body.len) >> 1);
}

struct body_ref
body_ref_next(const struct series_record *series, struct str body)
{
	return (struct body_ref){series->id, series->last_number + 1, body_checksum(body)};
}

bool
body_ref_same(struct body_ref one, struct body_ref other)
{
	return one.series_id == other.series_id && one.number == other.number &&
	       one.checksum == other.checksum;
}

static struct run_summary
summary_from_row(const struct db_value *cell)
{
	return (struct run_summary){
		.number = cell[0].integer,
		.outcome = db_as_enum(cell[1], RUN_OUTCOME_COUNT),
		.verdict = db_as_enum(cell[2], VERDICT_COUNT),
		.received_at = db_as_time(cell[3]),
		.started_at = db_as_time(cell[4]),
		.duration = db_as_time(cell[5]),
		.step_count = cell[6].integer,
		.branch = cell[7].bytes.data,
		.commit = cell[8].bytes.data,
		.job_url = cell[9].bytes.data,
		.in_baseline = cell[10].integer,
		.pinned = cell[11].integer,
		.excluded = cell[12].integer,
	};
}

static struct run_record
record_from_row(struct arena *arena, const struct db_value *cell)
{
	struct run_record record = {
		.body = {cell[9].integer, cell[13].integer, cell[1].integer, cell[0].integer},
		.uid = cell[2].bytes.data,
		.reason = cell[3].bytes.data,
		.kind = db_as_enum(cell[5], RUN_KIND_COUNT),
		.partial = cell[6].integer,
		.counts = cell[7].integer,
		.left_out = cell[8].bytes.data,
		.trial = cell[10].bytes.data,
		.baseline_hash = cell[11].integer,
		.damaged = cell[12].integer,
		.summary = summary_from_row(cell + 13),
	};
	int64_t number;

	for (struct str rest = cell[4].bytes; str_take_number(&rest, &number); str_take(&rest, " "))
		*VEC_PUSH(arena, &record.judged_against) = number;
	return record;
}

/* Random, so that neither a lost transaction nor an id that is used again repeats one. */
static struct db_value
new_mark(void)
{
	uint64_t mark;

	if (getentropy(&mark, sizeof(mark)) < 0)
		abort();
	return db_int((int64_t)(mark >> 11)); /* an export's reader may have only doubles */
}

int
store_revise_series(struct store *store, const struct series_record *series, bool runs,
                    struct err *err)
{
	if (runs && DB_EXECUTE(store, err, "DELETE FROM saved_tracks WHERE series_id = $1",
	                       db_int(series->id)) < 0)
		return -1;
	return DB_EXECUTE(store, err,
	                  runs ? "UPDATE series SET revision = $2, epoch = $2 WHERE id = $1"
	                       : "UPDATE series SET revision = $2 WHERE id = $1",
	                  db_int(series->id), new_mark());
}

int
store_look_for_series(struct store *store, struct arena *arena, const char *name,
                      struct series_record *series, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT id, last_number, revision, epoch, sent_at, (SELECT count(*) FROM runs"
	             " WHERE series_id = series.id AND damaged = 1) FROM series WHERE name = $1",
	             db_text(name)) < 0)
		return -1;
	*series = rows.count ? (struct series_record){rows.cells[0].integer, name,
	                                              rows.cells[1].integer, rows.cells[2].integer,
	                                              rows.cells[3].integer, rows.cells[4].integer,
	                                              rows.cells[5].integer}
	                     : (struct series_record){.name = name};
	return 0;
}

int
store_find_series(struct store *store, struct arena *arena, const char *name,
                  struct series_record *series, struct err *err)
{
	if (store_look_for_series(store, arena, name, series, err) < 0)
		return -1;
	if (series->id == 0)
		return err_set(err, ERR_NOT_FOUND, "there is no series '%s'; see `lapwing series`",
		               name);
	return 0;
}

int
store_find_or_add_series(struct store *store, struct arena *arena, const char *name,
                         struct series_record *series, struct err *err)
{
	if (store_find_series(store, arena, name, series, err) == 0)
		return 0;
	if (err->kind != ERR_NOT_FOUND ||
	    DB_EXECUTE(store, err, "INSERT INTO series (name, revision, epoch) VALUES ($1, $2, $2)",
	               db_text(name), new_mark()) < 0)
		return -1;
	return store_find_series(store, arena, name, series, err);
}

int
store_list_series(struct store *store, struct arena *arena, const text_list *patterns,
                  struct paging page, struct series_page *out, struct err *err)
{
	struct visible_query query = {
		"SELECT s.id, s.name, s.run_count,"
		" (SELECT count(*) FROM alerts a WHERE a.series_id = s.id AND a.state <= "
		"1), " SUMMARY_COLUMNS " FROM series s LEFT JOIN runs r ON r.series_id = s.id"
		" AND r.number = (SELECT max(number) FROM runs WHERE series_id = s.id)"
		" WHERE s.id > $1 ORDER BY s.id LIMIT $2",
		page.after, page.limit + 1, patterns};
	struct db_rows rows;

	*out = (struct series_page){0};
	if (visible_select(store, arena, query, NULL, 0, &rows, err) < 0)
		return -1;
	for (size_t i = 0; i < MIN(rows.count, (size_t)page.limit); i++) {
		const struct db_value *cell = db_row(&rows, i);
		struct run_record *standing;

		if (store_standing_run(store, arena, cell[0].integer, &standing, err) < 0)
			return -1;
		*VEC_PUSH(arena, &out->series) = (struct series_summary){
			cell[1].bytes.data, cell[2].integer, cell[3].integer,
			summary_from_row(cell + 4),
			standing ? standing->summary : summary_from_row(cell + 4)};
		out->next = rows.count > (size_t)page.limit ? cell[0].integer : 0;
	}
	return 0;
}

static const char *
numbers_as_text(struct arena *arena, const number_list *numbers)
{
	struct buffer text = {0};
	const char *copy;

	VEC_EACH(number, numbers)
		buffer_printf(&text, "%s%" PRId64, text.len ? " " : "", *number);
	copy = arena_str(arena, buffer_str(&text));
	buffer_free(&text);
	return copy;
}

int
store_add_run(struct store *store, struct arena *arena, const struct series_record *series,
              struct run_record *record, struct str body, struct err *err)
{
	const struct run_summary *run = &record->summary;
	struct db_rows rows;

	record->body = body_ref_next(series, body);
	if (DB_QUERY(store, arena, &rows, err,
	             "INSERT INTO runs (series_id, number, uid, checksum, received_at, outcome,"
	             " started_at, duration, step_count, branch, commit_id, job_url, trial,"
	             " verdict, reason, judged_against, kind, partial, counts, left_out,"
	             " baseline_hash)"
	             " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,"
	             " $16, $17, $18, $19, $20, $21) RETURNING id",
	             db_int(series->id), db_int(run->number), db_text(record->uid),
	             db_int(record->body.checksum), db_time(run->received_at), db_int(run->outcome),
	             db_time(run->started_at), db_time(run->duration), db_int(run->step_count),
	             db_text(run->branch), db_text(run->commit), db_text(run->job_url),
	             db_text(record->trial), db_int(run->verdict), db_text(record->reason),
	             db_text(numbers_as_text(arena, &record->judged_against)), db_int(record->kind),
	             db_int(record->partial), db_int(record->counts), db_text(record->left_out),
	             db_id(record->baseline_hash)) < 0)
		return -1;
	record->body.run_id = rows.cells[0].integer;
	if (DB_EXECUTE(store, err, "INSERT INTO run_bodies (run_id, body) VALUES ($1, $2)",
	               db_int(record->body.run_id), db_blob(body)) < 0)
		return -1;
	return DB_EXECUTE(
		store, err,
		"UPDATE series SET last_number = $2, run_count = run_count + 1, sent_at = $3"
		" WHERE id = $1",
		db_int(series->id), db_int(run->number),
		db_int(MAX(series->sent_at, record->sent_at)));
}

static int
find_one(struct store *store, struct arena *arena, const char *sql, int64_t series_id,
         struct db_value wanted, struct run_record **record, struct err *err)
{
	struct db_rows rows;

	*record = NULL;
	if (DB_QUERY(store, arena, &rows, err, sql, db_int(series_id), wanted) < 0)
		return -1;
	if (rows.count > 0) {
		*record = ARENA_NEW(arena, struct run_record);
		**record = record_from_row(arena, rows.cells);
	}
	return 0;
}

int
store_find_run(struct store *store, struct arena *arena, const struct series_record *series,
               int64_t number, struct run_record **record, struct err *err)
{
	return find_one(store, arena, SELECT_RECORDS "AND r.number = $2", series->id,
	                db_int(number), record, err);
}

int
store_find_run_by_uid(struct store *store, struct arena *arena, const struct series_record *series,
                      const char *uid, struct run_record **record, struct err *err)
{
	return find_one(store, arena, SELECT_RECORDS "AND r.uid = $2", series->id, db_text(uid),
	                record, err);
}

#define THE_LATEST " ORDER BY r.number DESC LIMIT 1"

/* Some CI systems name a pull request by its address. */
int
store_search_runs(struct store *store, struct arena *arena, const struct series_record *series,
                  enum run_search search, const char *text, msec date, struct run_record **record,
                  struct err *err)
{
	static const char *const queries[] = {
		[SEARCH_COMMIT] = SELECT_RECORDS
		"AND lower(substr(r.commit_id, 1, length($2))) = lower($2)" THE_LATEST,
		[SEARCH_PULL_REQUEST] = SELECT_RECORDS
		"AND (r.trial = 'pr:' || $2 OR (r.trial LIKE 'pr:%' AND substr(r.trial, "
		"length(r.trial) - length($2)) = '/' || $2))" THE_LATEST,
		[SEARCH_BEFORE] = SELECT_RECORDS "AND " RUN_DATE " < $2 ORDER BY " RUN_DATE
						 " DESC, r.number DESC LIMIT 1",
	};

	return find_one(store, arena, queries[search], series->id,
	                search == SEARCH_BEFORE ? db_int(date) : db_text(text), record, err);
}

int
store_standing_run(struct store *store, struct arena *arena, int64_t series_id,
                   struct run_record **record, struct err *err)
{
	/* Among the latest only, so that a series with no deployments costs no more than another.
	 */
	return find_one(store, arena,
	                SELECT_RECORDS
	                "AND r.number = coalesce((SELECT number FROM runs WHERE series_id = $1"
	                " AND number > (SELECT last_number FROM series WHERE id = $1) - $2"
	                " AND trial IS NULL AND excluded = 0 AND kind = 0 ORDER BY number DESC "
	                "LIMIT 1), (SELECT max(number) FROM runs WHERE series_id = $1))",
	                series_id, db_int(STANDING_AMONG), record, err);
}

int
store_runs_started_in(struct store *store, struct arena *arena, const struct series_record *series,
                      msec from, msec to, int64_t limit, record_list *records, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             SELECT_RECORDS "AND r.started_at IS NOT NULL AND " RUN_DATE
	                            " BETWEEN $2 AND $3 ORDER BY " RUN_DATE " LIMIT $4",
	             db_int(series->id), db_int(from), db_int(to), db_int(limit)) < 0)
		return -1;
	*records = (record_list){0};
	for (size_t i = 0; i < rows.count; i++)
		*VEC_PUSH(arena, records) = record_from_row(arena, db_row(&rows, i));
	return 0;
}

int
store_latest_runs(struct store *store, struct arena *arena, const struct series_record *series,
                  enum run_filter filter, enum run_kind kind, int64_t limit, record_list *records,
                  struct err *err)
{
	static const char *const queries[] = {
		[RUNS_ALL] = SELECT_RECORDS "AND $3 >= 0" LATEST_FIRST,
		[RUNS_WHOLE] = SELECT_USABLE "AND r.partial = 0 AND " RUN_IN_BASELINE LATEST_FIRST,
		[RUNS_PINNED] = SELECT_USABLE "AND r.pinned = 1" LATEST_FIRST,
	};
	struct db_rows rows;

	*records = (record_list){0};
	if (DB_QUERY(store, arena, &rows, err, queries[filter], db_int(series->id), db_int(limit),
	             db_int(kind)) < 0)
		return -1;
	for (size_t i = rows.count; i-- > 0;)
		*VEC_PUSH(arena, records) = record_from_row(arena, db_row(&rows, i));
	return 0;
}

int
store_list_runs(struct store *store, struct arena *arena, const struct series_record *series,
                struct paging page, struct run_page *out, struct err *err)
{
	struct db_rows rows;
	size_t count;

	*out = (struct run_page){0};
	if (DB_QUERY(store, arena, &rows, err,
	             page.last ? "SELECT " SUMMARY_COLUMNS " FROM runs r WHERE r.series_id = $1"
	                         " AND r.number > $3" LATEST_FIRST
	                       : "SELECT " SUMMARY_COLUMNS " FROM runs r WHERE r.series_id = $1"
	                         " AND r.number > $3 ORDER BY r.number LIMIT $2",
	             db_int(series->id), db_int(page.limit + !page.last), db_int(page.after)) < 0)
		return -1;
	count = MIN(rows.count, (size_t)page.limit);
	for (size_t i = 0; i < count; i++)
		*VEC_PUSH(arena, &out->runs) =
			summary_from_row(db_row(&rows, page.last ? count - 1 - i : i));
	if (rows.count > count)
		out->next = db_row(&rows, count - 1)[0].integer;
	return 0;
}
