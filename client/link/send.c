#include "client/link/send.h"

#include "client/link/backlog.h"
#include "client/link/dry_run.h"
#include "client/link/labels.h"
#include "client/link/rpc.h"
#include "client/link/spool.h"
#include "client/output.h"
#include "core/base/text.h"
#include "core/diff/threshold_flags.h"
#include "proto/lists.h"
#include "proto/run.h"
#include "proto/run_id.h"

const struct flag id_flag = {"id", "ID", "the run's id (by default from the log and CI job)"};

int
sender_open(struct invocation *invocation, struct sender *sender, struct err *err)
{
	const char *id = args_get(&invocation->args, &id_flag);

	*sender = (struct sender){.invocation = invocation, .gate = GATE_NEVER};
	if (!invocation->settings.series)
		return err_set(err, ERR_INVALID, "name the series with --series or LAPWING_SERIES");
	/* The server checks this too, but for a spooled run that would be too late. */
	if (id && (!id[0] || strlen(id) > RUN_ID_MAX_BYTES || !text_is_clean(str_of(id))))
		return err_set(err, ERR_INVALID, "--id must be 1 to %d bytes of plain text",
		               RUN_ID_MAX_BYTES);
	if (series_check_name(invocation->settings.series, err) < 0)
		return -1;
	return gate_from_args(&invocation->args, &sender->gate, err);
}

/* Old history is the same whichever CI job imports it. */
static const char *
id_of_log_alone(struct arena *arena, const char *series, const char *identity)
{
	return run_id_of_log(arena, series, identity, NULL);
}

/* With the digests a server finds the run after a rename. An id of a CI job has no use for them. */
static void
derive_ids(struct arena *arena, const struct loaded_run *loaded, Wire__Submit *submit)
{
	const char *(*derive)(struct arena *, const char *, const char *) =
		submit->backfill ? id_of_log_alone : run_id_derive;
	const char *former = loaded->former_identity;

	if (former && strcmp(former, loaded->identity) == 0)
		former = NULL;
	submit->id = wire_text(derive(arena, submit->series, loaded->identity));
	submit->former_id = wire_text(former ? derive(arena, submit->series, former) : NULL);
	if (strcmp(submit->id, id_of_log_alone(arena, submit->series, loaded->identity)) == 0) {
		submit->identity = wire_text(loaded->identity);
		submit->former_identity = wire_text(former);
	}
}

static int
make_request(struct invocation *invocation, const struct loaded_run *loaded,
             Wire__Request **request, struct err *err)
{
	struct arena *arena = invocation->arena;
	const struct args *args = &invocation->args;
	const char *series = invocation->settings.series, *id = args_get(args, &id_flag);
	struct thresholds thresholds = DEFAULT_THRESHOLDS;
	Wire__Submit *submit = WIRE_NEW(arena, submit);
	struct str frame;

	if (loaded->baseline)
		return err_set(err, ERR_INVALID, "a baseline is not a run that happened");
	if (thresholds_from_args(args, &thresholds, err) < 0 ||
	    labels_add(arena, args, loaded->run, err) < 0 ||
	    run_encode(arena, run_to_send(invocation, loaded->run), &frame, err) < 0)
		return -1;
	submit->series = wire_text(series);
	submit->id = wire_text(id);
	WIRE_SET_IF(args_get(args, &backfill_flag), submit, backfill, true);
	if (!id)
		derive_ids(arena, loaded, submit);
	submit->body_case = WIRE__SUBMIT__BODY_RUN_ZSTD;
	submit->run_zstd = wire_bytes(frame);
	WIRE_SET(submit, no_causes, true);
	WIRE_SET_IF(args_get(args, &min_percent_flag), submit, min_percent, thresholds.percent);
	WIRE_SET_IF(args_get(args, &min_seconds_flag), submit, min_time_ms, thresholds.time);
	*request = rpc_new_request(arena, WIRE__REQUEST__CALL_SUBMIT);
	(*request)->submit = submit;
	return 0;
}

/* The server's baseline gives the server's diff. */
static int
diff_from_receipt(struct arena *arena, const Wire__Receipt *receipt, const struct run *run,
                  struct diff **diff, struct err *err)
{
	struct baseline *baseline = NULL;

	if (receipt->has_baseline_zstd &&
	    baseline_decode(arena, wire_str(receipt->baseline_zstd), &baseline, err) < 0)
		return -1;
	*diff = diff_run(arena, baseline, run,
	                 (struct thresholds){receipt->min_percent, receipt->min_time_ms});
	return 0;
}

static int
report_receipt(struct arena *arena, const Wire__Receipt *receipt, const struct loaded_run *loaded,
               struct diff_report *report, struct err *err)
{
	struct diff *diff;

