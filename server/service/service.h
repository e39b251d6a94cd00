/*
 * What the server can do, whatever the transport. Each operation checks its own arguments and the
 * caller's role, and runs on a worker thread, inside a transaction that the worker commits. Results
 * live in the call's arena.
 */
#pragma once

#include "core/model/overdue_report.h"
#include "core/model/period.h"
#include "core/model/token.h"
#include "server/service/track_cache.h"
#include "server/settings.h"
#include "store/alerts.h"

struct damaged_body {
	struct body_ref body;
	const char *cause;
};

typedef VEC(struct damaged_body) damage_list;

struct call {
	struct arena *arena;
	struct store *store;
	struct track_cache *cache;
	bool writes; /* its transaction has the write lock */
	const struct settings *settings;
	msec now;
	struct token caller; /* see access.h */
	text_list log;       /* lines to log once the transaction has committed */
	bool alerts_changed; /* followers are woken after the commit */
	damage_list damage;  /* that it met, and which is marked afterwards even if it fails */
};

void call_log(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* These are stored with the run, and are how pages know it. */
#define LEFT_OUT_AS_PULL_REQUEST "it is a pull request"
#define LEFT_OUT_AS_LATE "it waited in a spool while a later run was stored"

int service_report_overdue(struct call *call, struct overdue_report report, bool pull_request,
                           struct err *err);

/* See series_summary.standing. It is NULL if the series has no runs left. */
int service_find_standing(struct call *call, const char *name, struct run_record **record,
                          struct err *err);
/* `name` selects anything but the baseline. */
int service_find_run(struct call *call, struct run_name name, struct run_record **record,
                     struct err *err);
/* A run's steps as they were sent. Fails if they are damaged. */
int service_get_body(struct call *call, const char *series, const struct run_record *record,
                     struct str *bytes, struct err *err);
/* That of the first kind of run, from `first_kind` on, that the series has. */
int service_get_baseline(struct call *call, const char *name, enum run_kind first_kind,
                         const struct baseline **baseline, struct err *err);

int service_list_baseline(struct call *call, const char *name, struct run_page *out,
                          struct err *err);
int service_change_baseline(struct call *call, const char *name, enum baseline_action action,
                            const number_list *numbers, struct err *err);
/* `key` may be NULL. */
int service_get_trend(struct call *call, const char *name, const char *key, struct paging page,
                      struct trend *out, struct err *err);

int service_report(struct call *call, struct period period, struct period_report *out,
                   struct err *err);

int service_get_alert(struct call *call, int64_t id, struct alert *alert, struct err *err);

/*
 * All of them or, if one cannot be changed, none. With no `ids`, those of the incident that can.
 * `note` and `by` may be NULL. A token's name is recorded in place of `by`.
 */
int service_change_alerts(struct call *call, const number_list *ids, int64_t incident,
                          enum alert_state state, const char *note, const char *by,
                          alert_list *changed, struct err *err);

int service_delete_run(struct call *call, const char *name, int64_t number, struct err *err);
int service_delete_series(struct call *call, const char *name, struct err *err);
int service_rename_series(struct call *call, const char *name, const char *new_name,
                          struct err *err);

/* The lists of all series hold only those that the caller may read. */
int service_list_series(struct call *call, struct paging page, struct series_page *out,
                        struct err *err);
int service_list_all_series(struct call *call, struct series_page *out, struct err *err);
int service_list_runs(struct call *call, const char *name, struct paging page, struct run_page *out,
                      struct err *err);
int service_list_alerts(struct call *call, struct alert_filter filter, struct paging page,
                        struct alert_page *out, struct err *err);
/* Newest first. `last` is 0 for the latest, and `out->next` is that of the next older page. */
int service_browse_alerts(struct call *call, struct alert_filter filter, int64_t last,
                          int64_t limit, struct alert_page *out, struct err *err);
int service_list_events(struct call *call, struct alert_filter filter, int64_t after,
                        struct event_page *out, struct err *err);
