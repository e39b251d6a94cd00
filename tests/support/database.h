/* An empty database for a unit test: an SQLite file, or a schema in LAPWING_TEST_DB. */
#pragma once

#include "core/base/arena.h"

struct test_database {
	const char *location;
	const char *folder;
	const char *file;
};

struct test_database test_database_create(struct arena *arena, const char *name);
/* Close its stores first. */
void test_database_remove(struct test_database database);
