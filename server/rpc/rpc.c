#include "server/rpc/rpc.h"

#include "core/base/text.h"
#include "proto/lists.h"
#include "proto/period.h"
#include "proto/run.h"
#include "proto/wire.h"
#include "server/service/access.h"
#include "server/service/submit.h"

enum {
	/* Another server can outdate a ruling every time. After so many, the writer judges. */
	MOST_PREPARATIONS = 3
};

static int
read_submission(struct arena *arena, const Wire__Submit *message, msec arrived_at,
                struct submission *submission, struct err *err)
{
	*submission = (struct submission){
		.series = message->series,
		.id = message->id,
		.former_id = message->former_id,
		.identity = message->identity,
		.former_identity = message->former_identity,
		.backfill = message->backfill,
		.wants_causes = !message->no_causes,
		.waited = WIRE_TIME(message, waited_ms),
		.sent_at = arrived_at - MIN(MAX(message->waited_ms, 0), MSEC_LONGEST),
		.min_percent = message->has_min_percent ? &message->min_percent : NULL,
		.min_time = message->has_min_time_ms ? &message->min_time_ms : NULL,
	};
	if (message->body_case == WIRE__SUBMIT__BODY_RUN)
		return wire_pack_zstd(arena, &message->run->base, WIRE_TO_KEEP, &submission->body,
		                      err);
	if (message->body_case != WIRE__SUBMIT__BODY_RUN_ZSTD)
		return err_set(err, ERR_INVALID, "the submission holds no run");
	submission->body = wire_str(message->run_zstd);
	return 0;
}

static void
add_causes(struct arena *arena, Wire__Receipt *message, const struct receipt *receipt)
{
	message->n_causes = receipt->causes.count;
	message->causes = ARENA_ARRAY(arena, Wire__Cause *, message->n_causes);
	for (size_t i = 0; i < message->n_causes; i++) {
		const struct cause *cause = &receipt->causes.items[i];
		Wire__Cause *item = WIRE_NEW(arena, cause);

		item->kind = wire_text(cause_kind_name(cause->kind));
		item->key = wire_text(cause->key);
		WIRE_SET(item, delta_ms, cause->delta);
		message->causes[i] = item;
	}
}

static void
write_receipt(struct call *call, const struct ruling *ruling, const struct receipt *receipt,
              Wire__Receipt *message)
{
	const char *public_url = call->settings->notify.public_url;

	WIRE_SET(message, number, receipt->number);
	WIRE_SET(message, duplicate, ruling->duplicate);
	WIRE_SET(message, verdict, (Wire__Verdict)receipt->judgement.verdict);
	WIRE_SET(message, min_percent, receipt->thresholds.percent);
	WIRE_SET(message, min_time_ms, receipt->thresholds.time);
	WIRE_SET_IF(receipt->baseline.len > 0, message, baseline_zstd,
	            wire_bytes(receipt->baseline));
	message->reason = wire_text(receipt->judgement.reason);
	message->left_out = wire_text(receipt->left_out);
	message->warning = wire_text(receipt->warning);
	if (public_url)
		message->url = arena_printf(
			call->arena, "%s/diff?after=%s", public_url,
			run_name_text(call->arena, ruling->series.name, receipt->number));
	add_causes(call->arena, message, receipt);
}

