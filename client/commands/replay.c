/* lapwing replay: the alerts that some runs would have raised. */
#include "core/series/replay.h"

#include <inttypes.h>

#include "client/load.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/diff/threshold_flags.h"
#include "core/export/lists_json.h"

static const struct flag pin_flag = {"pin", "N", "make the first N runs the baseline, and keep it"};

static int
load_all(struct invocation *invocation, loaded_runs *runs, struct err *err)
{
	VEC_EACH(word, &invocation->args.words) {
		if (load_runs(invocation, *word, true, runs, err) < 0)
			return -1;
	}
	VEC_EACH(loaded, runs) {
		if (loaded->baseline)
			return err_set(err, ERR_INVALID,
			               "%s is no run that happened; name its runs", loaded->name);
	}
	return 0;
}

static int
check_pins(int64_t pins, const loaded_runs *runs, struct err *err)
{
	if (pins >= (int64_t)runs->count)
		return err_set(err, ERR_INVALID,
		               "--pin %" PRId64 " leaves none of the %zu runs to judge", pins,
		               runs->count);
	for (int64_t i = 0; i < pins; i++) {
		if (runs->items[i].run->outcome == RUN_OK && runs->items[i].run->steps.count > 0)
			return 0;
	}
	return pins ? err_set(err, ERR_INVALID, "the runs to pin all failed or changed nothing")
	            : 0;
}

/* Files that are named in the wrong order, as a shell sorts them, give a history that never was. */
static void
warn_of_disorder(const loaded_runs *runs)
{
	for (size_t i = 1; i < runs->count; i++) {
		if (msec_known(runs->items[i].run->started_at) &&
		    runs->items[i].run->started_at < runs->items[i - 1].run->started_at) {
			output_notice("warning: %s began before %s, but is replayed after it",
			              runs->items[i].name, runs->items[i - 1].name);
			return;
		}
	}
}

static int
run_replay(struct invocation *invocation, struct err *err)
{
	struct policy policy = DEFAULT_POLICY;
	struct replay replay = {invocation->arena, &policy, "replay"};
	struct replay_report report = {0};
	loaded_runs runs = {0};

	if (args_get_integer(&invocation->args, &pin_flag, 1, MAX_BASELINE_RUNS, &replay.pins,
	                     err) < 0 ||
	    thresholds_from_args(&invocation->args, &policy.thresholds, err) < 0 ||
	    load_all(invocation, &runs, err) < 0 || check_pins(replay.pins, &runs, err) < 0)
		return -1;
	warn_of_disorder(&runs);
	VEC_EACH(loaded, &runs) {
		enum verdict verdict = replay_add(&replay, loaded->run);

		*VEC_PUSH(invocation->arena, &report.runs) =
			(struct replayed_run){loaded->name, verdict};
	}
	replay_close(&replay);
	report.alerts = replay.alerts;
	(wants_json(invocation) ? replay_as_json : replay_as_text)(&invocation->out, &report);
	return 0;
}

static const struct flag *const flags[] = {&pin_flag,    &min_percent_flag, &min_seconds_flag,
                                           &format_flag, &rules_flag,       &max_unpacked_flag,
                                           NULL};

const struct command replay_command = {
	.name = "replay",
	.arguments = "RUN...",
	.summary = "the alerts that these runs would have raised",
	.details =
		"Judges every run in each file, in the order given, as a server would judge a new\n"
		"series. Nothing is stored or sent. Alerts that ended are listed too.\n\n" RUN_HELP,
	.examples = "  lapwing replay logs/night-*.log\n"
		    "  lapwing replay --pin 10 timings.csv\n",
	.least_words = 1,
	.most_words = ANY_NUMBER,
	.flags = flags,
	.run = run_replay,
};
