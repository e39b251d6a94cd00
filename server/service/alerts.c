/* Stores what happens to alerts, and tells the receivers and followers. */
#include "server/service/alerts.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/series/series.h"
#include "server/notify/message.h"
#include "server/service/access.h"
#include "server/service/history.h"
#include "store/outbox.h"

#define SHORTEST_DIGEST_WAIT (10 * SECOND)
#define LONGEST_DIGEST_WAIT (15 * MINUTE)

enum {
	MOST_ENTRIES = 100
};

static bool
wants_any(const struct receiver *receiver, const text_list *series)
{
	VEC_EACH(name, series) {
		if (receiver_wants(receiver, *name))
			return true;
	}
	return false;
}

/* A digest waits as long as its incident is old, so a long one gives ever fewer messages. */
static int
announce_change(struct call *call, const struct alert *alert, struct err *err)
{
	struct hold digest = {0, call->now};
	text_list beside = {0};
	msec first_at;

	if (store_announced_beside(call->store, call->arena, alert, &beside, &first_at, err) < 0)
		return -1;
	digest.length = MIN(MAX(call->now - first_at, SHORTEST_DIGEST_WAIT), LONGEST_DIGEST_WAIT);
	/* What a person does to several alerts comes all at once. */
	if (alert->entries.count > 1 && alert_last_action(alert) != ACTION_RESOLVED &&
	    alert_last_action(alert) != ACTION_WORSENED)
		digest.length = SHORTEST_DIGEST_WAIT;
	call->alerts_changed = true;
	VEC_EACH(receiver, &call->settings->notify.receivers) {
		bool digested = receiver->type == RECEIVER_SLACK && wants_any(receiver, &beside);

		/* To Alertmanager an acknowledged alert just goes on firing. */
		if (!receiver_wants(receiver, alert->series) ||
		    (receiver->type == RECEIVER_ALERTMANAGER &&
		     alert_last_action(alert) == ACTION_ACKNOWLEDGED))
			continue;
		if (store_add_notification(call->store, receiver->name,
		                           message_new_uid(call->arena), alert,
		                           digested ? &digest : NULL, err) < 0)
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

/* A later alert on the same step has taken its place. */
static int
check_reopening(struct call *call, const struct alert *alert, struct err *err)
{
	struct alert_page later;

	if (alert->state != ALERT_DISMISSED)
		return err_set(err, ERR_CONFLICT,
		               "alert %" PRId64 " is %s; only a dismissed one can be reopened",
		               alert->id, alert_state_name(alert->state));
	if (store_list_alerts(call->store, call->arena,
	                      (struct alert_filter){alert->series, .key = alert->key},
	                      (struct paging){alert->id, PAGE_MAX_ITEMS}, &later, err) < 0)
		return -1;
	VEC_EACH(other, &later.alerts) {
		if (other->run_kind == alert->run_kind &&
		    str_same(str_of(other->key), str_of(alert->key)))
			return err_set(err, ERR_CONFLICT,
			               "alert %" PRId64 " has taken the place of alert %" PRId64,
			               other->id, alert->id);
	}
	return 0;
}

static int
change_alert(struct call *call, int64_t id, enum alert_state state, const char *note,
             const char *by, struct alert *alert, struct err *err)
{
	struct series_event event = {
		SERIES_ACT,
		.entry = {call->now, (enum alert_action)state,
	                  clean_or_none(call, call->caller.name ? call->caller.name : by),
	                  clean_or_none(call, note)},
		.alert_id = id};
	struct series_record series;

	if ((unsigned)state >= ALERT_STATE_COUNT || state == ALERT_RESOLVED)
		return err_set(err, ERR_INVALID,
		               "an alert can be acknowledged, accepted, dismissed or reopened");
	if (str_of(note).len > TEXT_MAX_BYTES)
		return err_set(err, ERR_LIMIT, "a note has at most %d bytes", TEXT_MAX_BYTES);
	if (service_authorize(call, ROLE_ADMIN, NULL, err) < 0 ||
	    store_find_alert(call->store, call->arena, id, alert, err) < 0 ||
	    history_find_series(call, ROLE_ADMIN, alert->series, &series, err) < 0)
		return -1;
	if (state == ALERT_OPEN && check_reopening(call, alert, err) < 0)
		return -1;
	if (state != ALERT_OPEN && !alert_is_live(alert) && alert->state != state)
		return err_set(err, ERR_CONFLICT, "alert %" PRId64 " is already %s", id,
		               alert_state_name(alert->state));
	if (alert->state == state && is_resend(alert, event.entry))
		return 0;
	if (alert->entries.count >= MOST_ENTRIES && (alert->state == state || state == ALERT_OPEN))
		return err_set(err, ERR_LIMIT, "an alert holds at most %d notes", MOST_ENTRIES);
	event.number = series.last_number;
	*alert = series_apply(call->arena, &(struct series){.alerts = {alert, 1}}, &event)
	                 .next.alerts.items[0];
	return store_revise_series(call->store, &series, false, err) < 0
	               ? -1
	               : alert_save(call, &series, alert, false, err);
}

static int
list_changeable(struct call *call, int64_t incident, enum alert_state state, number_list *ids,
                struct err *err)
{
	struct alert_page page;

	if (service_authorize(call, ROLE_ADMIN, NULL, err) < 0 ||
	    store_list_alerts(
		    call->store, call->arena,
		    (struct alert_filter){.patterns = &call->caller.series, .incident = incident},
		    (struct paging){.limit = PAGE_MAX_ITEMS}, &page, err) < 0)
		return -1;
	if (page.alerts.count == 0)
		return err_set(err, ERR_NOT_FOUND,
		               "there is no incident %" PRId64 "; see `lapwing alerts`", incident);
	if (page.next)
		return err_set(err, ERR_LIMIT, "the incident has more than %d alerts; name them",
		               PAGE_MAX_ITEMS);
	VEC_EACH(alert, &page.alerts) {
		if (state == ALERT_OPEN ? alert->state == ALERT_DISMISSED
		                        : alert_is_live(alert) || alert->state == state)
			*VEC_PUSH(call->arena, ids) = alert->id;
	}
	return ids->count > 0 ? 0
	                      : err_set(err, ERR_CONFLICT, "no alert of incident %" PRId64 " is %s",
	                                incident, state == ALERT_OPEN ? "dismissed" : "open");
}

int
service_change_alerts(struct call *call, const number_list *ids, int64_t incident,
                      enum alert_state state, const char *note, const char *by, alert_list *changed,
                      struct err *err)
{
	number_list chosen = *ids;

	*changed = (alert_list){0};
	if (ids->count > PAGE_MAX_ITEMS)
		return err_set(err, ERR_LIMIT, "name at most %d alerts", PAGE_MAX_ITEMS);
	if (ids->count == 0 && list_changeable(call, incident, state, &chosen, err) < 0)
		return -1;
	VEC_EACH(id, &chosen) {
		if (change_alert(call, *id, state, note, by, VEC_PUSH(call->arena, changed), err) <
		    0)
			return -1;
	}
	return 0;
}
