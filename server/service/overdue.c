/* Tells the receivers of a step that is overdue in a run that is still going. */
#include "store/overdue.h"

#include "core/base/text.h"
#include "server/notify/message.h"
#include "server/service/history.h"
#include "store/outbox.h"

#define REMEMBERED_FOR (30 * DAY)

enum {
	/* One outage can stall hundreds of steps. */
	MOST_IN_RUN = 20
};

static bool
is_plain(const char *text, size_t least, size_t most)
{
	struct str s = str_of(text);

	return s.len >= least && s.len <= most && text_is_clean(s);
}

static int
check_report(const struct overdue_report *report, struct err *err)
{
	if (!is_plain(report->run_id, 1, RUN_ID_MAX_BYTES) ||
	    !is_plain(report->key, 1, KEY_MAX_BYTES) ||
	    !is_plain(report->branch, 0, TEXT_MAX_BYTES) ||
	    !is_plain(report->job_url, 0, TEXT_MAX_BYTES))
		return err_set(err, ERR_INVALID,
		               "an overdue step needs a run's id and a key, and all its text must "
		               "be short and plain");
	if (report->usual < 0 || report->running <= report->usual || report->running > MSEC_LONGEST)
		return err_set(err, ERR_INVALID, "an overdue step must have run longer than usual");
	return 0;
}

/* What could open no alert notifies nobody here either. */
static bool
is_of_interest(struct call *call, const struct overdue_report *report)
{
	struct policy policy = settings_policy(call->arena, call->settings, report->series);

	return !any_pattern_matches(&policy.ignored_steps, report->key) &&
	       !history_why_other_branch(call->arena, &policy, report->branch);
}

int
service_report_overdue(struct call *call, struct overdue_report report, bool pull_request,
                       struct err *err)
{
	struct series_record series;
	int64_t id;

	report.reported_at = call->now;
	if (history_find_series(call, ROLE_SUBMIT, report.series, &series, err) < 0 ||
	    check_report(&report, err) < 0)
		return -1;
	if (pull_request || branch_pull_request(call->arena, report.branch) ||
	    !is_of_interest(call, &report))
		return 0;
	if (store_expire_overdue(call->store, call->now - REMEMBERED_FOR, err) < 0 ||
	    store_add_overdue(call->store, call->arena, &series, &report, MOST_IN_RUN, &id, err) <
	            0)
		return -1;
	if (id == 0)
		return 0;
	call_log(call, "overdue in %s: %s", series.name, report.key);
	call->alerts_changed = true;
	VEC_EACH(receiver, &call->settings->notify.receivers) {
		if (receiver_wants(receiver, series.name) &&
		    store_add_overdue_notification(call->store, receiver->name,
		                                   message_new_uid(call->arena), id, call->now,
		                                   err) < 0)
			return -1;
	}
	return 0;
}
