/* Stores what happens to alerts, and tells the receivers and followers. */
#include "server/service/alerts.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/series/series.h"
#include "server/notify/message.h"
#include "server/service/access.h"
#include "server/service/history.h"
#include "store/outbox.h"

enum {
	MOST_ENTRIES = 100
};

static int
announce_change(struct call *call, const struct alert *alert, struct err *err)
{
	call->alerts_changed = true;
	VEC_EACH(receiver, &call->settings->notify.receivers) {
		/* To Alertmanager an acknowledged alert just goes on firing. */
		if (!receiver_wants(receiver, alert->series) ||
		    (receiver->type == RECEIVER_ALERTMANAGER &&
		     alert_last_action(alert) == ACTION_ACKNOWLEDGED))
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

	if (alert->id > 0 &&
	    store_was_announced(call->store, call->arena, alert, &announce, err) < 0)
		return -1;
	alert->series = series->name;
	if (store_save_alert(call->store, call->arena, series, alert, err) < 0 ||
	    store_add_entry(call->store, alert, err) < 0)
		return -1;
	call_log(call, "alert %" PRId64 " in %s is %s: %s", alert->id, series->name,
	         alert_last_action(alert) == ACTION_WORSENED ? "worse"
	                                                     : alert_state_name(alert->state),
	         alert->key ? alert->key : "the whole run");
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

static const char *
clean_or_none(struct call *call, const char *text)
{
	return text && text[0] ? text_clean(call->arena, str_of(text), TEXT_MAX_BYTES) : NULL;
}

/* The same action again is news only if it brings a note that this person has not left. */
static bool
is_resend(const struct alert *alert, struct alert_entry entry)
{
	VEC_EACH(old, &alert->entries) {
		if (old->action == entry.action && str_same(str_of(old->by), str_of(entry.by)) &&
		    (!entry.note || str_is(str_of(old->note), entry.note)))
			return true;
	}
	return !entry.note && !alert_is_live(alert);
}

int
service_change_alert(struct call *call, int64_t id, enum alert_state state, const char *note,
                     const char *by, struct alert *alert, struct err *err)
{
	struct series_event event = {
		SERIES_ACT,
		.entry = {call->now, (enum alert_action)state,
	                  clean_or_none(call, call->caller.name ? call->caller.name : by),
	                  clean_or_none(call, note)},
		.alert_id = id};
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
	if (!alert_is_live(alert) && alert->state != state)
		return err_set(err, ERR_CONFLICT, "alert %" PRId64 " is already %s", id,
		               alert_state_name(alert->state));
	if (is_resend(alert, event.entry))
		return 0;
	if (alert->entries.count >= MOST_ENTRIES && alert->state == state)
		return err_set(err, ERR_LIMIT, "an alert holds at most %d notes", MOST_ENTRIES);
	event.number = series.last_number;
	*alert = series_apply(call->arena, &(struct series){.alerts = {alert, 1}}, &event)
	                 .next.alerts.items[0];
	return store_revise_series(call->store, &series, false, err) < 0
	               ? -1
	               : alert_save(call, &series, alert, false, err);
}
