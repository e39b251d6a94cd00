/* Reading runs' steps, which are never given out unless they are the bytes that were stored. */
#pragma once

#include "store/runs.h"

struct stored_body {
	struct str bytes;
	const char *damage; /* why there are none, or NULL */
};

struct series_damage {
	const char *series;
	int64_t runs;
};

typedef VEC(struct series_damage) series_damage_list;

/* Damage is no failure, but PostgreSQL ends a transaction that meets it in its own files. */
int store_read_body(struct store *store, struct arena *arena, struct body_ref ref,
                    struct stored_body *body, struct err *err);
/* `*series` is the name of the run's series, or NULL if the run is gone or was marked before. */
int store_mark_damaged(struct store *store, struct arena *arena, struct body_ref ref,
                       const char **series, struct err *err);
/* Puts back the bytes that `ref` names, and takes off the mark. */
int store_restore_body(struct store *store, struct body_ref ref, struct str bytes, struct err *err);
/* The series with marked runs. */
int store_count_damaged(struct store *store, struct arena *arena, series_damage_list *counts,
                        struct err *err);
