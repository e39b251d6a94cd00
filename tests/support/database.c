#include "tests/support/database.h"

#include <stdlib.h>
#include <unistd.h>

#include "store/db.h"
#include "tests/support/testing.h"

static const char *
new_schema(struct arena *arena, const char *url, const char *name)
{
	const char *sql = arena_printf(arena, "DROP SCHEMA IF EXISTS %s CASCADE; CREATE SCHEMA %s",
	                               name, name);
	struct store *store;
	struct err err;

	if (db_connect(url, DB_EXISTING, &store, &err) < 0 ||
	    store->driver->define(store, sql, &err) < 0)
		fail_msg("%s", err.text);
	store_close(store);
	return arena_printf(arena, "%s%coptions=-csearch_path%%3D%s", url,
	                    strchr(url, '?') ? '&' : '?', name);
}

struct test_database
test_database_create(struct arena *arena, const char *name)
{
	const char *url = getenv("LAPWING_TEST_DB");
	const char *folder = must_have(mkdtemp(arena_strdup(arena, "/tmp/lapwing-test-XXXXXX")));
	const char *file = arena_printf(arena, "%s/db", folder);

	return (struct test_database){url ? new_schema(arena, url, name) : file, folder, file};
}

void
test_database_remove(struct test_database database)
{
	unlink(database.file);
	rmdir(database.folder);
}
