/*
 * A connection that runs SQL, inside store/ only. Queries are written once, in the SQL that the
 * databases share, with parameters $1, $2; a driver supplies the rest.
 */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/msec.h"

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

struct store;

struct db_driver {
	/* `rows` may be NULL. */
	int (*query)(struct store *store, struct arena *arena, const char *sql,
	             const struct db_value *parameters, size_t count, struct db_rows *rows,
	             struct err *err);
	/* Runs several statements. */
	int (*script)(struct store *store, const char *sql, struct err *err);
	void (*close)(struct store *store);
	const char *begin_write;
	const char *begin_read;
};

/* The first member of each driver's own struct. */
struct store {
	const struct db_driver *driver;
};

int sqlite_open(const char *path, struct store **store, struct err *err);

static inline struct db_value
db_int(int64_t integer)
{
	return (struct db_value){.type = DB_INTEGER, .integer = integer};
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
