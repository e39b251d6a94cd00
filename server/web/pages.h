/* The handlers behind `page_routes`, and what one page lends to another. */
#pragma once

#include "server/service/browse.h"
#include "server/web/view.h"

typedef int page_handler(struct call *call, struct http_exchange *exchange, struct err *err);

page_handler serve_overview, serve_series, serve_step, serve_run, serve_diff, serve_alerts,
	serve_alert, serve_incident, serve_report, serve_find, serve_asset, serve_icon;
page_handler act_on_run, act_on_alert, act_on_alerts, act_on_incident;

enum {
	WINDOW_RUNS = 50, /* on a page, unless its address says otherwise */
	RUNS_AFTER = 15,  /* how many later runs a window about an old run includes */
};

/* A table; nothing if there are no alerts. */
void put_alerts(struct view *view, const alert_list *alerts, bool with_series);
/* Filled in from the query. */
void put_report_form(struct view *view);
/* The name of a run, from that or a number, commit, date or #PR in `series`. Any may be NULL. */
const char *find_typed_run(struct call *call, const char *series, const char *typed);
