#include "store/migrate.h"

#include <inttypes.h>

#include "core/base/embed.h"
#include "store/store.h"

EMBED(sqlite_001, "store/migrations/001_sqlite.sql");

/* Migration N takes the schema from version N - 1 to N. A released one is never changed. */
static const char *const migrations[] = {sqlite_001};

static int
read_version(struct store *store, struct arena *arena, int64_t *version, struct err *err)
{
	struct db_rows rows;

	*version = 0;
	if (db_select(store, arena, &rows, err,
	              "SELECT count(*), sum(name = 'lapwing_schema') FROM sqlite_schema") < 0)
		return -1;
	if (db_row(&rows, 0)[0].integer == 0)
		return 0;
	if (db_row(&rows, 0)[1].integer == 0)
		return err_set(err, ERR_INVALID, "it belongs to another program; name a new file");
	if (db_select(store, arena, &rows, err, "SELECT max(version) FROM lapwing_schema") < 0)
		return -1;
	*version = db_row(&rows, 0)[0].integer;
	if (*version < 0 || *version > (int64_t)COUNT_OF(migrations))
		return err_set(err, ERR_INVALID,
		               "it has schema version %" PRId64
		               " from a newer release, and this one "
		               "knows %zu; upgrade lapwingd",
		               *version, COUNT_OF(migrations));
	return 0;
}

static int
apply_missing(struct store *store, struct arena *arena, struct err *err)
{
	int64_t version;

	/* Again, under the lock: another server may have been first. */
	if (read_version(store, arena, &version, err) < 0 ||
	    store->driver->script(
		    store, "CREATE TABLE IF NOT EXISTS lapwing_schema (version INTEGER NOT NULL)",
		    err) < 0)
		return -1;
	for (; version < (int64_t)COUNT_OF(migrations); version++) {
		if (store->driver->script(store, migrations[version], err) < 0 ||
		    DB_EXECUTE(store, err, "INSERT INTO lapwing_schema VALUES ($1)",
		               db_int(version + 1)) < 0)
			return err_wrap(err, "migration %" PRId64 " failed", version + 1);
	}
	return 0;
}

static int
migrate(struct store *store, struct arena *arena, struct err *err)
{
	int64_t version;

	if (read_version(store, arena, &version, err) < 0 ||
	    store->driver->script(store, "PRAGMA journal_mode = WAL", err) < 0)
		return -1;
	if (version == (int64_t)COUNT_OF(migrations))
		return 0;
	if (store_begin(store, STORE_WRITE, err) < 0)
		return -1;
	if (apply_missing(store, arena, err) == 0)
		return store_commit(store, err);
	store_rollback(store);
	return -1;
}

int
store_migrate(struct store *store, struct err *err)
{
	struct arena *arena = arena_open();
	int result = migrate(store, arena, err);

	arena_close(arena);
	return result;
}
