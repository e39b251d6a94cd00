/* Changes of an alert's state, and what they do to the baseline. */
#include "server/service/alerts.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "server/notify/message.h"
#include "server/service/access.h"
#include "server/service/history.h"
#include "store/baseline.h"
#include "store/outbox.h"

static int
announce_change(struct call *call, const struct alert *alert, struct err *err)
{
	call->alerts_changed = true;
	VEC_EACH(receiver, &call->settings->notify.receivers) {
		/* To Alertmanager an acknowledged alert just goes on firing. */
		if (!receiver_wants(receiver, alert->series) ||
		    (receiver->type == RECEIVER_ALERTMANAGER && alert->state == ALERT_ACKNOWLEDGED))
			continue;
		if (store_add_notification(call->store, receiver->name,
		                           message_new_uid(call->arena), alert, err) < 0)
			return -1;
	}
	return store_add_event(call->store, alert, err);
}

int
alert_save(struct call *call, const struct series_record *series, struct alert *alert,
           bool backfill, struct err *err)
{
	bool announce = !backfill;

	if (alert->id && store_was_announced(call->store, call->arena, alert, &announce, err) < 0)
		return -1;
	alert->series = series->name;
	alert->changed_at = call->now;
	if (alert->id == 0)
		alert->opened_at = call->now;
	if (store_save_alert(call->store, call->arena, series, alert, err) < 0)
		return -1;
	call_log(call, "alert %" PRId64 " in %s is %s: %s", alert->id, series->name,
	         alert_state_name(alert->state), alert->key ? alert->key : "the whole run");
	return announce ? announce_change(call, alert, err) : 0;
}

int
alert_announce_once(struct call *call, const struct alert *alert, struct err *err)
{
	bool announced;

	if (alert->state != ALERT_OPEN)
		return 0;
	if (store_was_announced(call->store, call->arena, alert, &announced, err) < 0)
		return -1;
	return announced ? 0 : announce_change(call, alert, err);
}

/*
 * A pinned baseline stays pinned, to the runs of the new level. If no whole run shows that level,
 * the old runs are all that is known of the other steps, so they stay and the alert stands.
 */
static int
accept_level(struct call *call, const struct series_record *series, const struct alert *alert,
             struct err *err)
{
	struct policy policy = settings_policy(call->arena, call->settings, series->name);
	struct run_range before = {alert->run_kind, 1, alert->first_run - 1};
	record_list pinned, level;

	if (store_latest_runs(call->store, call->arena, series, RUNS_WHOLE, alert->run_kind, 1,
	                      &level, err) < 0)
		return -1;
	if (level.count == 0 || level.items[0].summary.number < alert->first_run)
		return 0;
	if (store_latest_runs(call->store, call->arena, series, RUNS_PINNED, alert->run_kind, 1,
	                      &pinned, err) < 0 ||
	    store_forget_level(call->store, series, before, err) < 0 ||
	    store_latest_runs(call->store, call->arena, series, RUNS_WHOLE, alert->run_kind,
	                      pinned.count ? policy.baseline_runs : 0, &level, err) < 0)
		return -1;
	VEC_EACH(record, &level) {
		if (store_set_pinned(call->store, record, err) < 0)
			return -1;
	}
	return 0;
}

static int
end_alert(struct call *call, const struct series_record *series, struct alert *alert,
          struct err *err)
{
	struct run_range slow_runs = {alert->run_kind, alert->first_run, series->last_number};
	alert_list standing;

	if (store_standing_alerts(call->store, call->arena, series, alert->run_kind, &standing,
	                          err) < 0)
		return -1;
	/* Another regression must not ride into the baseline on the same runs. */
	VEC_EACH(other, &standing) {
		if (other->id != alert->id && alert_is_live(other))
			slow_runs.last = MIN(slow_runs.last, other->first_run - 1);
	}
	alert->closed_run = series->last_number;
	if (store_set_in_baseline(call->store, series, slow_runs, true, err) < 0)
		return -1;
	return alert->state == ALERT_ACCEPTED ? accept_level(call, series, alert, err) : 0;
}

int
service_change_alert(struct call *call, int64_t id, enum alert_state state, const char *note,
                     struct alert *alert, struct err *err)
{
	struct series_record series;

	if (state != ALERT_ACKNOWLEDGED && state != ALERT_ACCEPTED && state != ALERT_DISMISSED)
		return err_set(err, ERR_INVALID,
		               "an alert can be acknowledged, accepted or dismissed");
	if (str_of(note).len > TEXT_MAX_BYTES)
		return err_set(err, ERR_LIMIT, "a note has at most %d bytes", TEXT_MAX_BYTES);
	if (service_authorize(call, ROLE_ADMIN, NULL, err) < 0 ||
	    store_find_alert(call->store, call->arena, id, alert, err) < 0 ||
	    history_find_series(call, ROLE_ADMIN, alert->series, &series, err) < 0)
		return -1;
	if (alert->state == state)
		return 0; /* a resend */
	if (!alert_is_live(alert))
		return err_set(err, ERR_CONFLICT, "alert %" PRId64 " is already %s", id,
		               alert_state_name(alert->state));
	alert->state = state;
	if (note && note[0])
		alert->note = text_clean(call->arena, str_of(note), TEXT_MAX_BYTES);
	if (!alert_is_live(alert) && end_alert(call, &series, alert, err) < 0)
		return -1;
	return alert_save(call, &series, alert, false, err);
}
