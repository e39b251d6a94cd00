/* lapwing submit: store runs on the server, and print its verdicts. */
#include "client/link/dry_run.h"
#include "client/link/labels.h"
#include "client/link/send.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/diff/threshold_flags.h"

static const struct flag all_flag = {"all", NULL, "take every run of a file, oldest first"};

static int
send_all(struct sender *sender, const loaded_runs *runs, struct err *err)
{
	struct invocation *invocation = sender->invocation;
	bool is_text = invocation->renderer == &text_renderer;
	struct run_batch batch = batch_begin(runs->count);
	int result = 0;

	if (is_text && runs->count > 1 && args_get(&invocation->args, &backfill_flag) &&
	    !args_get(&invocation->args, &dry_run_flag))
		sender->batch = &batch;
	for (size_t i = 0; i < runs->count && result == 0; i++) {
		if (i > 0 && is_text && !sender->batch)
			buffer_putc(&invocation->out, '\n');
		result = send_run(sender, &runs->items[i], err);
	}
	if (sender->batch)
		batch_end(&batch, invocation->settings.series, &invocation->out);
	sender->batch = NULL;
	return result;
}

static int
run_submit(struct invocation *invocation, struct err *err)
{
	const text_list *words = &invocation->args.words;
	bool all = args_get(&invocation->args, &all_flag) != NULL;
	loaded_runs runs = {0};
	struct sender sender;

	if (sender_open(invocation, &sender, err) < 0)
		return -1;
	if ((all || words->count > 1) && args_get(&invocation->args, &id_flag))
		return err_set(err, ERR_INVALID, "--id names one run; submit them one by one");
	if ((all || words->count > 1) && !invocation->renderer->repeatable)
		return err_set(err, ERR_INVALID,
		               "-o %s writes one document for one run; submit them one by one",
		               invocation->renderer->name);
	/* All are read first, so that one bad file leaves no gap in the series' order. */
	for (size_t i = 0; i < words->count; i++) {
		if (load_runs(invocation, words->items[i], all, &runs, err) < 0)
			return -1;
	}
	VEC_EACH(loaded, &runs) {
		if (renderer_check(invocation->renderer, loaded->run, loaded->name, err) < 0)
			return -1;
	}
	return send_all(&sender, &runs, err);
}

static const struct flag *const flags[] = {
	&series_flag,      &label_flag,        &id_flag,
	&all_flag,         &backfill_flag,     &fail_on_flag,
	&min_percent_flag, &min_seconds_flag,  &all_steps_flag,
	&format_flag,      &rules_flag,        &since_flag,
	&until_flag,       &max_unpacked_flag, &dry_run_flag,
	&no_excerpts_flag, &spool_flag,        NULL,
};

const struct command submit_command = {
	.name = "submit",
	.arguments = "--series NAME RUN...",
	.summary = "store runs, judge them and print the verdicts",
	.details =
		"Sends each run's steps (never its log) to the server, which judges it against "
		"the\n"
		"series' baseline. A run that is sent twice is stored once. No verdict fails the\n"
		"command unless --fail-on is given. While the server is away, runs wait in a "
		"spool\n"
		"for the next submit or flush.\n\n" RUN_HELP,
	.examples = "  lapwing submit --series prod-eu --label commit=4f2a9c1 apply.log\n",
	.least_words = 1,
	.most_words = ANY_NUMBER,
	.any_output = true,
	.flags = flags,
	.run = run_submit,
};
