/* Series and their runs. To the store a run's steps are opaque bytes, its body. */
#pragma once

#include "core/model/series.h"
#include "store/store.h"

struct series_record {
	int64_t id;
	const char *name;
	int64_t last_number;
	int64_t revision; /* changes with all but a new run */
	int64_t epoch;    /* changes when its tracks must be made anew */
	msec sent_at;     /* of the newest run that counts */
	int64_t damaged_runs;
};

/* Names the steps of a run. They never change, but the ids of deleted rows are used again. */
struct body_ref {
	int64_t series_id;
	int64_t number;
	int64_t checksum;
	int64_t run_id; /* 0 until it is stored */
};

int64_t body_checksum(struct str body);
/* The name that `body` has once it is stored as the next run of the series. */
struct body_ref body_ref_next(const struct series_record *series, struct str body);
bool body_ref_same(struct body_ref one, struct body_ref other);

struct run_record {
	struct body_ref body;
	const char *uid;
	enum run_kind kind;
	bool partial;
	bool damaged;         /* a server found it so */
	bool counts;          /* its readings go into the tracks, unless it is excluded */
	const char *left_out; /* why it did not join the baseline, or NULL */
	struct run_summary summary;
	const char *reason;
	const char *trial; /* names its pull request or branch, if it is one that changes nothing;
	                      or NULL */
	msec sent_at;      /* only when it is added; 0 if it orders nothing */
	int64_t baseline_hash; /* 0 for a run from before schema 2 */
	number_list
		judged_against; /* the pinned runs or, with no hash, all those of its baseline */
};

typedef VEC(struct run_record) record_list;

/* A series that does not exist has the id 0. */
int store_look_for_series(struct store *store, struct arena *arena, const char *name,
                          struct series_record *series, struct err *err);
/* Fails with ERR_NOT_FOUND. */
int store_find_series(struct store *store, struct arena *arena, const char *name,
                      struct series_record *series, struct err *err);
int store_find_or_add_series(struct store *store, struct arena *arena, const char *name,
                             struct series_record *series, struct err *err);
/* For any change but a new run. Say if it changes which `runs` count. */
int store_revise_series(struct store *store, const struct series_record *series, bool runs,
                        struct err *err);
/* Those whose names match `patterns`; all if it is NULL. */
int store_list_series(struct store *store, struct arena *arena, const text_list *patterns,
                      struct paging page, struct series_page *out, struct err *err);

/* `record->summary.number` must follow `series->last_number`. Sets `record->body`. */
int store_add_run(struct store *store, struct arena *arena, const struct series_record *series,
                  struct run_record *record, struct str body, struct err *err);
/* These set `*record` to NULL when there is no such run. */
int store_find_run(struct store *store, struct arena *arena, const struct series_record *series,
                   int64_t number, struct run_record **record, struct err *err);
int store_find_run_by_uid(struct store *store, struct arena *arena,
                          const struct series_record *series, const char *uid,
                          struct run_record **record, struct err *err);
enum run_search {
	SEARCH_COMMIT, /* by its first characters */
	SEARCH_PULL_REQUEST,
	SEARCH_BEFORE, /* a date */
};

/* The latest such run. `text` or `date` is used, as `search` needs. */
int store_search_runs(struct store *store, struct arena *arena, const struct series_record *series,
                      enum run_search search, const char *text, msec date,
                      struct run_record **record, struct err *err);
/* See series_summary.standing. */
int store_standing_run(struct store *store, struct arena *arena, int64_t series_id,
                       struct run_record **record, struct err *err);
/* At most `limit` of those whose logs begin between the two times, earliest first. */
int store_runs_started_in(struct store *store, struct arena *arena,
                          const struct series_record *series, msec from, msec to, int64_t limit,
                          record_list *records, struct err *err);

/* All but the first take only runs of one kind that are neither excluded nor damaged. */
enum run_filter {
	RUNS_ALL,
	RUNS_WHOLE, /* in the baseline, and not partial */
	RUNS_PINNED,
};

/* The latest `limit` runs that pass the filter, oldest first. */
int store_latest_runs(struct store *store, struct arena *arena, const struct series_record *series,
                      enum run_filter filter, enum run_kind kind, int64_t limit,
                      record_list *records, struct err *err);
int store_list_runs(struct store *store, struct arena *arena, const struct series_record *series,
                    struct paging page, struct run_page *out, struct err *err);
