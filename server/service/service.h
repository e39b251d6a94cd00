/*
 * What the server can do, whatever the transport. Each operation checks its own arguments and the
 * caller's role, and runs on a worker thread, inside a transaction that the worker commits. Results
 * live in the call's arena or its loans, and so must be used before the job ends.
 */
#pragma once

#include "core/model/overdue_report.h"
#include "core/model/token.h"
#include "core/series/judge.h"
#include "server/service/run_cache.h"
#include "server/settings.h"
#include "store/alerts.h"

struct call {
	struct arena *arena;
	struct store *store;
	struct run_loans *loans;
	const struct settings *settings;
	msec now;
	struct token caller; /* see access.h */
	text_list log;       /* lines to log once the transaction has committed */
	bool alerts_changed; /* followers are woken after the commit */
};

void call_log(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* Stored with the run, where it is the only trace of the label. */
#define LEFT_OUT_AS_PULL_REQUEST "it is a pull request"

int service_report_overdue(struct call *call, struct overdue_report report, bool pull_request,
                           struct err *err);

/* `name` selects a number or the latest. */
int service_find_run(struct call *call, struct run_name name, struct run_record **record,
                     struct err *err);
int service_get_baseline(struct call *call, const char *name, const struct baseline **baseline,
                         struct err *err);

int service_list_baseline(struct call *call, const char *name, struct run_page *out,
                          struct err *err);
int service_change_baseline(struct call *call, const char *name, enum baseline_action action,
                            const number_list *numbers, struct err *err);
/* `key` may be NULL. This returns the call's loans as it goes. */
int service_get_trend(struct call *call, const char *name, const char *key, struct paging page,
                      struct trend *out, struct err *err);

int service_get_alert(struct call *call, int64_t id, struct alert *alert, struct err *err);
/* `note` may be NULL. */
int service_change_alert(struct call *call, int64_t id, enum alert_state state, const char *note,
                         struct alert *alert, struct err *err);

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
int service_list_events(struct call *call, struct alert_filter filter, int64_t after,
                        struct event_page *out, struct err *err);