	if (diff_from_receipt(arena, receipt, loaded->run, &diff, err) < 0)
		return -1;
	if (receipt->warning)
		*VEC_PUSH(arena, &diff->warnings) = text_from_message(arena, receipt->warning);
	report->diff = diff;
	report->judgement = (struct judgement){verdict_from_message(receipt->verdict),
	                                       text_from_message(arena, receipt->reason)};
	report->stored_as = run_name_text(arena, report->series, receipt->number);
	report->after_name = report->stored_as;
	report->left_out = text_from_message(arena, receipt->left_out);
	report->url = text_from_message(arena, receipt->url);
	if (receipt->duplicate)
		output_notice("%s was stored before, as %s; to store it again, pass a new --id",
		              loaded->name, report->stored_as);
	else if (receipt->number == 1)
		output_notice("this run begins a new series, '%s'", report->series);
	output_diff_warnings(diff);
	if (diff_mixes_formats(diff))
		output_notice("if it went to the wrong series, `lapwing delete %s` takes it out",
		              report->stored_as);
	return 0;
}

/* Not even a spool that fails is an error: an outage must not break a deployment. */
static void
spool_and_report(struct invocation *invocation, Wire__Submit *submit,
                 const struct loaded_run *loaded, struct diff_report *report)
{
	const struct client_settings *settings = &invocation->settings;
	struct arena *arena = invocation->arena;
	struct diff *diff = diff_run(arena, NULL, loaded->run, DEFAULT_THRESHOLDS);
	struct err err;

	if (spool_add(settings->spool, &settings->servers, submit, &err) == 0) {
		report->judgement.reason =
			"the server is unavailable, so the run waits in the spool";
		output_notice("warning: %s is spooled in %s; the next submit or `lapwing flush` "
		              "delivers it",
		              loaded->name, settings->spool);
	} else {
		report->judgement.reason =
			"the server is unavailable, and the run could not be spooled";
		output_notice("warning: %s was NOT kept, so submit it again later: %s",
		              loaded->name, err.text);
	}
	report->diff = diff;
	report->after_name = text_clean(arena, str_of(loaded->name), KIB(4));
}

/* Older runs go first. Trouble with the spool itself does not hold up a new run. */
static int
deliver_backlog(struct invocation *invocation, struct err *err)
{
	struct backlog backlog = {.scope = BACKLOG_OWN};

	if (backlog_deliver(invocation, &backlog, err) < 0) {
		output_notice("warning: %s", err->text);
		return 0;
	}
	VEC_EACH(run, &backlog.delivered)
		output_notice("delivered a spooled run as %s: %s", run->name,
		              verdict_name(run->verdict));
	if (backlog.elsewhere > 0)
		output_notice(
			"warning: spooled runs for other servers: %zu; see `lapwing flush --help`",
			backlog.elsewhere);
	*err = backlog.failure;
	return err->kind == ERR_NONE ? 0 : -1;
}

/* Succeeds with no receipt during an outage. That is waited for once, so runs keep their order. */
static int
try_server(struct sender *sender, const Wire__Request *request, const Wire__Receipt **receipt,
           struct err *err)
{
	struct invocation *invocation = sender->invocation;
	bool first = !sender->started;
	Wire__Response *response;

	*receipt = NULL;
	sender->started = true;
	if (sender->outage)
		return 0;
	if ((!first || deliver_backlog(invocation, err) == 0) &&
	    rpc_call(invocation, invocation->arena, request, WIRE__RESPONSE__RESULT_RECEIPT,
	             &response, err) == 0) {
		*receipt = response->receipt;
		return 0;
	}
	/* A fault of the server's own is an outage too: it says nothing against the run. */
	if (err->kind != ERR_UNAVAILABLE && err->kind != ERR_INTERNAL)
		return -1;
	output_notice("warning: %s", err->text);
	sender->outage = true;
	return 0;
}

int
send_run(struct sender *sender, const struct loaded_run *loaded, struct err *err)
{
	struct invocation *invocation = sender->invocation;
	struct diff_report report = {.series = invocation->settings.series};
	const Wire__Receipt *receipt;
	Wire__Request *request;

	if (make_request(invocation, loaded, &request, err) < 0)
		return err_wrap(err, "cannot submit %s", loaded->name);
	if (args_get(&invocation->args, &dry_run_flag))
		return dry_run_print(invocation, request, err);
	if (rpc_check_size(request, err) < 0 || try_server(sender, request, &receipt, err) < 0)
		return err_wrap(err, "cannot submit %s", loaded->name);
	if (receipt && sender->batch) {
		batch_count(sender->batch, loaded->run, verdict_from_message(receipt->verdict),
		            receipt->duplicate);
		gate_apply(sender->gate, verdict_from_message(receipt->verdict),
		           &invocation->status);
		return 0;
	}
	if (receipt && report_receipt(invocation->arena, receipt, loaded, &report, err) < 0)
		return err_wrap(err, "cannot submit %s", loaded->name);
	if (!receipt)
		spool_and_report(invocation, request->submit, loaded, &report);
	if (!sender->batch)
		invocation->renderer->diff(&invocation->out, &report, &invocation->style);
	gate_apply(sender->gate, report.judgement.verdict, &invocation->status);
	return output_flush(invocation, err);
}
