/* Runs, read backwards from a given place, as people page through them. */
#pragma once

#include "store/runs.h"

struct run_stub {
	int64_t number;
	enum run_kind kind;
	bool partial;
	bool damaged;
	int64_t step_count;
	const char *left_out; /* why it did not join the baseline, or NULL */
};

typedef VEC(struct run_stub) stub_list;

/* The latest `limit` runs with numbers up to `last`, newest first. */
int store_runs_up_to(struct store *store, struct arena *arena, const struct series_record *series,
                     int64_t last, int64_t limit, stub_list *stubs, struct err *err);
