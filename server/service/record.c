/* Stores a judged run, with its verdict and the alerts that it opens or resolves. */
#include <inttypes.h>

#include "server/service/alerts.h"
#include "server/service/history.h"
#include "server/service/submit.h"
#include "store/baseline.h"

int
service_check_ruling(struct call *call, const struct ruling *ruling, bool *holds, struct err *err)
{
	struct stored_history history;
	struct series_record series;

	*holds = ruling->duplicate;
	if (ruling->duplicate)
		return 0;
	if (store_look_for_series(call->store, call->arena, ruling->series.name, &series, err) < 0)
		return -1;
	if (series.id != ruling->series.id || series.last_number != ruling->series.last_number)
		return 0;
	if (history_read(call, &series, ruling->record.kind, &ruling->policy, &history, err) < 0)
		return -1;
	*holds = stored_history_same(&history, &ruling->history);
	return 0;
}

static int
store_consequences(struct call *call, struct ruling *ruling, struct err *err)
{
	const struct series_record *series = &ruling->series;
	struct run_range regressed = {ruling->record.kind, ruling->leave_from, series->last_number};
	struct run_range old_level = {ruling->record.kind, 1, ruling->level_from - 1};
	bool backfill = ruling->submission.backfill;

	if ((ruling->leave_from &&
	     store_set_in_baseline(call->store, series, regressed, false, err) < 0) ||
	    (ruling->level_from &&
	     store_set_in_baseline(call->store, series, old_level, false, err) < 0))
		return -1;
	VEC_EACH(alert, &ruling->changed_alerts) {
		if (alert_save(call, series, alert, backfill, err) < 0)
			return -1;
	}
	VEC_EACH(alert, &ruling->lasting_alerts) {
		if (!backfill && alert_announce_once(call, alert, err) < 0)
			return -1;
	}
	return 0;
}

int
service_record(struct call *call, struct ruling *ruling, struct err *err)
{
	struct series_record *series = &ruling->series;
	struct run_record *record = &ruling->record;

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
