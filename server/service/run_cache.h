/* Decoded runs, so that judging a run does not decode its whole baseline again. */
#pragma once

#include "core/diff/baseline.h"
#include "store/runs.h"

/* Shared by all threads. */
struct run_cache;
/* The runs that one thread is using, which the cache must keep. */
struct run_loans;

struct run_cache *run_cache_open(size_t budget_bytes);
/* Close its loans first. */
void run_cache_close(struct run_cache *cache);
size_t run_cache_bytes(struct run_cache *cache);

struct run_loans *loans_open(struct run_cache *cache);
void loans_close(struct run_loans *loans);

/* The run stays valid until the next loans_return. */
int loans_borrow(struct run_loans *loans, struct store *store, struct body_ref ref,
                 const struct run **run, struct err *err);
/* The same, for a baseline. It leaves the verdict alone. */
int loans_borrow_past(struct run_loans *loans, struct store *store, struct body_ref ref,
                      struct past_run *past, struct err *err);
/* The same, for a body that is about to be stored as `ref`. */
int loans_decode(struct run_loans *loans, struct body_ref ref, struct str body,
                 struct past_run *past, struct err *err);
void loans_return(struct run_loans *loans);
