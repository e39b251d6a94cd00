/* lapwing submit: store runs on the server, and print its verdicts. */
#include "client/dry_run.h"
#include "client/gate.h"
#include "client/labels.h"
#include "client/load.h"
#include "client/output.h"
#include "client/rpc.h"
#include "client/settings.h"
#include "core/analysis/threshold_flags.h"
#include "proto/lists.h"
#include "proto/run.h"

static const struct flag id_flag = {"id", "ID",
                                    "the run's id (by default from the log and CI job)"};
static const struct flag all_flag = {"all", NULL, "take every run of a file, oldest first"};

static const struct flag backfill_flag = {"backfill", NULL,
                                          "old history: judge it, but notify nobody"};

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
	submit->id = wire_text(id ? id : run_id_derive(arena, series, loaded->identity));
	submit->body_case = WIRE__SUBMIT__BODY_RUN_ZSTD;
	submit->run_zstd = wire_bytes(frame);
	WIRE_SET_IF(args_get(args, &backfill_flag), submit, backfill, true);
	WIRE_SET_IF(args_get(args, &min_percent_flag), submit, min_percent, thresholds.percent);
	WIRE_SET_IF(args_get(args, &min_seconds_flag), submit, min_time_ms, thresholds.time);
	*request = rpc_new_request(arena, WIRE__REQUEST__CALL_SUBMIT);
	(*request)->submit = submit;
	return 0;
}

/* The server's baseline gives the server's diff; its verdict also knows the history. */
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
	(*diff)->verdict = verdict_from_message(receipt->verdict);
	if (receipt->reason)
		(*diff)->reason = text_from_message(arena, receipt->reason);
	return 0;
}

static int
submit_one(struct invocation *invocation, const struct loaded_run *loaded, enum gate gate,
           struct err *err)
{
	struct diff_report report = {.series = invocation->settings.series};
	struct arena *arena = invocation->arena;
	Wire__Response *response;
	Wire__Request *request;
	struct diff *diff;

	if (make_request(invocation, loaded, &request, err) < 0)
		return err_wrap(err, "cannot submit %s", loaded->name);
	if (args_get(&invocation->args, &dry_run_flag))
		return dry_run_print(invocation, request, err);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_RECEIPT, &response, err) <
	            0 ||
	    diff_from_receipt(arena, response->receipt, loaded->run, &diff, err) < 0)
		return err_wrap(err, "cannot submit %s", loaded->name);
	report.diff = diff;
	report.stored_as = run_name_text(arena, report.series, response->receipt->number);
	report.after_name = report.stored_as;
	report.left_out = text_from_message(arena, response->receipt->left_out);
	if (response->receipt->duplicate)
		output_notice("%s was stored before, as %s; to store it again, pass a new --id",
		              loaded->name, report.stored_as);
	output_warnings(NULL, &diff->warnings);
	invocation->renderer->diff(&invocation->out, &report, &invocation->style);
	gate_apply(gate, diff->verdict, &invocation->status);
	return output_flush(invocation, err);
}

static int
run_submit(struct invocation *invocation, struct err *err)
{
	const text_list *words = &invocation->args.words;
	bool all = args_get(&invocation->args, &all_flag) != NULL;
	loaded_runs runs = {0};
	enum gate gate = GATE_NEVER;

	if (!invocation->settings.series)
		return err_set(err, ERR_INVALID, "name the series with --series or LAPWING_SERIES");
	if ((all || words->count > 1) && args_get(&invocation->args, &id_flag))
		return err_set(err, ERR_INVALID, "--id names one run; submit them one by one");
	if ((all || words->count > 1) && !invocation->renderer->repeatable)
		return err_set(err, ERR_INVALID,
		               "-o %s writes one document for one run; submit them one by one",
		               invocation->renderer->name);
	if (series_check_name(invocation->settings.series, err) < 0 ||
	    gate_from_args(&invocation->args, &gate, err) < 0)
		return -1;
	/* All are read first, so that one bad file leaves no gap in the series' order. */
	for (size_t i = 0; i < words->count; i++) {
		if (load_runs(invocation, words->items[i], all, &runs, err) < 0)
			return -1;
	}
	VEC_EACH(loaded, &runs) {
		if (renderer_check(invocation->renderer, loaded->run, loaded->name, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < runs.count; i++) {
		if (i > 0 && invocation->renderer == &text_renderer)
			buffer_putc(&invocation->out, '\n');
		if (submit_one(invocation, &runs.items[i], gate, err) < 0)
			return -1;
	}
	return 0;
}

static const struct flag *const flags[] = {
	&series_flag,  &label_flag,        &id_flag,          &all_flag,         &backfill_flag,
	&fail_on_flag, &min_percent_flag,  &min_seconds_flag, &all_steps_flag,   &format_flag,
	&rules_flag,   &max_unpacked_flag, &dry_run_flag,     &no_excerpts_flag, NULL,
};

const struct command submit_command = {
	.name = "submit",
	.arguments = "--series NAME RUN...",
	.summary = "store runs, judge them and print the verdicts",
	.details =
		"Sends each run's steps (never its log) to the server, which judges it against "
		"the\n"
		"series' baseline. A run that is sent twice is stored once. No verdict fails the\n"
		"command unless --fail-on is given.\n\n" RUN_HELP,
	.examples = "  lapwing submit --series prod-eu --label commit=4f2a9c1 apply.log\n",
	.least_words = 1,
	.most_words = ANY_NUMBER,
	.any_output = true,
	.flags = flags,
	.run = run_submit,
};
