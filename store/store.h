/*
 * Opening the database, and transactions. runs.h and alerts.h have the operations, which all run
 * inside one. A store is one connection, used by one thread at a time.
 */
#pragma once

#include <stdbool.h>

#include "core/base/error.h"

struct store;

enum store_access {
	STORE_READ,  /* sees one moment of the database */
	STORE_WRITE, /* one at a time, across all connections */
};

/* Creates or migrates the database as needed. */
int store_open(const char *location, struct store **store, struct err *err);
void store_close(struct store *store);

int store_begin(struct store *store, enum store_access access, struct err *err);
/* After success the changes are on disk; after failure they are gone. */
int store_commit(struct store *store, struct err *err);
void store_rollback(struct store *store);

/* A part of a transaction that can be undone alone. If either fails, roll the whole back. */
int store_begin_part(struct store *store, struct err *err);
int store_end_part(struct store *store, bool keep, struct err *err);
