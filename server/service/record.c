/* Stores a judged run, with its verdict and the alerts that it opens or resolves. */
#include <inttypes.h>

#include "server/service/access.h"
#include "server/service/alerts.h"
#include "server/service/submit.h"
#include "store/bodies.h"

int
service_check_ruling(struct call *call, const struct ruling *ruling, bool *holds, struct err *err)
{
	const struct series_record *then = &ruling->series;
	struct series_record now;

	*holds = ruling->duplicate;
	if (service_authorize(call, ROLE_SUBMIT, then->name, err) < 0)
		return -1;
	if (ruling->duplicate || ruling->overtaken)
		return 0;
	if (store_look_for_series(call->store, call->arena, then->name, &now, err) < 0)
		return -1;
	*holds = now.id == then->id && now.last_number == then->last_number &&
	         now.revision == then->revision;
	return 0;
}

static int
store_consequences(struct call *call, struct ruling *ruling, struct err *err)
{
	const struct series_record *series = &ruling->series;
	struct series *next = &ruling->transition.next;
	enum run_kind kind = ruling->record.kind;
	bool backfill = ruling->submission.backfill;

	VEC_EACH(update, &ruling->transition.updates) {
		struct alert *alert = &next->alerts.items[update->alert];
		int64_t id = alert->id;

		if (update->is_news
		            ? alert_save(call, series, alert, backfill, err) < 0
		            : store_save_alert(call->store, call->arena, series, alert, err) < 0)
			return -1;
		series_name_changes(next, id, alert->id);
		if (update->is_slow && !backfill && alert_announce_once(call, alert, err) < 0)
			return -1;
	}
	VEC_EACH(point, &next->changes) {
		if (store_add_change(call->store, series, kind, point, err) < 0)
			return -1;
	}
	return ruling->saved_tracks.len
	               ? store_save_tracks(call->store, series, kind, ruling->saved_tracks, err)
	               : 0;
}

int
service_record(struct call *call, struct ruling *ruling, struct err *err)
{
	struct series_record *series = &ruling->series;
	struct run_record *record = &ruling->record;

	if (ruling->restores.run_id) {
		call_log(call, "restored %s@%" PRId64, series->name, ruling->restores.number);
		return store_restore_body(call->store, ruling->restores, ruling->submission.body,
		                          err);
	}
	if (ruling->duplicate)
		return 0;
	record->summary.received_at = call->now;
	call_log(call, "stored %s@%" PRId64 ": %s", series->name, record->summary.number,
	         verdict_name(record->summary.verdict));
	if ((series->id == 0 &&
	     store_find_or_add_series(call->store, call->arena, series->name, series, err) < 0) ||
	    store_add_run(call->store, call->arena, series, record, ruling->submission.body, err) <
	            0)
		return -1;
	return store_consequences(call, ruling, err);
}
