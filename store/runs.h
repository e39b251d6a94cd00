/* Series and their runs. To the store a run's steps are opaque bytes, its body. */
#pragma once

#include "core/model/series.h"
#include "store/store.h"

struct series_record {
	int64_t id;
	const char *name;
	int64_t last_number;
};

typedef VEC(int64_t) number_list;

struct run_record {
	int64_t id;
	int64_t checksum; /* of the body */
	const char *uid;
	enum run_kind kind;
	bool partial;
	bool counts;          /* it is evidence of a change */
	const char *left_out; /* why it did not join the baseline, or NULL */
	struct run_summary summary;
	const char *reason;
	number_list judged_against;
};

typedef VEC(struct run_record) record_list;

/* Fails with ERR_NOT_FOUND. */
int store_find_series(struct store *store, struct arena *arena, const char *name,
                      struct series_record *series, struct err *err);
int store_find_or_add_series(struct store *store, struct arena *arena, const char *name,
                             struct series_record *series, struct err *err);
int store_list_series(struct store *store, struct arena *arena, struct page page,
                      struct series_page *out, struct err *err);

/* `record->summary.number` must follow `series->last_number`. Sets the id and the checksum. */
int store_add_run(struct store *store, struct arena *arena, const struct series_record *series,
                  struct run_record *record, struct str body, struct err *err);
/* These set `*record` to NULL when there is no such run. */
int store_find_run(struct store *store, struct arena *arena, const struct series_record *series,
                   int64_t number, struct run_record **record, struct err *err);
int store_find_run_by_uid(struct store *store, struct arena *arena,
                          const struct series_record *series, const char *uid,
                          struct run_record **record, struct err *err);
int store_read_body(struct store *store, struct arena *arena, const struct run_record *record,
                    struct str *body, struct err *err);

/* All but the first take only runs of one kind that are not excluded. */
enum run_filter {
	RUNS_ALL,
	RUNS_WHOLE,   /* in the baseline, and not partial */
	RUNS_PARTIAL, /* in the baseline */
	RUNS_PINNED,
	RUNS_COUNTED,
};

/* The latest `limit` runs that pass the filter, oldest first. */
int store_latest_runs(struct store *store, struct arena *arena, const struct series_record *series,
                      enum run_filter filter, enum run_kind kind, int64_t limit,
                      record_list *records, struct err *err);
int store_list_runs(struct store *store, struct arena *arena, const struct series_record *series,
                    struct page page, struct run_page *out, struct err *err);
