/* lapwing show: where the time went in one run. */
#include "client/link/follow.h"
#include "client/link/labels.h"
#include "client/live/tail.h"
#include "client/live/watch.h"
#include "client/load.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/diff/threshold_flags.h"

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

	invocation->anonymous = true;
	if (follow_if_asked(invocation, err) < 0 ||
	    load_run(invocation, invocation->args.words.items[0], &loaded, err) < 0 ||
	    renderer_check(invocation->renderer, loaded.run, loaded.name, err) < 0)
		return -1;
	report = (struct show_report){.profile = profile_run(invocation->arena, loaded.run),
	                              .name = loaded.name,
	                              .runs_in_file = loaded.runs_in_file};
	invocation->renderer->show(&invocation->out, &report, &invocation->style);
	return 0;
}

static const struct flag *const flags[] = {&all_steps_flag, &format_flag,      &rules_flag,
                                           &since_flag,     &until_flag,       &max_unpacked_flag,
                                           &follow_flag,    &series_flag,      &baseline_flag,
                                           &label_flag,     &min_seconds_flag, NULL};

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
		    "  terraform apply -auto-approve -json | lapwing show -\n",
	.least_words = 1,
	.most_words = 1,
	.any_output = true,
	.flags = flags,
	.own_help = own_help,
	.run = run_show,
};
