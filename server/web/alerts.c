/* The list of alerts, and the page that explains one and lets people act on it. */
#include <inttypes.h>

#include "server/web/pages.h"
#include "server/web/plot.h"

enum {
	ALERTS_ON_A_PAGE = 100
};

/* The fragments about an alert all take the same values. */
static void
put_alert(struct view *view, const char *fragment, const struct alert *alert, const char *extra)
{
	bool commits = alert->good_commit && alert->slow_commit &&
	               strcmp(alert->good_commit, alert->slow_commit) != 0;

	PUT(view, fragment, {"id", text_number(view->arena, alert->id)}, {"series", alert->series},
	    {"state", alert_state_name(alert->state)}, {"key", alert->key},
	    {"whole", as_flag(!alert->key)}, {"usual", as_time(view, alert->usual)},
	    {"new", as_flag(!msec_known(alert->usual))}, {"now", msec_format(alert->now).text},
	    {"cost", as_change(view, alert->cost)}, {"reason", alert->reason},
	    {"note", alert->note}, {"first", text_number(view->arena, alert->first_run)},
	    {"confirming", text_number(view->arena, alert->opened_run)},
	    {"last", alert->closed_run ? text_number(view->arena, alert->closed_run) : NULL},
	    {"good_commit", commits ? as_commit(view, alert->good_commit) : NULL},
	    {"slow_commit", as_commit(view, alert->slow_commit)},
	    {"opened", as_date(view, alert->opened_at)},
	    {"current", alert_is_live(alert) && alert->current_run > alert->opened_run
	                        ? as_time(view, alert->current)
	                        : NULL},
	    {"current_run", text_number(view->arena, alert->current_run)},
	    {"current_cost",
	     as_change(view, alert_is_live(alert) ? alert_current_cost(alert) : alert->cost)},
	    {"latest", alert_is_live(alert) ? msec_format(alert->current).text
	                                    : msec_format(alert->now).text},
	    {"anonymous", as_flag(!view->call->caller.name)},
	    {"acknowledge", alert->state == ALERT_OPEN ? "Acknowledge" : "Add the note"},
	    {"extra", extra});
}

void
put_alerts(struct view *view, const alert_list *alerts, bool with_series)
{
	if (alerts->count == 0)
		return;
	PUT(view, "alert-table", {"extra", as_flag(with_series)});
	VEC_EACH(alert, alerts)
		put_alert(view, "alert-row", alert, as_flag(with_series));
	PUT_PLAIN(view, "alert-table-end");
}

int
serve_alerts(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct alert_filter filter = {input_text(&exchange->request, "series"),
	                              !input_text(&exchange->request, "all")};
	struct alert_page page;
	struct view view;
	int64_t last = 0;

	if (query_number(exchange, "to", &last, err) < 0 ||
	    service_browse_alerts(call, filter, last, ALERTS_ON_A_PAGE, &page, err) < 0)
		return -1;
	view = view_open(call, exchange);
	PUT(&view, "alerts", {"series", filter.series}, {"live", as_flag(filter.live_only)},
	    {"all", as_flag(!filter.live_only)});
	put_alerts(&view, &page.alerts, true);
	if (page.alerts.count == 0)
		PUT(&view, "alerts-none", {"live", as_flag(filter.live_only)});
	if (page.next)
		PUT(&view, "alerts-older", {"series", filter.series},
		    {"all", as_flag(!filter.live_only)},
		    {"to", text_number(view.arena, page.next)});
	view_finish(&view, TAB_ALERTS, "Alerts");
	return 0;
}

static void
put_entries(struct view *view, const struct alert *alert)
{
	PUT_PLAIN(view, "alert-entries");
	VEC_EACH(entry, &alert->entries)
		PUT(view, "alert-entry", {"at", as_date(view, entry->at)},
		    {"action", alert_action_name(entry->action)}, {"by", entry->by},
		    {"note", entry->note});
	PUT_PLAIN(view, "alert-entries-end");
}

int
serve_alert(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct plot plot = {0};
	struct alert alert;
	struct view view;
	int64_t id = 0, last;

	if (input_number(exchange->request.parameters[0], "an alert's id", &id, err) < 0 ||
	    service_get_alert(call, id, &alert, err) < 0)
		return -1;
	last = MAX(alert.current_run, alert.closed_run) + RUNS_AFTER;
	plot.request = (struct window_request){
		alert.series, alert.key, last,
		MIN(MAX(WINDOW_RUNS, last - alert.first_run + RUNS_AFTER), PAGE_MAX_ITEMS),
		alert.run_kind};
	if (plot_load(call, &plot, err) < 0)
		return -1;
	view = view_open(call, exchange);
	put_alert(&view, "alert", &alert,
	          alert.key ? url_of_step(call->arena, alert.series, alert.key,
	                                  plot.window.newer ? last : 0)
	                    : NULL);
	put_plot(&view, &plot);
	PUT_PLAIN(&view, "section-end");
	put_entries(&view, &alert);
	if (alert_is_live(&alert) && token_allows(&call->caller, ROLE_ADMIN, alert.series))
		put_alert(&view, "alert-actions", &alert, NULL);
	view_finish(&view, TAB_NONE,
	            arena_printf(call->arena, "Alert %" PRId64 " in %s", id, alert.series));
	return 0;
}

int
act_on_alert(struct call *call, struct http_exchange *exchange, struct err *err)
{
	static const char *const actions[] = {"acknowledge", "accept", "dismiss"};
	static const enum alert_state states[] = {ALERT_ACKNOWLEDGED, ALERT_ACCEPTED,
	                                          ALERT_DISMISSED};
	const label_list *form = &exchange->request.form;
	int action = str_index(str_of(label_get(form, "action")), actions, COUNT_OF(actions));
	struct alert alert;
	int64_t id = 0;

	if (action < 0)
		return err_set(err, ERR_INVALID, "the action is acknowledge, accept or dismiss");
	if (input_number(exchange->request.parameters[0], "an alert's id", &id, err) < 0 ||
	    service_change_alert(call, id, states[action], label_get(form, "note"),
	                         label_get(form, "by"), &alert, err) < 0)
		return -1;
	return redirect(exchange, arena_printf(exchange->arena, "/alerts/%" PRId64, id));
}
