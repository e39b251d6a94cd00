/* lapwing show: where the time went in one run. */
#include "client/load.h"
#include "client/output.h"
#include "client/settings.h"

static int
run_show(struct invocation *invocation, struct err *err)
{
	struct loaded_run loaded;
	struct show_report report;

	if (load_run(invocation, invocation->args.words.items[0], &loaded, err) < 0 ||
	    renderer_check(invocation->renderer, loaded.run, loaded.name, err) < 0)
		return -1;
	report = (struct show_report){.profile = profile_run(invocation->arena, loaded.run),
	                              .name = loaded.name,
	                              .runs_in_file = loaded.runs_in_file};
	invocation->renderer->show(&invocation->out, &report, &invocation->style);
	return 0;
}

static const struct flag *const flags[] = {&all_steps_flag, &format_flag, &rules_flag,
                                           &max_unpacked_flag, NULL};

const struct command show_command = {
	.name = "show",
	.arguments = "RUN",
	.summary = "where the time went in one run",
	.details = "Shows a run's critical path, its longest steps and waits, and why it failed.\n"
		   "\n" RUN_HELP,
	.examples = "  lapwing show .openshift_install.log\n"
		    "  terraform apply -auto-approve -json | lapwing show -\n",
	.least_words = 1,
	.most_words = 1,
	.any_output = true,
	.flags = flags,
	.run = run_show,
};
