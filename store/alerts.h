/* Alerts, and the log of their changes that followers read. */
#pragma once

#include "core/model/alert.h"
#include "store/runs.h"

struct alert_filter {
	const char *series; /* NULL for all */
	bool live_only;
	const char *key;           /* of a step; NULL for all */
	const text_list *patterns; /* of the series that the caller may see; NULL for all */
	int64_t incident;          /* 0 for all */
};

/* Adds the alert if it has no id yet, setting the id, or else changes what can change. */
int store_save_alert(struct store *store, struct arena *arena, const struct series_record *series,
                     struct alert *alert, struct err *err);
/* Stores the last of its entries. */
int store_add_entry(struct store *store, const struct alert *alert, struct err *err);
/* Leaves it only the entries up to the stored place `last`. */
int store_load_entries(struct store *store, struct arena *arena, struct alert *alert, int64_t last,
                       struct err *err);
/* Logs the alert's stored state for followers. */
int store_add_event(struct store *store, const struct alert *alert, struct err *err);
/* Whether its opening was logged for followers, which that of a backfill is not. */
int store_was_announced(struct store *store, struct arena *arena, const struct alert *alert,
                        bool *announced, struct err *err);
/* The series of the other alerts of its incident that were announced, and when the first opened. */
int store_announced_beside(struct store *store, struct arena *arena, const struct alert *alert,
                           text_list *series, msec *first_at, struct err *err);
/* Fails with ERR_NOT_FOUND. */
int store_find_alert(struct store *store, struct arena *arena, int64_t id, struct alert *alert,
                     struct err *err);
/*
 * Those of one kind that opened before the run `until` and are live, or ended from the run `from`
 * on, or with `all_accepted` were accepted. They come without their entries.
 */
int store_standing_alerts(struct store *store, struct arena *arena,
                          const struct series_record *series, enum run_kind kind, int64_t from,
                          int64_t until, bool all_accepted, alert_list *alerts, struct err *err);
int store_list_alerts(struct store *store, struct arena *arena, struct alert_filter filter,
                      struct paging page, struct alert_page *out, struct err *err);
/* The latest `limit` alerts with ids up to `last`, newest first. `next` is the next one's id. */
int store_alerts_up_to(struct store *store, struct arena *arena, struct alert_filter filter,
                       int64_t last, int64_t limit, struct alert_page *out, struct err *err);
/* The events after the cursor `page.after`. With `live_only`, each live alert's latest. */
int store_list_events(struct store *store, struct arena *arena, struct alert_filter filter,
                      struct paging page, struct event_page *out, struct err *err);
