/*
 * Copies of a whole database. An export is JSON lines, the same from either database:
 *
 *   {"lapwing_export":1,"schema":1}
 *   {"table":"series","columns":["id","name"],"last_id":0}
 *   {"row":[1,"prod-eu"]}
 *   {"end_after_rows":1}
 *
 * A table follows those that it refers to. Bytes are in base64.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "core/base/error.h"

#define DUMP_FORMAT 1

/* Backup and export work beside a running server, and neither create nor migrate a database. */
int store_backup(const char *location, const char *empty_file, struct err *err);
int store_export(const char *location, FILE *out, int64_t *row_count, struct err *err);
/* Into an empty database only; all or nothing. */
int store_import(const char *location, FILE *in, int64_t *row_count, struct err *err);
