#include "store/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/map.h"
#include "core/base/vec.h"

enum {
	LOCK_WAIT_MS = 2000,
	/* Of the write-ahead log. SQLite's own default, which a hook replaces. */
	CHECKPOINT_PAGES = 1000,
	RESTART_PAGES = 2000,
	/* Enough for a request, and little to lose to a backup. */
	READER_WAIT_MS = 200,
};

struct sqlite_store {
	struct store store;
	sqlite3 *db;
	struct arena *arena;
	struct map statements;  /* SQL -> sqlite3_stmt */
	int log_restarts_tried; /* since the log last began again */
};

static int
fail(struct sqlite_store *self, struct err *err)
{
	const char *cause = sqlite3_errmsg(self->db);

	self->store.met_corruption = sqlite3_errcode(self->db) == SQLITE_CORRUPT;
	switch (sqlite3_errcode(self->db)) {
	case SQLITE_BUSY:
	case SQLITE_LOCKED:
		return err_set(err, ERR_UNAVAILABLE, "the database is locked by another program");
	case SQLITE_FULL:
	case SQLITE_IOERR:
	case SQLITE_READONLY:
	case SQLITE_CANTOPEN:
		return err_set(
			err, ERR_UNAVAILABLE,
			"the database cannot be written (%s); check its disk and permissions",
			cause);
	default:
		return err_set(err, ERR_INTERNAL, "the database failed: %s", cause);
	}
}

static int
bind_value(sqlite3_stmt *statement, int at, struct db_value value)
{
	const char *bytes = value.bytes.data ? value.bytes.data : "";

	switch (value.type) {
	case DB_INTEGER:
		return sqlite3_bind_int64(statement, at, value.integer);
	case DB_TEXT:
		return sqlite3_bind_text(statement, at, bytes, (int)value.bytes.len, SQLITE_STATIC);
	case DB_BLOB:
		return sqlite3_bind_blob(statement, at, bytes, (int)value.bytes.len, SQLITE_STATIC);
	default:
		return sqlite3_bind_null(statement, at);
	}
}

/* To SQLite "$2" is a name, and is numbered by where it first appears. */
static int
bind_all(sqlite3_stmt *statement, const struct db_value *parameters, size_t count)
{
	int status = SQLITE_OK;

	for (int at = 1; status == SQLITE_OK && at <= sqlite3_bind_parameter_count(statement);
	     at++) {
		size_t number = strtoul(sqlite3_bind_parameter_name(statement, at) + 1, NULL, 10);

		status = number >= 1 && number <= count
		                 ? bind_value(statement, at, parameters[number - 1])
		                 : SQLITE_RANGE;
	}
	return status;
}

static struct db_value
read_cell(struct arena *arena, sqlite3_stmt *statement, int column)
{
	int type = sqlite3_column_type(statement, column);
	struct str bytes;

	if (type == SQLITE_NULL)
		return (struct db_value){DB_NULL};
	if (type == SQLITE_INTEGER)
		return db_int(sqlite3_column_int64(statement, column));
	bytes.data = sqlite3_column_blob(statement, column);
	bytes.len = (size_t)sqlite3_column_bytes(statement, column);
	bytes.data = arena_str(arena, bytes);
	return (struct db_value){.type = type == SQLITE_BLOB ? DB_BLOB : DB_TEXT, .bytes = bytes};
}

static int
read_rows(struct arena *arena, sqlite3_stmt *statement, struct db_rows *rows)
{
	VEC(struct db_value) cells = {0};
	int columns = sqlite3_column_count(statement), status;
	size_t count = 0;

	for (; (status = sqlite3_step(statement)) == SQLITE_ROW; count++) {
		for (int column = 0; rows && column < columns; column++)
			*VEC_PUSH(arena, &cells) = read_cell(arena, statement, column);
	}
	if (rows)
		*rows = (struct db_rows){count, (size_t)columns, cells.items};
	return status;
}

static int
query(struct store *store, struct arena *arena, const char *sql, const struct db_value *parameters,
      size_t count, struct db_rows *rows, struct err *err)
{
	struct sqlite_store *self = (struct sqlite_store *)store;
	void **slot = map_slot(self->arena, &self->statements, str_of(sql));
	sqlite3_stmt *statement = *slot;
	int result = 0;

	if (!statement && sqlite3_prepare_v3(self->db, sql, -1, SQLITE_PREPARE_PERSISTENT,
	                                     &statement, NULL) != SQLITE_OK)
		return fail(self, err);
	*slot = statement;
	if (bind_all(statement, parameters, count) != SQLITE_OK ||
	    read_rows(arena, statement, rows) != SQLITE_DONE)
		result = fail(self, err);
	sqlite3_reset(statement);
	return result;
}

static int
each_row(struct store *store, const char *sql, db_visitor *visit, void *context, struct err *err)
{
	struct sqlite_store *self = (struct sqlite_store *)store;
	sqlite3_stmt *statement;
	int status, result = 0;

	if (sqlite3_prepare_v2(self->db, sql, -1, &statement, NULL) != SQLITE_OK)
		return fail(self, err);
	while (result == 0 && (status = sqlite3_step(statement)) == SQLITE_ROW) {
		struct arena *arena = arena_open();
		int columns = sqlite3_column_count(statement);
		struct db_value *cells = ARENA_ARRAY(arena, struct db_value, (size_t)columns);

		for (int column = 0; column < columns; column++)
			cells[column] = read_cell(arena, statement, column);
		result = visit(context, cells, err);
		arena_close(arena);
	}
	if (result == 0 && status != SQLITE_DONE)
		result = fail(self, err);
	sqlite3_finalize(statement);
	return result;
}

