/*
 * The folder in which submissions wait for their server. Each is one file, NUMBER-HASH.run, that
 * never changes: the number gives the order, and the hash shows damage and keeps one submission
 * from waiting twice.
 */
#pragma once

#include "core/base/vec.h"
#include "proto/wire.h"

/* On success the entry is on disk. `folder` is NULL when the user has no home. */
int spool_add(const char *folder, const text_list *servers, Wire__Submit *submit, struct err *err);
/* The paths of the waiting entries, oldest first. A folder that does not exist has none. */
int spool_list(struct arena *arena, const char *folder, text_list *paths, struct err *err);
/*
 * Its submission is told how long it has waited, by the date of the file.
 * ERR_NOT_FOUND: another agent has dealt with it. ERR_INVALID: it is damaged. Any other error
 * leaves hope for it.
 */
int spool_read(struct arena *arena, const char *path, Wire__SpoolEntry **entry, struct err *err);
/* Takes it out of the queue and keeps it. Returns its new path, or NULL if it could not be moved.
 */
const char *spool_set_aside(struct arena *arena, const char *path);
