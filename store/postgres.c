#include "store/postgres.h"

#include <inttypes.h>
#include <postgresql/libpq-fe.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/base/buffer.h"
#include "core/base/map.h"

/* The types' numbers in pg_type, which never change. */
enum {
	TYPE_INFERRED = 0,
	TYPE_BOOL = 16,
	TYPE_BYTEA = 17,
	TYPE_INT8 = 20,
	TYPE_INT2 = 21,
	TYPE_INT4 = 23,
	TYPE_TEXT = 25,
	TYPE_NUMERIC = 1700, /* of sum() */
};

/* So that a queue of requests does not wait for one connection timeout each. */
enum {
	RECONNECT_PAUSE_MS = 250
};

#define SET_UP_SESSION                                                                             \
	"SET lock_timeout = '5s';"                                                                 \
	"SELECT set_config('synchronous_commit', 'on', false)"                                     \
	" WHERE current_setting('synchronous_commit') = 'off'"
#define BEGIN_READ "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
/*
 * READ COMMITTED lets a writer see what the one did whose lock it waited for. A server that freezes
 * while it holds a lock is cut off.
 */
#define BEGIN_WRITE                                                                                \
	"BEGIN ISOLATION LEVEL READ COMMITTED;"                                                    \
	"SET LOCAL idle_in_transaction_session_timeout = '60s';"
/* The keys are "lapwing" and "lapw" in ASCII. */
#define ALL_SERIES "(x'6c617077696e67'::bigint)"
#define ONE_SERIES "(x'6c617077'::int, hash)"

#define THE_TABLE "quote_ident($1)::regclass"
#define ITS_COLUMNS " FROM pg_attribute WHERE attrelid = " THE_TABLE " AND attnum > 0"
#define ITS_SEQUENCE "pg_get_serial_sequence(quote_ident($1), attname)"

struct postgres_store {
	struct store store;
	char *url;
	PGconn *connection;    /* NULL while there is none */
	struct arena *arena;   /* lasts as long as the connection */
	struct map statements; /* parameter types and SQL -> the prepared statement's name */
	size_t prepared_count;
	msec connect_at; /* not before; monotonic */
	struct err refusal;
};

static struct str
first_line(const char *text)
{
	return (struct str){text, strcspn(text, "\n")};
}

static int
fail(struct postgres_store *self, const PGresult *result, struct err *err)
{
	/* Connection, rollback, resources, operator, system; a standby; an idle transaction. */
	static const char *const passing[] = {"08", "40", "53", "57", "58", "25006", "25P03"};
	struct str state = str_of(PQresultErrorField(result, PG_DIAG_SQLSTATE));
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	struct str cause = first_line(message ? message : PQerrorMessage(self->connection));
	bool may_pass = state.len == 0 || PQstatus(self->connection) != CONNECTION_OK;

	self->store.met_corruption = str_is(state, "XX001") || str_is(state, "XX002");
	if (str_is(state, "55P03"))
		return err_set(err, ERR_UNAVAILABLE, "the database is locked by another program");
	for (size_t i = 0; i < COUNT_OF(passing); i++)
		may_pass |= str_starts(state, passing[i]);
	if (may_pass)
		return err_set(err, ERR_UNAVAILABLE, "the database is unavailable: %.*s",
		               STR_ARG(cause));
	return err_set(err, ERR_INTERNAL, "the database failed: %.*s", STR_ARG(cause));
}

/* Frees the result. */
static int
finish(struct postgres_store *self, PGresult *result, struct err *err)
{
	ExecStatusType status = PQresultStatus(result);
	int outcome = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK
	                      ? 0
	                      : fail(self, result, err);

	PQclear(result);
	return outcome;
}

static int
script(struct postgres_store *self, const char *sql, struct err *err)
{
	return finish(self, PQexec(self->connection, sql), err);
}

static void
disconnect(struct postgres_store *self)
{
	PQfinish(self->connection);
	self->connection = NULL;
	arena_close(self->arena);
	self->arena = arena_open();
	self->statements = (struct map){0};
}

static void
ignore_notice(void *context, const char *message)
{
}