/* Stores nothing: the response is true once the ruling is recorded. */
static int
judge(struct call *call, const Wire__Submit *submit, struct ruling *ruling,
      Wire__Response *response, struct err *err)
{
	struct submission submission;
	struct receipt receipt;

	if (read_submission(call->arena, submit, call->now, &submission, err) < 0 ||
	    service_judge(call, &submission, ruling, &receipt, err) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_RECEIPT;
	response->receipt = WIRE_NEW(call->arena, receipt);
	write_receipt(call, ruling, &receipt, response->receipt);
	if (strcmp(ruling->series.name, submit->series) != 0)
		response->receipt->series = wire_text(ruling->series.name);
	return 0;
}

_Static_assert((int)WIRE__ERROR__KIND__INTERNAL == ERR_INTERNAL, "kinds of error");

static int
serve_submit(struct call *call, const Wire__Request *request, Wire__Response *response,
             struct err *err)
{
	struct ruling ruling;

	if (judge(call, request->submit, &ruling, response, err) < 0)
		return -1;
	return service_record(call, &ruling, err);
}

static int
serve_get_run(struct call *call, const Wire__Request *request, Wire__Response *response,
              struct err *err)
{
	const Wire__GetRun *get = request->get_run;
	struct run_name name = {get->series,
	                        get->search       ? SELECT_SEARCH
	                        : get->has_number ? SELECT_NUMBER
	                                          : SELECT_LATEST,
	                        get->number, get->search};
	Wire__StoredRun *message = WIRE_NEW(call->arena, stored_run);
	const struct baseline *baseline;
	struct run_record *record;
	struct str body;

	response->result_case = WIRE__RESPONSE__RESULT_STORED_RUN;
	response->stored_run = message;
	if (get->baseline) {
		if (service_get_baseline(call, get->series, RUN_DEPLOYMENT, &baseline, err) < 0 ||
		    baseline_encode(call->arena, baseline, &body, err) < 0)
			return -1;
		message->body_case = WIRE__STORED_RUN__BODY_BASELINE_ZSTD;
		message->baseline_zstd = wire_bytes(body);
		return 0;
	}
	if (service_find_run(call, name, &record, err) < 0 ||
	    service_get_body(call, get->series, record, &body, err) < 0)
		return -1;
	WIRE_SET(message, number, record->summary.number);
	message->body_case = WIRE__STORED_RUN__BODY_RUN_ZSTD;
	message->run_zstd = wire_bytes(body);
	return 0;
}

static int
serve_list_series(struct call *call, const Wire__Request *request, Wire__Response *response,
                  struct err *err)
{
	struct series_page page;

	if (service_list_series(call, page_from_message(request->list_series->page), &page, err) <
	    0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_SERIES;
	response->series = series_page_to_message(call->arena, &page);
	return 0;
}

static int
serve_list_runs(struct call *call, const Wire__Request *request, Wire__Response *response,
                struct err *err)
{
	const Wire__ListRuns *list = request->list_runs;
	struct run_page page;

	if ((list->baseline ? service_list_baseline(call, list->series, &page, err)
	                    : service_list_runs(call, list->series, page_from_message(list->page),
	                                        &page, err)) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_RUNS;
	response->runs = run_page_to_message(call->arena, &page);
	return 0;
}

static int
serve_list_alerts(struct call *call, const Wire__Request *request, Wire__Response *response,
                  struct err *err)
{
	const Wire__ListAlerts *list = request->list_alerts;
	struct alert_page page;

	if (service_list_alerts(call,
	                        (struct alert_filter){list->series, list->live_only,
	                                              .incident = list->incident},
	                        page_from_message(list->page), &page, err) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_ALERTS;
	response->alerts = alert_page_to_message(call->arena, &page);
	return 0;
}

static int
serve_follow_alerts(struct call *call, const Wire__Request *request, Wire__Response *response,
                    struct err *err)
{
	const Wire__FollowAlerts *follow = request->follow_alerts;
	struct event_page page;

	if (service_list_events(call, (struct alert_filter){follow->series, !follow->has_after},
	                        follow->after, &page, err) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_EVENTS;
	response->events = event_page_to_message(call->arena, &page);
	return 0;
}

static int
serve_change_alert(struct call *call, const Wire__Request *request, Wire__Response *response,
                   struct err *err)
{
	const Wire__ChangeAlert *change = request->change_alert;
	number_list ids = {change->ids, change->n_ids, change->n_ids};
	struct alert_page page = {0};

	if (change->n_ids == 0 && !change->incident)
		*VEC_PUSH(call->arena, &ids) = change->id;
	if (!change->has_state)
		return err_set(err, ERR_INVALID, "say which state the alert is to have");
	if (service_change_alerts(call, &ids, change->incident, (enum alert_state)change->state,
	                          change->note, change->by, &page.alerts, err) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_ALERTS;
	response->alerts = alert_page_to_message(call->arena, &page);
	return 0;
}

static int
serve_change_baseline(struct call *call, const Wire__Request *request, Wire__Response *response,
                      struct err *err)
{
	const Wire__ChangeBaseline *change = request->change_baseline;
	number_list numbers = {change->numbers, change->n_numbers, change->n_numbers};
	struct run_page page;

	if (service_change_baseline(call, change->series, (enum baseline_action)change->action,
	                            &numbers, err) < 0 ||
	    service_list_baseline(call, change->series, &page, err) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_RUNS;
	response->runs = run_page_to_message(call->arena, &page);
	return 0;
}

static int
serve_get_trend(struct call *call, const Wire__Request *request, Wire__Response *response,
                struct err *err)
{
	const Wire__GetTrend *get = request->get_trend;
	struct trend trend;

	if (service_get_trend(call, get->series, get->key, page_from_message(get->page), &trend,
	                      err) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_TREND;
	response->trend = trend_to_message(call->arena, &trend);
	return 0;
}

static int
serve_get_report(struct call *call, const Wire__Request *request, Wire__Response *response,
                 struct err *err)
{
	const Wire__GetReport *get = request->get_report;
	struct period period = {get->pattern, WIRE_TIME(get, since_ms), WIRE_TIME(get, until_ms),
	                        get->side_by_side};
	struct period_report report;

	if (service_report(call, period, &report, err) < 0)
		return -1;
	response->result_case = WIRE__RESPONSE__RESULT_REPORT;
	response->report = report_to_message(call->arena, &report);
	return 0;
}

static int
serve_remove(struct call *call, const Wire__Request *request, Wire__Response *response,
             struct err *err)
{
	const Wire__Remove *removal = request->remove;

	response->result_case = WIRE__RESPONSE__RESULT_DONE;
	response->done = true;
	if (removal->what_case == WIRE__REMOVE__WHAT_NUMBER)
		return service_delete_run(call, removal->series, removal->number, err);
	if (removal->what_case == WIRE__REMOVE__WHAT_WHOLE_SERIES && removal->whole_series)
		return service_delete_series(call, removal->series, err);
	return err_set(err, ERR_INVALID, "name a run's number, or the whole series");
}

static int
serve_rename(struct call *call, const Wire__Request *request, Wire__Response *response,
             struct err *err)
{
	response->result_case = WIRE__RESPONSE__RESULT_DONE;
	response->done = true;
	return service_rename_series(call, request->rename->series, request->rename->new_name, err);
}

static int
serve_report_overdue(struct call *call, const Wire__Request *request, Wire__Response *response,
                     struct err *err)
{
	const Wire__ReportOverdue *message = request->report_overdue;
	struct overdue_report report = {message->series,     message->id,       message->key,
	                                message->running_ms, message->usual_ms, message->branch,
	                                message->job_url};

	response->result_case = WIRE__RESPONSE__RESULT_DONE;
	response->done = true;
	return service_report_overdue(call, report, message->pull_request, err);
}

static const struct handler {
	Wire__Request__CallCase call;
	enum store_access access;
	int (*serve)(struct call *call, const Wire__Request *request, Wire__Response *response,
	             struct err *err);
} handlers[] = {
	{WIRE__REQUEST__CALL_SUBMIT, STORE_WRITE, serve_submit},
	{WIRE__REQUEST__CALL_GET_RUN, STORE_READ, serve_get_run},
	{WIRE__REQUEST__CALL_LIST_SERIES, STORE_READ, serve_list_series},
	{WIRE__REQUEST__CALL_LIST_RUNS, STORE_READ, serve_list_runs},
	{WIRE__REQUEST__CALL_LIST_ALERTS, STORE_READ, serve_list_alerts},
	{WIRE__REQUEST__CALL_FOLLOW_ALERTS, STORE_READ, serve_follow_alerts},
	{WIRE__REQUEST__CALL_CHANGE_ALERT, STORE_WRITE, serve_change_alert},
	{WIRE__REQUEST__CALL_CHANGE_BASELINE, STORE_WRITE, serve_change_baseline},
	{WIRE__REQUEST__CALL_GET_TREND, STORE_READ, serve_get_trend},
	{WIRE__REQUEST__CALL_GET_REPORT, STORE_READ, serve_get_report},
	{WIRE__REQUEST__CALL_REMOVE, STORE_WRITE, serve_remove},
	{WIRE__REQUEST__CALL_RENAME, STORE_WRITE, serve_rename},
	{WIRE__REQUEST__CALL_REPORT_OVERDUE, STORE_WRITE, serve_report_overdue},
};

static const struct handler *
find_handler(const Wire__Request *request, struct err *err)
{
	for (size_t i = 0; i < COUNT_OF(handlers); i++) {
		if (handlers[i].call == request->call_case)
			return &handlers[i];
	}
	err_fill(err, ERR_INVALID,
	         "the request holds no call that this server knows; upgrade lapwingd");
	return NULL;
}

int
rpc_read(struct arena *arena, struct str bytes, Wire__Request **request, enum store_access *access,
         struct err *err)
{
	const struct handler *handler;

	*request = wire_unpack(arena, &wire__request__descriptor, bytes, err);
	if (!*request)
		return -1;
	if (!(*request)->has_version)
		return err_set(err, ERR_INVALID, "the request has no version; set it to %d",
		               WIRE_VERSION);
	if ((*request)->version != WIRE_VERSION)
		return err_set(
			err, ERR_INVALID,
			"the request has version %u, and this server knows %d; upgrade lapwingd",
			(*request)->version, WIRE_VERSION);
	handler = find_handler(*request, err);
	if (!handler)
		return -1;
	*access = handler->access;
	return 0;
}

const char *
rpc_series_decoded(const Wire__Request *request)
{
	switch (request->call_case) {
	case WIRE__REQUEST__CALL_SUBMIT:
		return request->submit->series;
	case WIRE__REQUEST__CALL_GET_RUN:
		return request->get_run->series;
	case WIRE__REQUEST__CALL_GET_TREND:
		return request->get_trend->series;
	case WIRE__REQUEST__CALL_GET_REPORT:
		return "*";
	default:
		return NULL;
	}
}

static Wire__Response *
new_response(struct arena *arena)
{
	Wire__Response *response = WIRE_NEW(arena, response);

	WIRE_SET(response, version, WIRE_VERSION);
	return response;
}

/* The agent would see only a dropped connection. */
static int
check_size(const Wire__Response *response, struct err *err)
{
	if (wire__response__get_packed_size(response) > WIRE_MAX_BYTES)
		return err_set(err, ERR_LIMIT, "the answer would be larger than %zu MiB",
		               WIRE_MAX_BYTES >> 20);
	return 0;
}

int
rpc_prepare(struct call *call, struct exchange *exchange, struct err *err)
{
	const Wire__Request *request = exchange->request;

	exchange->response = new_response(call->arena);
	exchange->ruling = ARENA_NEW(call->arena, struct ruling);
	exchange->preparations++;
	if (service_authenticate(call, request->token, err) < 0 ||
	    judge(call, request->submit, exchange->ruling, exchange->response, err) < 0)
		return -1;
	return check_size(exchange->response, err);
}

/* Alerts join incidents and queues that span series. A run that the writer judges may bring one. */
const char *
rpc_stays_within(const struct exchange *exchange)
{
	const struct ruling *ruling = exchange->ruling;

	return ruling->transition.updates.count == 0 && exchange->preparations < MOST_PREPARATIONS
	               ? ruling->series.name
	               : NULL;
}

int
rpc_serve(struct call *call, struct exchange *exchange, struct err *err)
{
	const Wire__Request *request = exchange->request;
	const struct handler *handler = find_handler(request, err);
	bool holds = false;

	/* Also for a run that is judged already: its token may have been revoked since. */
	if (!handler || service_authenticate(call, request->token, err) < 0 ||
	    (exchange->ruling && service_check_ruling(call, exchange->ruling, &holds, err) < 0))
		return -1;
	exchange->outdated =
		exchange->ruling && !holds && exchange->preparations < MOST_PREPARATIONS;
	if (exchange->outdated)
		return 0;
	if (holds)
		return service_record(call, exchange->ruling, err);
	exchange->response = new_response(call->arena);
	if (handler->serve(call, request, exchange->response, err) < 0)
		return -1;
	return check_size(exchange->response, err);
}

Wire__Response *
rpc_refusal(struct arena *arena, const struct err *err)
{
	Wire__Response *response = new_response(arena);

	response->result_case = WIRE__RESPONSE__RESULT_ERROR;
	response->error = WIRE_NEW(arena, error);
	WIRE_SET(response->error, kind, (Wire__Error__Kind)err->kind);
	response->error->text = wire_text(text_clean(arena, str_of(err->text), sizeof(err->text)));
	return response;
}
