/*
 * Opening the database, and transactions. runs.h and alerts.h have the operations, which all run
 * inside one. A store is one connection, used by one thread at a time.
 */
#pragma once

#include <stdbool.h>

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/vec.h"

struct store;

enum store_access {
	STORE_READ,  /* sees one moment of the database */
	STORE_WRITE, /* one at a time, across all connections */
};

/* False for the address of a database server. */
bool store_is_file(const char *location);
/* `location` is a file's path or a postgresql:// URL. Creates or migrates the schema as needed. */
int store_open(const char *location, struct store **store, struct err *err);
void store_close(struct store *store);
/* The location as it may be logged: without a password. */
const char *store_location_shown(struct arena *arena, const char *location);

/* Connects again if the connection was lost. Until that works, it fails with ERR_UNAVAILABLE. */
int store_begin(struct store *store, enum store_access access, struct err *err);
/*
 * Begins a write that changes only what belongs to these series, and no alert. Such writes may go
 * on side by side, as long as they share no series.
 */
int store_begin_within(struct store *store, const text_list *series, struct err *err);
/* After success the changes are on disk. If the connection broke, they may be there or not. */
int store_commit(struct store *store, struct err *err);
void store_rollback(struct store *store);

/* A part of a transaction that can be undone alone. If either fails, roll the whole back. */
int store_begin_part(struct store *store, struct err *err);
int store_end_part(struct store *store, bool keep, struct err *err);
