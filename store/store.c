#include "store/store.h"

#include "store/migrate.h"

int
store_open(const char *location, struct store **store, struct err *err)
{
	*store = NULL;
	if (sqlite_open(location, store, err) == 0 && store_migrate(*store, err) == 0)
		return 0;
	store_close(*store);
	*store = NULL;
	return err_wrap(err, "cannot open the database '%s'", location);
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
	const struct db_driver *driver = store->driver;

	return driver->script(
		store, access == STORE_WRITE ? driver->begin_write : driver->begin_read, err);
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
