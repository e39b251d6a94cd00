/* Deleting a run or a series. */
#include "store/removal.h"

#include <inttypes.h>

#include "server/service/history.h"

int
service_delete_run(struct call *call, const char *name, int64_t number, struct err *err)
{
	struct series_record series;
	struct run_record *record;

	if (history_find_series(call, ROLE_ADMIN, name, &series, err) < 0 ||
	    service_find_run(call, (struct run_name){name, SELECT_NUMBER, number}, &record, err) <
	            0)
		return -1;
	call_log(call, "deleted %s@%" PRId64, name, number);
	return store_delete_run(call->store, &series, record, err);
}

int
service_delete_series(struct call *call, const char *name, struct err *err)
{
	struct series_record series;

	if (history_find_series(call, ROLE_ADMIN, name, &series, err) < 0)
		return -1;
	call_log(call, "deleted the series %s", name);
	return store_delete_series(call->store, &series, err);
}