static int
set_up_session(struct postgres_store *self, struct err *err)
{
	struct str encoding = str_of(PQparameterStatus(self->connection, "server_encoding"));

	if (PQstatus(self->connection) != CONNECTION_OK)
		return fail(self, NULL, err);
	if (!str_is(encoding, "UTF8") && !str_is(encoding, "SQL_ASCII"))
		return err_set(err, ERR_INVALID,
		               "its encoding is %.*s; create it with the encoding UTF8",
		               STR_ARG(encoding));
	PQsetNoticeProcessor(self->connection, ignore_notice, NULL);
	return script(self, SET_UP_SESSION, err);
}

static int
connect_anew(struct postgres_store *self, struct err *err)
{
	/* The URL overrides what stands before it. */
	const char *const options[][2] = {
		{"connect_timeout", "5"},
		{"tcp_user_timeout", "15000"},
		{"keepalives_idle", "5"},
		{"keepalives_interval", "5"},
		{"target_session_attrs", "read-write"},
		{"fallback_application_name", "lapwingd"},
		{"dbname", self->url},
		{"client_encoding", "UTF8"},
	};
	const char *keywords[COUNT_OF(options) + 1] = {0}, *values[COUNT_OF(options) + 1] = {0};

	for (size_t i = 0; i < COUNT_OF(options); i++) {
		keywords[i] = options[i][0];
		values[i] = options[i][1];
	}
	disconnect(self);
	if (msec_monotonic() >= self->connect_at) {
		self->connection = must_have(PQconnectdbParams(keywords, values, true));
		if (set_up_session(self, &self->refusal) == 0)
			return 0;
		disconnect(self);
		self->connect_at = msec_monotonic() + RECONNECT_PAUSE_MS;
	}
	*err = self->refusal;
	return -1;
}

/* Series are locked in one order, so that no two writers wait for each other. */
static void
write_beginning(struct buffer *sql, enum store_access access, const text_list *series)
{
	if (access == STORE_READ) {
		buffer_puts(sql, BEGIN_READ);
	} else if (!series) {
		buffer_puts(sql, BEGIN_WRITE "SELECT pg_advisory_xact_lock" ALL_SERIES);
	} else {
		buffer_puts(sql, BEGIN_WRITE "SELECT pg_advisory_xact_lock_shared" ALL_SERIES ";"
		                             "SELECT pg_advisory_xact_lock" ONE_SERIES
		                             " FROM unnest(ARRAY[");
		VEC_EACH(name, series)
			buffer_printf(sql, "%s%" PRIu64, name == series->items ? "" : ",",
			              XXH3_64bits(*name, strlen(*name)) & INT32_MAX);
		buffer_puts(sql, "]::int[]) hash ORDER BY hash");
	}
}

/* Only here is it safe to connect again: later, half a transaction would be lost unnoticed. */
static int
begin(struct store *store, enum store_access access, const text_list *series, struct err *err)
{
	struct postgres_store *self = (struct postgres_store *)store;
	struct buffer sql = {0};
	int result;

	write_beginning(&sql, access, series);
	result = script(self, buffer_str(&sql).data, err);
	if (result < 0 && PQstatus(self->connection) != CONNECTION_OK &&
	    connect_anew(self, err) == 0)
		result = script(self, buffer_str(&sql).data, err);
	if (result < 0)
		store_rollback(store); /* the lock was not had, but the transaction began */
	buffer_free(&sql);
	return result;
}

struct parameters {
	int count;
	Oid *types;
	const char **values;
	int *lengths;
	int *binary;
};

