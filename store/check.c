/* Every query here must also hold for schema 1: a database is checked before an upgrade. */
#include "store/check.h"

#include "store/bodies.h"
#include "store/migrate.h"

#define SELECT_RUNS                                                                                \
	"SELECT r.id, r.series_id, r.number, r.checksum, s.name, r.kind, r.outcome, r.started_at," \
	" r.duration, r.step_count, r.branch, r.commit_id, r.job_url FROM runs r"                  \
	" JOIN series s ON s.id = r.series_id WHERE r.id > $1 ORDER BY r.id LIMIT 1000"
#define SELECT_MISCOUNTED                                                                          \
	"SELECT 'the series ' || name || ' does not hold the runs that it counts' FROM series s"   \
	" WHERE run_count <> (SELECT count(*) FROM runs WHERE series_id = s.id)"                   \
	" OR last_number < (SELECT max(number) FROM runs WHERE series_id = s.id)"

struct checker {
	struct store *store;
	struct arena *arena;
	body_decoder *decode;
	struct check_result *result;
};

static bool
has_label(const struct run *run, const char *name, struct db_value cell)
{
	return str_same(str_of(label_get(&run->labels, name)), cell.bytes);
}

/* Lists show the row's copy of these, which has no checksum of its own. */
static bool
row_agrees(const struct db_value *cell, const struct run *run)
{
	return cell[5].integer == run->kind && cell[6].integer == run->outcome &&
	       db_as_time(cell[7]) == run->started_at && db_as_time(cell[8]) == run->duration &&
	       cell[9].integer == (int64_t)run->steps.count &&
	       has_label(run, LABEL_BRANCH, cell[10]) && has_label(run, LABEL_COMMIT, cell[11]) &&
	       has_label(run, LABEL_JOB_URL, cell[12]);
}

/* In a part of its own, so that PostgreSQL goes on after damage to its files. */
static int
check_run(struct checker *self, struct arena *scratch, const struct db_value *cell, struct err *err)
{
	struct body_ref ref = {cell[1].integer, cell[2].integer, cell[3].integer, cell[0].integer};
	struct stored_body body;
	struct run *run;
	struct err why;

	if (store_begin_part(self->store, err) < 0 ||
	    store_read_body(self->store, scratch, ref, &body, err) < 0 ||
	    store_end_part(self->store, !body.damage, err) < 0)
		return -1;
	if (!body.damage && self->decode(scratch, body.bytes, &run, &why) < 0)
		body.damage = arena_strdup(self->arena, why.text);
	else if (!body.damage && !row_agrees(cell, run))
		body.damage = "its summary does not match its steps";
	if (body.damage)
		*VEC_PUSH(self->arena, &self->result->damaged) = (struct damaged_run){
			arena_str(self->arena, cell[4].bytes), ref, body.damage};
	self->result->run_count++;
	return 0;
}

static int
check_runs(struct checker *self, struct err *err)
{
	struct db_rows rows = {0};
	int64_t after = 0;
	int result;

	do {
		struct arena *batch = arena_open();

		result = DB_QUERY(self->store, batch, &rows, err, SELECT_RUNS, db_int(after));
		for (size_t i = 0; result == 0 && i < rows.count; i++) {
			struct arena *scratch = arena_open();

			/* A damaged table can give its rows in any order, and must still end. */
			after = MAX(MIN(after, INT64_MAX - 1) + 1, db_row(&rows, i)->integer);
			result = check_run(self, scratch, db_row(&rows, i), err);
			arena_close(scratch);
		}
		arena_close(batch);
	} while (result == 0 && rows.count > 0);
	return result;
}

static int
add_faults(struct checker *self, const char *sql, struct err *err)
{
	struct db_rows rows = {0};

	if (sql && db_select(self->store, self->arena, &rows, err, sql) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++)
		*VEC_PUSH(self->arena, &self->result->faults) =
			arena_str(self->arena, rows.cells[i].bytes);
	return 0;
}

static int
check_structure(struct checker *self, struct err *err)
{
	return add_faults(self, self->store->driver->catalog.faults, err) < 0
	               ? -1
	               : add_faults(self, SELECT_MISCOUNTED, err);
}

/* Damage that stops one stage is a finding, and the next stage may get further. */
static int
attempt(struct checker *self, int (*stage)(struct checker *, struct err *), struct err *err)
{
	if (store_begin_part(self->store, err) < 0)
		return -1;
	if (stage(self, err) == 0)
		return store_end_part(self->store, true, err);
	if (!self->store->met_corruption)
		return -1;
	*VEC_PUSH(self->arena, &self->result->faults) = arena_strdup(self->arena, err->text);
	return store_end_part(self->store, false, err);
}

int
store_check(const char *location, struct arena *arena, body_decoder *decode,
            struct check_result *result, struct err *err)
{
	struct checker self = {.arena = arena, .decode = decode, .result = result};
	int64_t version;
	bool looked;

	*result = (struct check_result){0};
	looked = schema_open_snapshot(arena, location, &self.store, &version, err) == 0 &&
	         attempt(&self, check_structure, err) == 0 && attempt(&self, check_runs, err) == 0;
	store_close(self.store);
	return looked ? 0 : db_cannot("check", location, err);
}
