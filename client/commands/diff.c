/* lapwing diff: what changed between runs. */
#include "client/gate.h"
#include "client/load.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/diff/baseline.h"
#include "core/diff/threshold_flags.h"
#include "core/diff/verdict.h"

/* `first_start` gets the date of the earliest BEFORE that has one. */
static int
load_baseline(struct invocation *invocation, struct diff_report *report,
              const struct baseline **baseline, msec *first_start, struct err *err)
{
	size_t count = invocation->args.words.count - 1;
	VEC(const struct run *) runs = {0};

	for (size_t i = 0; i < count; i++) {
		struct loaded_run before;

		if (load_run(invocation, invocation->args.words.items[i], &before, err) < 0)
			return -1;
		if (before.baseline && count > 1)
			return err_set(err, ERR_INVALID, "%s must be the only BEFORE", before.name);
		if (before.baseline) {
			*baseline = before.baseline;
			return 0;
		}
		if (count > 1 && (before.run->outcome != RUN_OK || before.run->steps.count == 0)) {
			output_notice("warning: %s is left out of the baseline: %s", before.name,
			              before.run->outcome == RUN_OK ? "it changed nothing"
			                                            : "it did not succeed");
			continue;
		}
		*first_start = msec_min(*first_start, before.run->started_at);
		*VEC_PUSH(invocation->arena, &runs) = before.run;
		report->before_name = runs.count == 1 ? before.name : NULL;
	}
	*baseline =
		runs.count ? baseline_from_runs(invocation->arena, runs.items, runs.count) : NULL;
	return 0;
}

static int
run_diff(struct invocation *invocation, struct err *err)
{
	const text_list *words = &invocation->args.words;
	struct thresholds thresholds = DEFAULT_THRESHOLDS;
	struct diff_report report = {0};
	const struct baseline *baseline;
	enum gate gate = GATE_SLOWER;
	msec first_start = MSEC_UNKNOWN;
	struct loaded_run after;

	invocation->anonymous = true;
	if (gate_from_args(&invocation->args, &gate, err) < 0 ||
	    thresholds_from_args(&invocation->args, &thresholds, err) < 0 ||
	    load_baseline(invocation, &report, &baseline, &first_start, err) < 0 ||
	    load_run(invocation, words->items[words->count - 1], &after, err) < 0 ||
	    renderer_check(invocation->renderer, after.run, after.name, err) < 0)
		return -1;
	if (baseline && invocation->renderer->draws_baseline &&
	    renderer_check(invocation->renderer, baseline->usual,
	                   report.before_name ? report.before_name : "the baseline", err) < 0)
		return -1;
	if (after.baseline) {
		report.diff =
			diff_baselines(invocation->arena, baseline, after.baseline, thresholds);
	} else {
		report.diff = diff_run(invocation->arena, baseline, after.run, thresholds);
	}
	report.judgement = verdict_of_diff(invocation->arena, report.diff, thresholds);
	report.after_name = after.name;
	output_diff_warnings(report.diff);
	/* With the arguments swapped, a slow-down reads as `faster` and passes the gate. */
	if (report.judgement.verdict == VERDICT_FASTER && msec_known(after.run->started_at) &&
	    after.run->started_at < first_start)
		output_notice("warning: %s is the oldest of these runs, but comes last and so is "
		              "taken for AFTER",
		              after.name);
	gate_warn_without_history(gate);
	invocation->renderer->diff(&invocation->out, &report, &invocation->style);
	gate_apply(gate, report.judgement.verdict, &invocation->status);
	return 0;
}

static const struct flag *const flags[] = {
	&fail_on_flag, &min_percent_flag, &min_seconds_flag, &all_steps_flag,    &format_flag,
	&rules_flag,   &since_flag,       &until_flag,       &max_unpacked_flag, NULL};

static const struct flag_help own_help[] = {
	{&fail_on_flag, "exit 1 on: slower (default), failed or never"},
	{0},
};

const struct command diff_command = {
	.name = "diff",
	.arguments = "BEFORE... AFTER",
	.summary = "what changed; several BEFOREs are a baseline",
	.details = "Accounts for the change in time between runs. Exits 1 if AFTER is slower or\n"
		   "failed (see --fail-on), and 3 if the runs cannot be compared.\n\n" RUN_HELP,
	.examples = "  lapwing diff monday.log tuesday.log\n"
		    "  lapwing diff prod-eu@baseline apply.log\n",
	.least_words = 2,
	.most_words = ANY_NUMBER,
	.any_output = true,
	.flags = flags,
	.own_help = own_help,
	.run = run_diff,
};