static int
script(struct store *store, const char *sql, struct err *err)
{
	struct sqlite_store *self = (struct sqlite_store *)store;

	return sqlite3_exec(self->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(self, err);
}

static int
begin(struct store *store, enum store_access access, const text_list *series, struct err *err)
{
	return script(store, access == STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", err);
}

/* Only tables with AUTOINCREMENT remember ids that they no longer hold. */
static int
resume_ids(struct store *store, struct arena *arena, const char *table, int64_t last_id,
           struct err *err)
{
	if (DB_EXECUTE(store, err,
	               "INSERT INTO sqlite_sequence SELECT name, 0 FROM sqlite_schema"
	               " WHERE name = $1 AND sql LIKE '%AUTOINCREMENT%'"
	               " AND name NOT IN (SELECT name FROM sqlite_sequence)",
	               db_text(table)) < 0)
		return -1;
	return DB_EXECUTE(store, err,
	                  "UPDATE sqlite_sequence SET seq = max(seq, $2) WHERE name = $1",
	                  db_text(table), db_int(last_id));
}

static void
close_store(struct store *store)
{
	struct sqlite_store *self = (struct sqlite_store *)store;
	sqlite3_stmt *statement;

	while (self->db && (statement = sqlite3_next_stmt(self->db, NULL)))
		sqlite3_finalize(statement);
	sqlite3_close(self->db);
	arena_close(self->arena);
	free(self);
}

static const struct db_driver driver = {
	.begin = begin,
	.query = query,
	.each_row = each_row,
	.define = script,
	.resume_ids = resume_ids,
	.close = close_store,
	.adopt = "PRAGMA journal_mode = WAL",
	.catalog.tables = "SELECT name FROM sqlite_schema WHERE type = 'table'"
			  " AND name NOT GLOB 'sqlite_*' ORDER BY name",
	.catalog.parents = "SELECT \"table\" FROM pragma_foreign_key_list($1) ORDER BY 1",
	.catalog.columns = "SELECT name, CASE type WHEN 'INTEGER' THEN 1 WHEN 'BLOB' THEN 3"
			   " ELSE 2 END FROM pragma_table_info($1) ORDER BY cid",
	.catalog.faults =
		"SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok'"
		" UNION SELECT 'a row of ' || \"table\" || ' has lost its row of ' || parent"
		" FROM pragma_foreign_key_check",
	.catalog.last_id = "SELECT seq FROM sqlite_sequence WHERE name = $1",
};

/*
 * The log begins again only at a moment when no reader uses it. On a busy server there is none, and
 * it would grow for as long as the load lasts, so now and then the writer waits for the readers.
 */
static int
tend_log(void *context, sqlite3 *db, const char *name, int pages)
{
	struct sqlite_store *self = context;
	bool restart = pages / RESTART_PAGES > self->log_restarts_tried;

	self->log_restarts_tried = pages / RESTART_PAGES;
	if (restart) {
		sqlite3_busy_timeout(db, READER_WAIT_MS);
		sqlite3_wal_checkpoint_v2(db, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
		sqlite3_busy_timeout(db, LOCK_WAIT_MS);
	} else if (pages >= CHECKPOINT_PAGES) {
		sqlite3_wal_checkpoint(db, name);
	}
	return SQLITE_OK; /* the commit stands, whatever became of the checkpoint */
}

/* SQLite would make it readable by all. Its side files take the mode that it has. */
static int
create_privately(const char *path, struct err *err)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 && errno != EEXIST)
		return err_set(err, ERR_INVALID, "%s; check that its folder exists and is writable",
		               strerror(errno));
	if (fd >= 0)
		close(fd);
	return 0;
}

int
sqlite_open(const char *path, enum db_opening opening, struct store **store, struct err *err)
{
	struct sqlite_store *self;

	if (opening == DB_CREATE && create_privately(path, err) < 0)
		return -1;
	if (access(path, F_OK) < 0)
		return err_set(err, ERR_INVALID, "%s", strerror(errno));
	self = must_calloc(1, sizeof(*self));
	self->store.driver = &driver;
	self->arena = arena_open();
	/* With "./" in front, ":memory:" and "file:" are file names like any other. */
	if (sqlite3_open_v2(arena_printf(self->arena, "%s%s", path[0] == '/' ? "" : "./", path),
	                    &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
	                    NULL) != SQLITE_OK ||
	    sqlite3_busy_timeout(self->db, LOCK_WAIT_MS) != SQLITE_OK ||
	    sqlite3_exec(self->db,
	                 "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
	                 " PRAGMA secure_delete = ON",
	                 NULL, NULL, NULL) != SQLITE_OK) {
		fail(self, err);
		close_store(&self->store);
		return -1;
	}
	sqlite3_wal_hook(self->db, tend_log, self);
	*store = &self->store;
	return 0;
}

int
sqlite_backup(struct store *store, const char *path, struct err *err)
{
	struct sqlite_store *self = (struct sqlite_store *)store, *copy;
	struct store *target;
	sqlite3_backup *backup;
	bool copied;
	int result = 0;

	if (store->driver != &driver)
		return err_set(err, ERR_INVALID,
		               "only SQLite is copied so; use `lapwingd export`, or pg_dump");
	if (sqlite_open(path, DB_EXISTING, &target, err) < 0)
		return -1;
	copy = (struct sqlite_store *)target;
	backup = sqlite3_backup_init(copy->db, "main", self->db, "main");
	/* In one step: it is one snapshot, and with a write-ahead log writers go on meanwhile. */
	copied = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
	if (sqlite3_backup_finish(backup) != SQLITE_OK || !copied) {
		fail(copy, err);
		result = err_wrap(err, "copying to '%s'", path);
	}
	close_store(target);
	return result;
}
