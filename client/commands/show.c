/* lapwing show: where the time went in one run. */
#include "client/link/follow.h"
#include "client/link/labels.h"
#include "client/live/tail.h"
#include "client/live/watch.h"
#include "client/load.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/diff/threshold_flags.h"

static const struct flag what_if_flag = {
	"what-if", "KEY=TIME",
	"the wall time if a step took -8s, +1m, 30s or 50%; may be repeated"};

static int
follow_if_asked(struct invocation *invocation, struct err *err)
{
	const struct args *args = &invocation->args;

	if (args_get(args, &follow_flag))
		return tail_log(invocation, args->words.items[0], err);
	VEC_EACH(use, &args->flags) {
		if (use->flag == &series_flag || use->flag == &baseline_flag ||
		    use->flag == &label_flag || use->flag == &min_seconds_flag)
			return err_set(
				err, ERR_INVALID,
				"--%s goes with --follow; to compare two runs, use `lapwing diff`",
				use->flag->name);
	}
	return 0;
}

static int
run_show(struct invocation *invocation, struct err *err)
{
	struct loaded_run loaded;
	struct show_report report;
	text_list wishes = {0};

	VEC_EACH(use, &invocation->args.flags) {
		if (use->flag == &what_if_flag)
			*VEC_PUSH(invocation->arena, &wishes) = use->value;
	}
	if (wishes.count > 0 && !invocation->renderer->tells_what_if)
		return err_set(err, ERR_INVALID,
		               "--what-if goes with text, json, markdown and html");
	invocation->anonymous = true;
	if (follow_if_asked(invocation, err) < 0 ||
	    load_run(invocation, invocation->args.words.items[0], &loaded, err) < 0 ||
	    renderer_check(invocation->renderer, loaded.run, loaded.name, err) < 0)
		return -1;
	report = (struct show_report){.profile = profile_run(invocation->arena, loaded.run),
	                              .name = loaded.name,
	                              .runs_in_file = loaded.runs_in_file};
	if (what_if_ask(invocation->arena, report.profile, &wishes, &report.what_if, err) < 0)
		return -1;
	invocation->renderer->show(&invocation->out, &report, &invocation->style);
	return 0;
}

static const struct flag *const flags[] = {
	&all_steps_flag, &what_if_flag,      &format_flag, &rules_flag,  &since_flag,
	&until_flag,     &max_unpacked_flag, &follow_flag, &series_flag, &baseline_flag,
	&label_flag,     &min_seconds_flag,  NULL};

static const struct flag_help own_help[] = {
	{&follow_flag, "wait for the end of the run in a growing file"},
	{&series_flag, "with --follow: take the usual times from this series"},
	{&baseline_flag, "with --follow: take them from this run"},
	{&label_flag, "with --follow: the run's branch or pull_request, for notifications"},
	{&min_seconds_flag,
         "with --follow: an overdue step is at least N seconds late (default 15)"},
	{0},
};

const struct command show_command = {
	.name = "show",
	.arguments = "RUN",
	.summary = "where the time went in one run",
	.details =
		"Shows a run's critical path, its longest steps and waits, and why it failed.\n"
		"--follow first waits for the end of a growing file's run and, with --series or\n"
		"--baseline, warns of steps that are far beyond their usual time.\n"
		"\n" RUN_HELP,
	.examples = "  lapwing show .openshift_install.log\n"
		    "  lapwing show apply.log --what-if aws_db_instance.main=50%\n"
		    "  terraform apply -auto-approve -json | lapwing show -\n",
	.least_words = 1,
	.most_words = 1,
	.any_output = true,
	.flags = flags,
	.own_help = own_help,
	.run = run_show,
};
