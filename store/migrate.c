#include "store/migrate.h"

#include <inttypes.h>

#include "core/base/embed.h"

EMBED(schema_001, "store/migrations/001_schema.sql");
EMBED(schema_002, "store/migrations/002_series.sql");

/* Migration N takes the schema from version N - 1 to N. A released one is never changed. */
static const char *const migrations[] = {schema_001, schema_002};

_Static_assert(COUNT_OF(migrations) == SCHEMA_VERSION, "each migration makes a version");

int
schema_read_version(struct store *store, struct arena *arena, int64_t *version, struct err *err)
{
	struct db_rows rows;
	bool ours = false;

	*version = 0;
	if (db_select(store, arena, &rows, err, store->driver->catalog.tables) < 0)
		return -1;
	if (rows.count == 0)
		return 0;
	for (size_t i = 0; i < rows.count; i++)
		ours |= str_is(rows.cells[i].bytes, "lapwing_schema");
	if (!ours)
		return err_set(
			err, ERR_INVALID,
			"it belongs to another program; name a new file or an empty database");
	if (db_select(store, arena, &rows, err, "SELECT max(version) FROM lapwing_schema") < 0)
		return -1;
	*version = db_row(&rows, 0)[0].integer;
	if (*version < 0 || *version > SCHEMA_VERSION)
		return err_set(err, ERR_INVALID,
		               "it has schema version %" PRId64
		               " from a newer release, and this one knows %d; upgrade lapwingd",
		               *version, SCHEMA_VERSION);
	return 0;
}

int
schema_adopt(struct store *store, struct arena *arena, int64_t *version, struct err *err)
{
	const char *sql = store->driver->adopt;

	if (schema_read_version(store, arena, version, err) < 0)
		return -1;
	return sql ? db_select(store, NULL, NULL, err, sql) : 0;
}

int
schema_advance(struct store *store, struct arena *arena, int64_t target, struct err *err)
{
	int64_t version;

	/* Again, under the lock: another server may have been first. */
	if (schema_read_version(store, arena, &version, err) < 0 ||
	    store->driver->define(
		    store, "CREATE TABLE IF NOT EXISTS lapwing_schema (version INTEGER NOT NULL)",
		    err) < 0)
		return -1;
	for (; version < MIN(target, SCHEMA_VERSION); version++) {
		if (store->driver->define(store, migrations[version], err) < 0 ||
		    DB_EXECUTE(store, err, "INSERT INTO lapwing_schema VALUES ($1)",
		               db_int(version + 1)) < 0)
			return err_wrap(err, "migration %" PRId64 " failed", version + 1);
	}
	return 0;
}

int
schema_open_snapshot(struct arena *arena, const char *location, struct store **store,
                     int64_t *version, struct err *err)
{
	if (db_connect(location, DB_EXISTING, store, err) < 0 ||
	    store_begin(*store, STORE_READ, err) < 0 ||
	    schema_read_version(*store, arena, version, err) < 0)
		return -1;
	return *version > 0 ? 0 : err_set(err, ERR_INVALID, "lapwingd has never used it");
}

static int
migrate(struct store *store, struct arena *arena, struct err *err)
{
	int64_t version;

	if (schema_adopt(store, arena, &version, err) < 0)
		return -1;
	if (version == SCHEMA_VERSION)
		return 0;
	if (store_begin(store, STORE_WRITE, err) < 0)
		return -1;
	if (schema_advance(store, arena, SCHEMA_VERSION, err) == 0)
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
