/* The list of alerts, and the pages that explain one or an incident, and let people act. */
#include <inttypes.h>

#include "server/web/pages.h"
#include "server/web/plot.h"

enum {
	ALERTS_ON_A_PAGE = 100
};

static bool
may_decide(const struct view *view, const struct alert *alert)
{
	return alert_is_live(alert) && token_allows(&view->call->caller, ROLE_ADMIN, alert->series);
}

/* The buttons for those of the alerts that the caller may change. `what` names them. */
static void
put_choices(struct view *view, const alert_list *alerts, const char *what)
{
	bool live = false, open = false, dismissed = false;

	VEC_EACH(alert, alerts) {
		live |= may_decide(view, alert);
		open |= alert->state == ALERT_OPEN;
		dismissed |= alert->state == ALERT_DISMISSED &&
		             token_allows(&view->call->caller, ROLE_ADMIN, alert->series);
	}
	if (live || dismissed)
		PUT(view, "alert-choices", {"what", what}, {"live", as_flag(live)},
		    {"dismissed", as_flag(dismissed)},
		    {"anonymous", as_flag(!view->call->caller.name)},
		    {"acknowledge", open ? "Acknowledge" : "Add the note"},
		    {"silence", text_number(view->arena, DISMISSAL_RUNS)});
	PUT_PLAIN(view, "form-end");
}

/* The fragments about an alert all take the same values. */
static void
put_alert(struct view *view, const char *fragment, const struct alert *alert, const char *extra,
          bool in_form)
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
	    {"opened", as_date(view, alert->opened_at)}, {"onset", as_date(view, alert->onset_at)},
	    {"choosable", as_flag(in_form && may_decide(view, alert))},
	    {"current", alert_is_live(alert) && alert->current_run > alert->opened_run
	                        ? as_time(view, alert->current)
	                        : NULL},
	    {"current_run", text_number(view->arena, alert->current_run)},
	    {"current_cost",
	     as_change(view, alert_is_live(alert) ? alert_current_cost(alert) : alert->cost)},
	    {"latest", alert_is_live(alert) ? msec_format(alert->current).text
	                                    : msec_format(alert->now).text},
	    {"extra", extra});
}

void
put_alerts(struct view *view, const alert_list *alerts, bool with_series)
{
	if (alerts->count == 0)
		return;
	PUT(view, "alert-table", {"extra", as_flag(with_series)});
	VEC_EACH(alert, alerts)
		put_alert(view, "alert-row", alert, as_flag(with_series), with_series);
	PUT_PLAIN(view, "alert-table-end");
}

/* A line for each that has several of the alerts. */
static void
put_incidents(struct view *view, const alert_list *alerts)
{
	VEC_EACH(alert, alerts) {
		size_t count = 0;
		bool is_first = true;

		VEC_EACH(other, alerts) {
			count += other->incident == alert->incident;
			is_first &= other->incident != alert->incident || other >= alert;
		}
		if (is_first && count > 1)
			PUT(view, "incident-line",
			    {"id", text_number(view->arena, alert->incident)}, {"key", alert->key},
			    {"count", text_number(view->arena, (int64_t)count)});
	}
}

static int
load_incident(struct call *call, int64_t id, struct alert_page *page, struct err *err)
{
	if (service_list_alerts(call, (struct alert_filter){.incident = id ? id : -1},
	                        (struct paging){.limit = PAGE_MAX_ITEMS}, page, err) < 0)
		return -1;
	return page->alerts.count > 0
	               ? 0
	               : err_set(err, ERR_NOT_FOUND, "there is no incident %" PRId64, id);
}

int
serve_incident(struct call *call, struct http_exchange *exchange, struct err *err)
{
	msec cost = 0, first = MSEC_UNKNOWN, last = MSEC_UNKNOWN;
	struct alert_page page;
	struct view view;
	size_t live = 0;
	int64_t id = 0;

	if (input_number(exchange->request.parameters[0], "an incident's id", &id, err) < 0 ||
	    load_incident(call, id, &page, err) < 0)
		return -1;
	VEC_EACH(alert, &page.alerts) {
		live += alert_is_live(alert);
		cost += alert_is_live(alert) ? msec_max(alert_current_cost(alert), 0) : 0;
		first = msec_min(first, alert->onset_at);
		last = msec_max(last, alert->onset_at);
	}
	view = view_open(call, exchange);
	PUT(&view, "incident", {"id", text_number(view.arena, id)},
	    {"key", page.alerts.items[0].key}, {"whole", as_flag(!page.alerts.items[0].key)},
	    {"count", text_number(view.arena, (int64_t)page.alerts.count)},
	    {"state", live ? "open" : "resolved"}, {"word", live ? "open" : "ended"},
	    {"live", live ? text_count(view.arena, live, "alert") : NULL},
	    {"cost", as_time(&view, cost)}, {"first", as_date(&view, first)},
	    {"last", last - first >= MINUTE ? as_date(&view, last) : NULL});
	PUT(&view, "alert-table", {"extra", ""});
	VEC_EACH(alert, &page.alerts)
		put_alert(&view, "alert-row", alert, "", false);
	PUT_PLAIN(&view, "alert-table-end");
	PUT(&view, "form", {"action", arena_printf(view.arena, "/incidents/%" PRId64, id)});
	put_choices(&view, &page.alerts, "all of them");
	view_finish(&view, TAB_NONE, arena_printf(view.arena, "Incident %" PRId64, id));
	return 0;
}