/* Types are stated, because PostgreSQL would infer 32 bits from `$1 > 0`. */
static struct parameters
encode(struct arena *arena, const struct db_value *values, size_t count)
{
	static const Oid types[] = {[DB_NULL] = TYPE_INFERRED,
	                            [DB_INTEGER] = TYPE_INT8,
	                            [DB_TEXT] = TYPE_TEXT,
	                            [DB_BLOB] = TYPE_BYTEA};
	struct parameters out = {(int)count, ARENA_ARRAY(arena, Oid, count),
	                         ARENA_ARRAY(arena, const char *, count),
	                         ARENA_ARRAY(arena, int, count), ARENA_ARRAY(arena, int, count)};

	for (size_t i = 0; i < count; i++) {
		out.types[i] = types[values[i].type];
		if (values[i].type == DB_INTEGER) {
			out.values[i] = arena_printf(arena, "%" PRId64, values[i].integer);
		} else if (values[i].type != DB_NULL) {
			out.values[i] = values[i].bytes.data ? values[i].bytes.data : "";
			out.lengths[i] = (int)values[i].bytes.len;
			out.binary[i] = true;
		}
	}
	return out;
}

/* The statement's name, or NULL. A null has no type, so each pattern of nulls is a statement. */
static const char *
prepare(struct postgres_store *self, const char *sql, const struct parameters *parameters,
        struct err *err)
{
	struct buffer key = {0};
	void **slot;
	char *name;

	for (int i = 0; i < parameters->count; i++)
		buffer_putc(&key, (char)parameters->types[i]);
	buffer_puts(&key, sql);
	slot = map_slot(self->arena, &self->statements, buffer_str(&key));
	buffer_free(&key);
	if (*slot)
		return *slot;
	name = arena_printf(self->arena, "s%zu", self->prepared_count++);
	if (finish(self,
	           PQprepare(self->connection, name, sql, parameters->count, parameters->types),
	           err) == 0)
		*slot = name;
	return *slot;
}

static struct db_value
read_blob(struct arena *arena, const char *escaped)
{
	size_t len;
	char *bytes = must_have(PQunescapeBytea((const unsigned char *)escaped, &len));
	struct str copy = {arena_str(arena, (struct str){bytes, len}), len};

	PQfreemem(bytes);
	return db_blob(copy);
}

static struct db_value
read_cell(struct arena *arena, const PGresult *result, int row, int column)
{
	const char *text = PQgetvalue(result, row, column);

	if (PQgetisnull(result, row, column))
		return (struct db_value){DB_NULL};
	switch (PQftype(result, column)) {
	case TYPE_BOOL:
		return db_int(text[0] == 't');
	case TYPE_INT2:
	case TYPE_INT4:
	case TYPE_INT8:
	case TYPE_NUMERIC:
		return db_int(strtoll(text, NULL, 10));
	case TYPE_BYTEA:
		return read_blob(arena, text);
	default:
		return db_text(arena_strdup(arena, text));
	}
}

static struct db_rows
read_rows(struct arena *arena, const PGresult *result)
{
	struct db_rows rows = {(size_t)PQntuples(result), (size_t)PQnfields(result)};

	rows.cells = ARENA_ARRAY(arena, struct db_value, rows.count * rows.columns);
	for (size_t i = 0; i < rows.count * rows.columns; i++)
		rows.cells[i] =
			read_cell(arena, result, (int)(i / rows.columns), (int)(i % rows.columns));
	return rows;
}

static int
query(struct store *store, struct arena *arena, const char *sql, const struct db_value *values,
      size_t count, struct db_rows *rows, struct err *err)
{
	struct postgres_store *self = (struct postgres_store *)store;
	struct parameters parameters;
	struct arena *scratch;
	const char *name;
	int outcome = -1;

	/* PostgreSQL would roll it back, and call that a success. */
	if (PQtransactionStatus(self->connection) == PQTRANS_INERROR && strcmp(sql, "COMMIT") == 0)
		return err_set(err, ERR_INTERNAL, "the database failed earlier in the transaction");
	if (!self->connection) {
		*err = self->refusal;
		return -1;
	}
	scratch = arena_open();
	parameters = encode(scratch, values, count);
	name = prepare(self, sql, &parameters, err);
	if (name) {
		PGresult *result =
			PQexecPrepared(self->connection, name, parameters.count, parameters.values,
		                       parameters.lengths, parameters.binary, 0);

		if (rows)
			*rows = read_rows(arena, result);
		outcome = finish(self, result, err);
	}
	arena_close(scratch);
	return outcome;
}

