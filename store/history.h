/* What a series' state is made of: which runs count, the change points, and saved tracks. */
#pragma once

#include "store/alerts.h"

struct body_entry {
	struct body_ref body;
	int64_t step_count;
};

typedef VEC(struct body_entry) body_list;

/* Runs of one kind that are neither excluded nor damaged, with numbers from `from` and below
 * `until`. */
struct body_filter {
	enum run_kind kind;
	int64_t from;
	int64_t until;
	int64_t limit;     /* the latest so many are taken */
	bool pinned;       /* the pinned ones, */
	const char *trial; /* or the good ones of this trial, or else those that count */
};

/* Oldest first. */
int store_list_bodies(struct store *store, struct arena *arena, const struct series_record *series,
                      struct body_filter filter, body_list *bodies, struct err *err);

/*
 * The alerts and change points that bear on the run `until`, as they were before it: those that are
 * live or ended from the run `from` on and, if `pinned`, all that were accepted.
 */
int store_read_changes(struct store *store, struct arena *arena, const struct series_record *series,
                       struct body_filter filter, alert_list *alerts, change_point_list *changes,
                       struct err *err);
int store_add_change(struct store *store, const struct series_record *series, enum run_kind kind,
                     const struct change_point *point, struct err *err);

/* `body` is empty if there are none. */
int store_read_tracks(struct store *store, struct arena *arena, const struct series_record *series,
                      enum run_kind kind, struct str *body, struct err *err);
int store_save_tracks(struct store *store, const struct series_record *series, enum run_kind kind,
                      struct str body, struct err *err);

/* Pinning or including a run takes off a mark of damage, so read its body first. */
int store_set_pinned(struct store *store, const struct run_record *record, struct err *err);
int store_unpin_all(struct store *store, const struct series_record *series, struct err *err);
/* Levels that were accepted after the newest pinned run of their kind give way to the pins. */
int store_forget_accepted(struct store *store, const struct series_record *series, struct err *err);
/* Excluding a run unpins it too. */
int store_set_excluded(struct store *store, const struct run_record *record, bool excluded,
                       struct err *err);
