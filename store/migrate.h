/* Brings a database up to this release's schema. */
#pragma once

#include "store/db.h"

/* Leaves a database from a newer release, or of another program, untouched and fails. */
int store_migrate(struct store *store, struct err *err);