static int
each_row(struct store *store, const char *sql, db_visitor *visit, void *context, struct err *err)
{
	struct postgres_store *self = (struct postgres_store *)store;
	PGresult *result;
	int outcome = 0;

	if (!PQsendQuery(self->connection, sql) || !PQsetSingleRowMode(self->connection))
		return fail(self, NULL, err);
	while (outcome == 0 && (result = PQgetResult(self->connection))) {
		if (PQresultStatus(result) == PGRES_SINGLE_TUPLE) {
			struct arena *arena = arena_open();

			outcome = visit(context, read_rows(arena, result).cells, err);
			arena_close(arena);
			PQclear(result);
		} else {
			outcome = finish(self, result, err);
		}
	}
	if (outcome < 0) {
		self->refusal = *err;
		disconnect(self); /* or else all the other rows would have to be read */
	}
	return outcome;
}

static int
define(struct store *store, const char *sql, struct err *err)
{
	/* The first that matches wins. "C" sorts text by its bytes, as SQLite does. */
	static const char *const translations[][2] = {
		{" INTEGER PRIMARY KEY REFERENCES", " BIGINT PRIMARY KEY REFERENCES"},
		{" INTEGER PRIMARY KEY", " BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"},
		{" AUTOINCREMENT", ""},
		{" INTEGER", " BIGINT"},
		{" BLOB", " BYTEA"},
		{" TEXT", " TEXT COLLATE \"C\""},
	};
	struct buffer translated = {0};
	int result;

	for (struct str rest = str_of(sql); rest.len > 0;) {
		size_t i = 0;

		while (i < COUNT_OF(translations) && !str_take(&rest, translations[i][0]))
			i++;
		if (i < COUNT_OF(translations)) {
			buffer_puts(&translated, translations[i][1]);
		} else {
			buffer_putc(&translated, rest.data[0]);
			rest = str_skip(rest, 1);
		}
	}
	result = script((struct postgres_store *)store, buffer_str(&translated).data, err);
	buffer_free(&translated);
	return result;
}

static int
resume_ids(struct store *store, struct arena *arena, const char *table, int64_t last_id,
           struct err *err)
{
	struct db_rows found;

	if (DB_QUERY(store, arena, &found, err,
	             "SELECT format('SELECT setval(%L, greatest(id, 1), id > 0) FROM"
	             " (SELECT greatest($1, max(%I)) AS id FROM %I) highest', " ITS_SEQUENCE
	             ", attname, $1)" ITS_COLUMNS " AND attidentity <> ''",
	             db_text(table)) < 0)
		return -1;
	return found.count ? DB_EXECUTE(store, err, found.cells[0].bytes.data, db_int(last_id)) : 0;
}

static void
close_store(struct store *store)
{
	struct postgres_store *self = (struct postgres_store *)store;

	PQfinish(self->connection);
	arena_close(self->arena);
	free(self->url);
	free(self);
}

static const struct db_driver driver = {
	.begin = begin,
	.query = query,
	.each_row = each_row,
	.define = define,
	.resume_ids = resume_ids,
	.close = close_store,
	.catalog.tables =
		"SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1",
	.catalog.parents = "SELECT relname FROM pg_constraint JOIN pg_class c ON c.oid = confrelid"
			   " WHERE conrelid = " THE_TABLE " ORDER BY 1",
	.catalog.columns = "SELECT attname, CASE atttypid WHEN 20 THEN 1 WHEN 17 THEN 3"
			   " ELSE 2 END" ITS_COLUMNS " AND NOT attisdropped ORDER BY attnum",
	.catalog.last_id = "SELECT pg_sequence_last_value(" ITS_SEQUENCE "::regclass)" ITS_COLUMNS
			   " AND attidentity <> ''",
};

int
postgres_open(const char *url, struct store **store, struct err *err)
{
	struct postgres_store *self;

	if (postgres_url_check(url, err) < 0)
		return -1;
	self = must_calloc(1, sizeof(*self));
	self->store.driver = &driver;
	self->url = must_have(strdup(url));
	self->arena = arena_open();
	if (connect_anew(self, err) < 0) {
		close_store(&self->store);
		return -1;
	}
	*store = &self->store;
	return 0;
}
