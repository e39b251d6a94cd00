/* Notifications that wait for their receivers. Each gets its oldest that is not set aside. */
#pragma once

#include "core/model/alert.h"
#include "core/model/overdue_report.h"
#include "store/store.h"

struct notification {
	int64_t id; /* 0 when there is none */
	const char *uid;
	/* No server may send it before this. */
	msec held_until;
	bool digest; /* the others of its incident that wait go with it */
	/* As it was when it changed. With the id 0, this is a reminder of all that are firing. */
	struct alert alert;
	const struct overdue_report *overdue; /* unless NULL, it tells of this and of no alert */
};

struct outbox_backlog {
	const char *receiver;
	int64_t count;
};

typedef VEC(struct outbox_backlog) backlog_list;

struct hold {
	int64_t holder; /* the server */
	msec from;
	msec length;
};

enum {
	DIGEST_MAX_ALERTS = 200
};

/* Of the alert as it is stored now. With a `digest`, which may be NULL, it waits for others. */
int store_add_notification(struct store *store, const char *receiver, const char *uid,
                           const struct alert *alert, const struct hold *digest, struct err *err);
int store_add_overdue_notification(struct store *store, const char *receiver, const char *uid,
                                   int64_t overdue_id, msec now, struct err *err);
/* Does nothing if the receiver has a reminder waiting. */
int store_add_reminder(struct store *store, struct arena *arena, const char *receiver, msec now,
                       struct err *err);
int store_next_notification(struct store *store, struct arena *arena, const char *receiver,
                            msec now, struct notification *next, struct err *err);
/* The alerts of an incident that wait for a digest, and the id of the last notification. */
int store_gather_digest(struct store *store, struct arena *arena, const char *receiver,
                        int64_t incident, alert_list *alerts, int64_t *last_id, struct err *err);
int store_remove_digest(struct store *store, const char *receiver, int64_t incident,
                        int64_t last_id, struct err *err);
/* Reminders do not count. */
int store_count_notifications(struct store *store, struct arena *arena, const char *receiver,
                              int64_t *count, struct err *err);

int store_take_lease(struct store *store, int64_t id, struct hold hold, struct err *err);
/* Moves the end of a lease, unless another server has taken it over. */
int store_move_lease(struct store *store, int64_t id, struct hold hold, struct err *err);
/* Meanwhile the notifications of other alerts go first. Like a move, it needs the lease. */
int store_set_aside(struct store *store, int64_t id, struct hold hold, struct err *err);
/* Whether a hold began after `now`, which means that the clock has stepped back. */
int store_has_future_holds(struct store *store, struct arena *arena, const char *receiver, msec now,
                           bool *any, struct err *err);
/* Those begin again at `now`. Ending them could cut short the lease of a server that is ahead. */
int store_restart_future_holds(struct store *store, const char *receiver, msec now,
                               struct err *err);
int store_remove_notification(struct store *store, int64_t id, struct err *err);

int store_list_backlogs(struct store *store, struct arena *arena, backlog_list *backlogs,
                        struct err *err);
int store_expire_notifications(struct store *store, const char *receiver, msec before,
                               struct err *err);

/* The live alerts whose opening was announced, which leaves out those of a backfill. */
int store_firing_alerts(struct store *store, struct arena *arena, alert_list *alerts,
                        struct err *err);
