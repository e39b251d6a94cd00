#include "store/store.h"

#include "store/migrate.h"
#include "store/postgres.h"
#include "store/sqlite.h"

/* A mistyped URL, or libpq's other syntax, must not become a file named after a password. */
bool
store_is_file(const char *location)
{
	return !strstr(location, ":/") && !strstr(location, "password=");
}

const char *
store_location_shown(struct arena *arena, const char *location)
{
	return store_is_file(location) ? location : postgres_url_shown(arena, location);
}

int
db_connect(const char *location, enum db_opening opening, struct store **store, struct err *err)
{
	*store = NULL;
	return store_is_file(location) ? sqlite_open(location, opening, store, err)
	                               : postgres_open(location, store, err);
}

int
db_cannot(const char *action, const char *location, struct err *err)
{
	struct arena *arena = arena_open();

	err_prefix(err, "cannot %s the database '%s'", action,
	           store_location_shown(arena, location));
	arena_close(arena);
	return -1;
}

int
store_open(const char *location, struct store **store, struct err *err)
{
	if (db_connect(location, DB_CREATE, store, err) == 0 && store_migrate(*store, err) == 0)
		return 0;
	store_close(*store);
	*store = NULL;
	return db_cannot("open", location, err);
}

void
store_close(struct store *store)
{
	if (store)
		store->driver->close(store);
}

static int
execute(struct store *store, const char *sql, struct err *err)
{
	return db_select(store, NULL, NULL, err, sql);
}

int
store_begin(struct store *store, enum store_access access, struct err *err)
{
	return store->driver->begin(store, access, NULL, err);
}

int
store_begin_within(struct store *store, const text_list *series, struct err *err)
{
	return store->driver->begin(store, STORE_WRITE, series, err);
}

int
store_commit(struct store *store, struct err *err)
{
	if (execute(store, "COMMIT", err) == 0)
		return 0;
	store_rollback(store);
	return -1;
}

void
store_rollback(struct store *store)
{
	struct err ignored; /* the database may have rolled back by itself */

	execute(store, "ROLLBACK", &ignored);
}

int
store_begin_part(struct store *store, struct err *err)
{
	return execute(store, "SAVEPOINT part", err);
}

int
store_end_part(struct store *store, bool keep, struct err *err)
{
	if (!keep && execute(store, "ROLLBACK TO SAVEPOINT part", err) < 0)
		return -1;
	return execute(store, "RELEASE SAVEPOINT part", err);
}
