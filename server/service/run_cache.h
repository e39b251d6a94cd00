/* Decoded runs, so that judging a run does not decode its whole baseline again. One thread each. */
#pragma once

#include "store/runs.h"

struct run_cache;

struct run_cache *run_cache_open(size_t budget_bytes);
void run_cache_close(struct run_cache *cache);

/* The run stays valid until the next run_cache_trim. */
int run_cache_get(struct run_cache *cache, struct store *store, const struct run_record *record,
                  const struct run **run, struct err *err);
/* Call it between jobs. */
void run_cache_trim(struct run_cache *cache);
