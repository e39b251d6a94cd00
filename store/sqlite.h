/* The SQLite driver: write-ahead log, and a commit returns only once it is on disk. */
#pragma once

#include "store/db.h"

int sqlite_open(const char *path, enum db_opening opening, struct store **store, struct err *err);
/* Copies the database into the empty file at `path`. Refuses a store of another driver. */
int sqlite_backup(struct store *store, const char *path, struct err *err);
