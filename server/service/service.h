/*
 * What the server can do, whatever the transport. Each operation checks its own arguments and
 * runs on a worker thread, inside a transaction that the worker commits. Results live in the
 * call's arena or its cache, and so must be used before the job ends.
 */
#pragma once

#include "core/analysis/judge.h"
#include "server/service/run_cache.h"
#include "store/alerts.h"

struct settings {
	struct thresholds thresholds;
};

struct call {
	struct arena *arena;
	struct store *store;
	struct run_cache *cache;
	const struct settings *settings;
	msec now;
	text_list log;       /* lines to log once the transaction has committed */
	bool alerts_changed; /* followers are woken after the commit */
};

struct submission {
	const char *series;
	const char *id;
	const struct run *run;
	struct thresholds thresholds;
};

struct receipt {
	int64_t number;
	bool duplicate;
	const struct diff *diff;
};

int service_submit(struct call *call, const struct submission *submission, struct receipt *receipt,
                   struct err *err);

/* `name` selects a number or the latest. */
int service_find_run(struct call *call, struct run_name name, struct run_record **record,
                     struct err *err);
int service_get_baseline(struct call *call, const char *name, const struct baseline **baseline,
                         struct err *err);

int service_list_series(struct call *call, struct page page, struct series_page *out,
                        struct err *err);
int service_list_runs(struct call *call, const char *name, struct page page, struct run_page *out,
                      struct err *err);
int service_list_alerts(struct call *call, struct alert_filter filter, struct page page,
                        struct alert_page *out, struct err *err);
int service_list_events(struct call *call, struct alert_filter filter, int64_t after,
                        struct event_page *out, struct err *err);
