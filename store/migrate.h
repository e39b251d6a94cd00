/* Brings a database up to this release's schema. */
#pragma once

#include "store/db.h"

/* The version of this release's schema. */
#define SCHEMA_VERSION 2

/* Leaves a database from a newer release, or of another program, untouched and fails. */
int store_migrate(struct store *store, struct err *err);

/* Gives 0 for an empty database. Fails for one from a newer release, or of another program. */
int schema_read_version(struct store *store, struct arena *arena, int64_t *version,
                        struct err *err);
/* Readies a database that is empty or ours for use, outside a transaction. */
int schema_adopt(struct store *store, struct arena *arena, int64_t *version, struct err *err);
/* Inside a write transaction, applies the migrations up to `target` that are missing. */
int schema_advance(struct store *store, struct arena *arena, int64_t target, struct err *err);
/*
 * Reads one moment of a database of ours, at whatever version it has. Whatever the result, the
 * caller closes the store, which ends the snapshot.
 */
int schema_open_snapshot(struct arena *arena, const char *location, struct store **store,
                         int64_t *version, struct err *err);