int
serve_alerts(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct alert_filter filter = {input_text(&exchange->request, "series"),
	                              !input_text(&exchange->request, "all")};
	struct alert_page page;
	alert_list live = {0};
	struct view view;
	int64_t last = 0;

	if (query_number(exchange, "to", &last, err) < 0 ||
	    service_browse_alerts(call, filter, last, ALERTS_ON_A_PAGE, &page, err) < 0)
		return -1;
	view = view_open(call, exchange);
	PUT(&view, "alerts", {"series", filter.series}, {"live", as_flag(filter.live_only)},
	    {"all", as_flag(!filter.live_only)});
	put_incidents(&view, &page.alerts);
	PUT(&view, "form", {"action", "/alerts"});
	put_alerts(&view, &page.alerts, true);
	VEC_EACH(alert, &page.alerts) {
		if (alert_is_live(alert))
			*VEC_PUSH(view.arena, &live) = *alert;
	}
	put_choices(&view, &live, "the chosen alerts");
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
	struct alert_page incident;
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
	if (plot_load(call, &plot, err) < 0 ||
	    load_incident(call, alert.incident, &incident, err) < 0)
		return -1;
	view = view_open(call, exchange);
	put_alert(&view, "alert", &alert,
	          alert.key ? url_of_step(call->arena, alert.series, alert.key,
	                                  plot.window.newer ? last : 0)
	                    : NULL,
	          false);
	if (incident.alerts.count > 1)
		PUT(&view, "incident-line", {"id", text_number(view.arena, alert.incident)},
		    {"key", alert.key},
		    {"count", text_number(view.arena, (int64_t)incident.alerts.count)});
	PUT(&view, "alert-plot", {"title", alert.key ? "The step's time" : "Wall time"});
	put_plot(&view, &plot);
	PUT_PLAIN(&view, "section-end");
	put_entries(&view, &alert);
	PUT(&view, "form", {"action", arena_printf(view.arena, "/alerts/%" PRId64, id)});
	put_choices(&view, &(alert_list){&alert, 1, 1}, NULL);
	view_finish(&view, TAB_NONE,
	            arena_printf(call->arena, "Alert %" PRId64 " in %s", id, alert.series));
	return 0;
}

/* Then it goes back to the page that the form is on. */
static int
act(struct call *call, struct http_exchange *exchange, const number_list *ids, int64_t incident,
    const char *page, struct err *err)
{
	const label_list *form = &exchange->request.form;
	enum alert_state state;
	alert_list changed;

	if (!alert_verb_parse(label_get(form, "action"), &state))
		return err_set(err, ERR_INVALID,
		               "the action is acknowledge, accept, dismiss or reopen");
	if (service_change_alerts(call, ids, incident, state, label_get(form, "note"),
	                          label_get(form, "by"), &changed, err) < 0)
		return -1;
	return redirect(exchange, page);
}

int
act_on_alert(struct call *call, struct http_exchange *exchange, struct err *err)
{
	int64_t id = 0;

	if (input_number(exchange->request.parameters[0], "an alert's id", &id, err) < 0)
		return -1;
	return act(call, exchange, &(number_list){&id, 1, 1}, 0,
	           arena_printf(exchange->arena, "/alerts/%" PRId64, id), err);
}

int
act_on_alerts(struct call *call, struct http_exchange *exchange, struct err *err)
{
	number_list ids = {0};

	VEC_EACH(field, &exchange->request.form) {
		if (strcmp(field->name, "id") == 0 &&
		    input_number(field->value, "an alert's id", VEC_PUSH(call->arena, &ids), err) <
		            0)
			return -1;
	}
	if (ids.count == 0)
		return err_set(err, ERR_INVALID, "choose the alerts first");
	return act(call, exchange, &ids, 0, "/alerts", err);
}

int
act_on_incident(struct call *call, struct http_exchange *exchange, struct err *err)
{
	int64_t id = 0;

	if (input_number(exchange->request.parameters[0], "an incident's id", &id, err) < 0)
		return -1;
	return act(call, exchange, &(number_list){0}, id ? id : -1,
	           arena_printf(exchange->arena, "/incidents/%" PRId64, id), err);
}
