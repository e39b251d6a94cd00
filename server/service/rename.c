#include "server/service/rename.h"

#include "server/service/history.h"
#include "store/names.h"

int
service_rename_series(struct call *call, const char *name, const char *new_name, struct err *err)
{
	struct series_record series, other;

	if (history_find_series(call, ROLE_ADMIN, name, &series, err) < 0)
		return -1;
	if (history_find_series(call, ROLE_ADMIN, new_name, &other, err) == 0)
		return err_set(err, ERR_CONFLICT, "there is a series '%s' already", new_name);
	if (err->kind != ERR_NOT_FOUND)
		return -1;
	call_log(call, "renamed the series %s to %s", name, new_name);
	return store_rename_series(call->store, &series, new_name, call->now, err);
}

/*
 * A spooled run follows a rename, unless it was sent to another series that took the name since.
 * One that is sent at once goes where it says: people rename a series to begin anew.
 */
int
rename_choose_series(struct call *call, struct ruling *ruling, const char **left_for,
                     struct err *err)
{
	struct submission *submission = &ruling->submission;
	bool spooled = msec_known(submission->waited);
	const char *name = submission->series;

	*left_for = NULL;
	if (store_look_for_series(call->store, call->arena, name, &ruling->series, err) < 0 ||
	    (spooled && store_follow_rename(call->store, call->arena, name, submission->sent_at,
	                                    left_for, err) < 0) ||
	    (!*left_for && ruling->series.id == 0 &&
	     store_follow_rename(call->store, call->arena, name, MSEC_UNKNOWN, left_for, err) < 0))
		return -1;
	if (!spooled || !*left_for)
		return 0;
	submission->series = *left_for;
	*left_for = NULL;
	return store_find_series(call->store, call->arena, submission->series, &ruling->series,
	                         err);
}
