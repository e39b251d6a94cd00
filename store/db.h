/*
 * A connection that runs SQL, inside store/ only. Queries are written once, in the SQL that the
 * databases share, with parameters $1, $2; a driver supplies the rest.
 */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/msec.h"
#include "store/store.h"

enum db_type {
	DB_NULL,
	DB_INTEGER,
	DB_TEXT,
	DB_BLOB,
};

struct db_value {
	enum db_type type;
	int64_t integer;
	struct str bytes; /* NUL-terminated in a result; `data` is NULL for null */
};

/* `count` rows of `columns` cells, in the caller's arena. */
struct db_rows {
	size_t count;
	size_t columns;
	struct db_value *cells;
};

/* The cells last until it returns. */
typedef int db_visitor(void *context, const struct db_value *cells, struct err *err);

/* Queries by which a database describes itself. $1 is the name of a table. */
struct db_catalog {
	const char *tables;  /* their names, sorted */
	const char *parents; /* the names of the tables that it refers to, sorted */
	const char *columns; /* in order, the name and the db_type of each */
	const char *faults;  /* a sentence for each flaw in its own structure; may be NULL */
	const char *last_id; /* the highest that it has handed out; no row or NULL if unknown */
};

struct db_driver {
	/* `series` is that of store_begin_within, or NULL. */
	int (*begin)(struct store *store, enum store_access access, const text_list *series,
	             struct err *err);
	/* `rows` may be NULL. */
	int (*query)(struct store *store, struct arena *arena, const char *sql,
	             const struct db_value *parameters, size_t count, struct db_rows *rows,
	             struct err *err);
	/* Holds one row in memory at a time. */
	int (*each_row)(struct store *store, const char *sql, db_visitor *visit, void *context,
	                struct err *err);
	/* Runs statements that change the schema, written with SQLite's names for types. */
	int (*define)(struct store *store, const char *sql, struct err *err);
	/* New rows of the table get ids above `last_id`, and above those that it holds. */
	int (*resume_ids)(struct store *store, struct arena *arena, const char *table,
	                  int64_t last_id, struct err *err);
	void (*close)(struct store *store);
	/* Run once the database is known to be ours, outside a transaction; may be NULL. */
	const char *adopt;
	struct db_catalog catalog;
};

/* The first member of each driver's own struct. */
struct store {
	const struct db_driver *driver;
	bool met_corruption; /* the latest failure was for damage to the database's own files */
};

enum db_opening {
	DB_EXISTING,
	DB_CREATE, /* a file, that is: on a database server, an administrator creates databases */
};

/* Leaves the schema as it is. An error does not name the database. */
int db_connect(const char *location, enum db_opening opening, struct store **store,
               struct err *err);
/* Names the database in front of the error, and fails. */
int db_cannot(const char *action, const char *location, struct err *err);

static inline struct db_value
db_int(int64_t integer)
{
	return (struct db_value){.type = DB_INTEGER, .integer = integer};
}

/* For a reference that may be 0. */
static inline struct db_value
db_id(int64_t id)
{
	return id ? db_int(id) : (struct db_value){DB_NULL};
}

static inline struct db_value
db_time(msec time)
{
	return msec_known(time) ? db_int(time) : (struct db_value){DB_NULL};
}

static inline struct db_value
db_text(const char *text)
{
	return (struct db_value){.type = text ? DB_TEXT : DB_NULL, .bytes = str_of(text)};
}

static inline struct db_value
db_blob(struct str bytes)
{
	return (struct db_value){.type = DB_BLOB, .bytes = bytes};
}

static inline msec
db_as_time(struct db_value cell)
{
	return cell.type == DB_INTEGER ? cell.integer : MSEC_UNKNOWN;
}

/* For an enum with `count` values, so that a damaged row cannot index past a table. */
static inline unsigned
db_as_enum(struct db_value cell, unsigned count)
{
	return cell.integer >= 0 && cell.integer < count ? (unsigned)cell.integer : 0;
}

static inline const struct db_value *
db_row(const struct db_rows *rows, size_t index)
{
	return rows->cells + index * rows->columns;
}

#define RUN_DATE "coalesce(r.started_at, r.received_at)"
/* Of the alert `a`. */
#define ALERT_INCIDENT "coalesce(a.incident, a.id)"

/* Whether the run `r` is learned from in full: it counts, and is under no alert. */
#define RUN_IN_BASELINE                                                                            \
	"(r.counts = 1 AND r.excluded = 0 AND r.damaged = 0"                                       \
	" AND NOT EXISTS (SELECT 1 FROM alerts a"                                                  \
	" WHERE a.series_id = r.series_id AND a.state <= 2 AND a.run_kind = r.kind"                \
	" AND a.first_run <= r.number AND (a.state < 2 OR r.number <= a.last_slow_run)))"

/* The columns with which events and notifications show an alert as it was, and their values now. */
#define ALERT_MOMENT "state, closed_run, changed_at, note, present_time, last_entry"
#define ALERT_MOMENT_NOW                                                                           \
	"state, closed_run, changed_at, note, present_time,"                                       \
	" (SELECT max(place) FROM alert_entries WHERE alert_id = alerts.id)"

/* DB_QUERY(store, arena, &rows, err, "SELECT ... WHERE id = $1", db_int(id)) */
#define DB_QUERY(store, arena, rows, err, sql, ...)                                                \
	(store)->driver->query(store, arena, sql, (struct db_value[]){__VA_ARGS__},                \
	                       COUNT_OF(((struct db_value[]){__VA_ARGS__})), rows, err)
#define DB_EXECUTE(store, err, sql, ...) DB_QUERY(store, NULL, NULL, err, sql, __VA_ARGS__)

static inline int
db_select(struct store *store, struct arena *arena, struct db_rows *rows, struct err *err,
          const char *sql)
{
	return store->driver->query(store, arena, sql, NULL, 0, rows, err);
}
