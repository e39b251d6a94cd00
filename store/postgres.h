/* The PostgreSQL driver. Any number of servers may share one database through it. */
#pragma once

#include "store/db.h"

int postgres_open(const char *url, struct store **store, struct err *err);

/* Refuses a URL that libpq would misread. The error repeats no part of it. */
int postgres_url_check(const char *url, struct err *err);
/* The user, host, port and database of the URL, and nothing else. */
const char *postgres_url_shown(struct arena *arena, const char *url);
