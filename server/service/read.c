/* The operations that only read. */
#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/when.h"
#include "server/service/access.h"
#include "server/service/history.h"

static int
check_page(struct paging page, struct err *err)
{
	if (page.limit < 1 || page.limit > PAGE_MAX_ITEMS)
		return err_set(err, ERR_LIMIT, "a page holds 1 to %d items", PAGE_MAX_ITEMS);
	return 0;
}

/* A date alone means the end of that day. */
static int
search_runs(struct call *call, const struct series_record *series, const char *search,
            struct run_record **record, struct err *err)
{
	struct str text = str_of(search);
	enum run_search kind = str_take(&text, "commit:") ? SEARCH_COMMIT
	                       : str_take(&text, "pr:")   ? SEARCH_PULL_REQUEST
	                                                  : SEARCH_BEFORE;
	msec date = 0;

	if (text.len == 0 || text.len > RUN_ID_MAX_BYTES || !text_is_clean(text) ||
	    (kind == SEARCH_BEFORE && !str_take(&text, "date:")))
		return err_set(err, ERR_INVALID, "search for commit:PREFIX, pr:NUMBER or date:DAY");
	if ((kind == SEARCH_BEFORE && when_parse(text.data, call->now, &date, err) < 0) ||
	    store_search_runs(call->store, call->arena, series, kind, text.data,
	                      date + (text.len == strlen("2000-01-01") ? DAY : SECOND), record,
	                      err) < 0)
		return -1;
	return *record ? 0
	               : err_set(err, ERR_NOT_FOUND,
	                         "the series '%s' has no run %s %s; see `lapwing runs %s`",
	                         series->name,
	                         kind == SEARCH_COMMIT   ? "of the commit"
	                         : kind == SEARCH_BEFORE ? "by"
	                                                 : "of the pull request",
	                         text.data, series->name);
}

int
service_find_standing(struct call *call, const char *name, struct run_record **record,
                      struct err *err)
{
	struct series_record series;

	return history_find_series(call, ROLE_READ, name, &series, err) < 0
	               ? -1
	               : store_standing_run(call->store, call->arena, series.id, record, err);
}

int
service_find_run(struct call *call, struct run_name name, struct run_record **record,
                 struct err *err)
{
	struct series_record series;
	record_list latest;

	if (history_find_series(call, ROLE_READ, name.series, &series, err) < 0)
		return -1;
	if (name.selector == SELECT_SEARCH)
		return search_runs(call, &series, name.search, record, err);
	if (name.selector == SELECT_NUMBER) {
		if (store_find_run(call->store, call->arena, &series, name.number, record, err) < 0)
			return -1;
	} else {
		if (store_latest_runs(call->store, call->arena, &series, RUNS_ALL, RUN_DEPLOYMENT,
		                      1, &latest, err) < 0)
			return -1;
		if (latest.count == 0)
			return err_set(err, ERR_NOT_FOUND, "the series '%s' has no runs left",
			               name.series);
		*record = latest.items;
	}
	if (!*record)
		return err_set(err, ERR_NOT_FOUND,
		               "the series '%s' has no run %" PRId64 "; see `lapwing runs %s`",
		               name.series, name.number, name.series);
	return 0;
}

int
service_list_series(struct call *call, struct paging page, struct series_page *out, struct err *err)
{
	if (service_authorize(call, ROLE_READ, NULL, err) < 0 || check_page(page, err) < 0)
		return -1;
	return store_list_series(call->store, call->arena, &call->caller.series, page, out, err);
}

int
service_list_all_series(struct call *call, struct series_page *out, struct err *err)
{
	struct series_page part = {0};

	*out = (struct series_page){0};
	do {
		if (service_list_series(call, (struct paging){part.next, PAGE_MAX_ITEMS}, &part,
		                        err) < 0)
			return -1;
		VEC_EACH(series, &part.series)
			*VEC_PUSH(call->arena, &out->series) = *series;
	} while (part.next);
	return 0;
}

int
service_list_runs(struct call *call, const char *name, struct paging page, struct run_page *out,
                  struct err *err)
{
	struct series_record series;

	if (check_page(page, err) < 0 ||
	    history_find_series(call, ROLE_READ, name, &series, err) < 0)
		return -1;
	return store_list_runs(call->store, call->arena, &series, page, out, err);
}

/* A mistyped series must not look like one with no alerts. */
static int
limit_to_caller(struct call *call, struct alert_filter *filter, struct err *err)
{
	struct series_record series;

	filter->patterns = &call->caller.series;
	if (service_authorize(call, ROLE_READ, NULL, err) < 0)
		return -1;
	return filter->series ? history_find_series(call, ROLE_READ, filter->series, &series, err)
	                      : 0;
}

int
service_list_alerts(struct call *call, struct alert_filter filter, struct paging page,
                    struct alert_page *out, struct err *err)
{
	if (limit_to_caller(call, &filter, err) < 0 || check_page(page, err) < 0)
		return -1;
	return store_list_alerts(call->store, call->arena, filter, page, out, err);
}

int
service_browse_alerts(struct call *call, struct alert_filter filter, int64_t last, int64_t limit,
                      struct alert_page *out, struct err *err)
{
	if (limit_to_caller(call, &filter, err) < 0)
		return -1;
	return store_alerts_up_to(call->store, call->arena, filter, last ? last : INT64_MAX, limit,
	                          out, err);
}

int
service_list_events(struct call *call, struct alert_filter filter, int64_t after,
                    struct event_page *out, struct err *err)
{
	/* The series need not exist: a follower may be there before its first run. */
	if ((filter.series && series_check_name(filter.series, err) < 0) ||
	    service_authorize(call, ROLE_READ, filter.series, err) < 0)
		return -1;
	filter.patterns = &call->caller.series;
	return store_list_events(call->store, call->arena, filter,
	                         (struct paging){.after = after, .limit = PAGE_MAX_ITEMS}, out,
	                         err);
}

int
service_get_alert(struct call *call, int64_t id, struct alert *alert, struct err *err)
{
	if (service_authorize(call, ROLE_READ, NULL, err) < 0 ||
	    store_find_alert(call->store, call->arena, id, alert, err) < 0)
		return -1;
	return service_authorize(call, ROLE_READ, alert->series, err);
}
