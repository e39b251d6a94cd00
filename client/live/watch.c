#include "client/live/watch.h"

#include <inttypes.h>
#include <time.h>

#include "client/link/labels.h"
#include "client/link/rpc.h"
#include "client/live/timed_run.h"
#include "client/load.h"
#include "client/output.h"
#include "client/rules.h"
#include "core/diff/baseline.h"
#include "core/diff/threshold_flags.h"
#include "core/model/series.h"
#include "proto/run.h"

#define SHORTEST_REST (SECOND / 2)
#define SERVER_REST (15 * SECOND)
/* A clock that is further behind the file's may be in another time zone. */
#define LONGEST_TRUSTED_LAG (55 * MINUTE)

enum {
	/* Resting so many times as long as a look took keeps looking under 5% of a core. */
	REST_PER_WORK = 20
};

const struct flag baseline_flag = {"baseline", "RUN", "the usual times, in place of the series'"};

struct watched_step {
	uint32_t line; /* the same key at another line is in another run */
	msec began_at; /* at the latest */
	bool warned;
};

int
watch_read_log(struct invocation *invocation, const char *path, struct log_options options,
               struct log *log, struct err *err)
{
	const char *format = args_get(&invocation->args, &format_flag);

	if (format && format_find(format, &options.format, err) < 0)
		return -1;
	return read_log_with_rules(invocation, path, options, log, err);
}

int
baseline_from_flag(struct invocation *invocation, const struct baseline **baseline, struct err *err)
{
	const char *name = args_get(&invocation->args, &baseline_flag);
	struct loaded_run loaded;

	*baseline = NULL;
	if (!name)
		return 0;
	if (load_run(invocation, name, &loaded, err) < 0)
		return err_wrap(err, "--baseline");
	*baseline = loaded.baseline ? loaded.baseline
	                            : baseline_from_runs(invocation->arena,
	                                                 (const struct run *[]){loaded.run}, 1);
	return 0;
}

int
watch_open(struct watch *watch, struct err *err)
{
	struct invocation *invocation = watch->invocation;
	struct thresholds thresholds = {.time = OVERDUE_LEAST_EXCESS};

	if (thresholds_from_args(&invocation->args, &thresholds, err) < 0 ||
	    baseline_from_flag(invocation, &watch->baseline, err) < 0)
		return -1;
	watch->least_excess = thresholds.time;
	watch->wants_baseline = !watch->baseline && invocation->settings.series;
	return 0;
}

void
watch_close(struct watch *watch)
{
	if (watch->pass)
		arena_close(watch->pass);
}

msec
watch_written_at(const struct watch *watch)
{
	return watch->file.st_mtim.tv_sec * SECOND + watch->file.st_mtim.tv_nsec / 1000000;
}

/* Says so once. Returns whether to try again later. */
static bool
server_failed(struct watch *watch, const char *consequence, const struct err *err)
{
	if (watch->show_left)
		watch->show_left("");
	if (!watch->server_complaint)
		output_notice("warning: %s: %s", consequence, err->text);
	watch->server_complaint = true;
	watch->call_after = msec_monotonic() + SERVER_REST;
	return err->kind == ERR_UNAVAILABLE;
}

static void
fetch_baseline(struct watch *watch)
{
	struct invocation *invocation = watch->invocation;
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_GET_RUN);
	struct baseline *baseline;
	Wire__Response *response;
	struct err err;

	request->get_run = WIRE_NEW(arena, get_run);
	request->get_run->series = wire_text(invocation->settings.series);
	WIRE_SET(request->get_run, baseline, true);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_STORED_RUN, &response,
	             &err) < 0 ||
	    baseline_decode(arena, wire_str(response->stored_run->baseline_zstd), &baseline, &err) <
	            0) {
		/* The report of a series' first run says so itself. */
		bool first_run = err.kind == ERR_NOT_FOUND && watch->process;

		watch->wants_baseline =
			!first_run && server_failed(watch, "no usual times to watch by", &err);
		return;
	}
	watch->baseline = baseline;
	watch->wants_baseline = watch->server_complaint = false;
}

/* The same for all who follow one run, so that the server notifies once. */
static const char *
run_id(const struct watch *watch)
{
	struct arena *arena = watch->invocation->arena;
	const struct run *run = watch->run;

	if (watch->run_id)
		return watch->run_id;
	return run_id_derive(arena, watch->invocation->settings.series,
	                     msec_known(run->started_at)
	                             ? msec_format_date(run->started_at).text
	                             : arena_printf(arena, "%ju %" PRId64,
	                                            (uintmax_t)watch->file.st_ino,
	                                            watch->first_began_at / MINUTE));
}

static int
report_step(struct watch *watch, const struct overdue_step *step, struct err *err)
{
	struct invocation *invocation = watch->invocation;
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_REPORT_OVERDUE);
	Wire__ReportOverdue *report = WIRE_NEW(arena, report_overdue);
	struct run labelled = {0};
	Wire__Response *response;

	if (labels_add(arena, &invocation->args, &labelled, err) < 0)
		return -1;
	request->report_overdue = report;
	report->series = wire_text(invocation->settings.series);
	report->id = wire_text(run_id(watch));
	report->key = wire_text(step->key);
	WIRE_SET(report, running_ms, step->running);
	WIRE_SET(report, usual_ms, step->usual);
	report->branch = wire_text(label_get(&labelled.labels, LABEL_BRANCH));
	report->job_url = wire_text(label_get(&labelled.labels, LABEL_JOB_URL));
	WIRE_SET(report, pull_request,
	         str_of(label_get(&labelled.labels, LABEL_PULL_REQUEST)).len > 0);
	return rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_DONE, &response, err);
}

static void
report_steps(struct watch *watch)
{
	struct err err;

	while (watch->run && watch->reported < watch->to_report.count) {
		if (report_step(watch, &watch->to_report.items[watch->reported], &err) < 0 &&
		    server_failed(watch, "nobody was notified", &err))
			return;
		watch->reported++;
	}
}

/*
 * A step began no later than its time so far before the file was written. That holds with any
 * clock in the log, or none. What was written before anyone watched is dated by the log's clock.
 */
static msec
latest_beginning(const struct watch *watch, const struct step *step, bool first_look)
{
	msec by_file = watch_written_at(watch) - msec_max(step->duration, 0);
	msec by_log = msec_add(watch->run->started_at, step->start);

	if (watch->process)
		return timed_run_is_bare(watch->run) ? watch->process->started_at : by_file;
	if (first_look && msec_known(by_log) && by_file - by_log < LONGEST_TRUSTED_LAG)
		return MIN(by_log, by_file);
	return by_file;
}

static void
note_beginnings(struct watch *watch, bool first_look)
{
	struct arena *arena = watch->invocation->arena;

	VEC_EACH(step, &watch->run->steps) {
		struct watched_step *watched;
		void **slot;

		if (!step_is_running(watch->run, step))
			continue;
		slot = map_slot(arena, &watch->steps, str_of(step->key));
		watched = *slot;
		if (!watched || watched->line != step->line) {
			*slot = watched = ARENA_NEW(arena, struct watched_step);
			*watched = (struct watched_step){step->line, MSEC_UNKNOWN};
		}
		watched->began_at =
			msec_min(watched->began_at, latest_beginning(watch, step, first_look));
		if (!watch->first_began_at)
			watch->first_began_at = watched->began_at;
	}
}

static void
read_if_changed(struct watch *watch)
{
	struct invocation reader = *watch->invocation;
	struct log_options options = {
		.process = watch->process,
		.anonymous = true,
		.growing = true,
		.begins_script = watch->baseline &&
	                         str_is(str_of(watch->baseline->usual->format), SCRIPT_FORMAT)};
	bool first_look = !watch->pass;
	struct stat file;
	struct log log;
	struct err err;

	if (stat(watch->path, &file) < 0 || (!first_look && file.st_size == watch->file.st_size &&
	                                     file.st_ino == watch->file.st_ino))
		return;
	/* Emptied or replaced: what follows is another run. */
	if (file.st_size < watch->file.st_size || file.st_ino != watch->file.st_ino) {
		watch->steps = (struct map){0};
		watch->first_began_at = 0;
	}
	watch_close(watch);
	reader.arena = watch->pass = arena_open();
	watch->run = NULL;
	if (watch_read_log(&reader, watch->path, options, &log, &err) == 0)
		watch->run = log.runs.items[log.runs.count - 1];
	else if (watch->process)
		watch->run = timed_run_bare(watch->pass, 0, STEP_UNFINISHED);
	if (watch->run && watch->baseline)
		overdue_match_keys(watch->pass, watch->baseline, watch->run);
	/* The time is that of the last line that may have been read; the size, of the first not. */
	watch->file = file;
	if (stat(watch->path, &file) == 0)
		watch->file.st_mtim = file.st_mtim;
	if (watch->run)
		note_beginnings(watch, first_look);
}

static void
warn_once(struct watch *watch, struct overdue_step step)
{
	struct watched_step *watched = map_get(&watch->steps, str_of(step.key));
	struct arena *arena = watch->invocation->arena;

	if (watched->warned)
		return;
	watched->warned = true;
	output_notice("warning: %s: running %s, usually %s", step.key,
	              msec_format(step.running).text, msec_format(step.usual).text);
	step.key = arena_strdup(arena, step.key);
	if (watch->invocation->settings.series)
		*VEC_PUSH(arena, &watch->to_report) = step;
}

static void
judge(struct watch *watch, msec now)
{
	struct arena *scratch = arena_open();
	struct outlook outlook;
	const char *left = "";

	VEC_EACH(step, &watch->run->steps) {
		const struct watched_step *watched = map_get(&watch->steps, str_of(step->key));

		if (watched && step_is_running(watch->run, step))
			step->duration = MAX(now - watched->began_at, 0);
	}
	outlook = outlook_of(scratch, watch->baseline, watch->run, watch->least_excess);
	if (outlook.left >= SECOND)
		left = arena_printf(scratch, "lapwing: about %s left",
		                    msec_format(outlook.left / SECOND * SECOND).text);
	if (watch->show_left)
		watch->show_left(left);
	VEC_EACH(step, &outlook.overdue)
		warn_once(watch, *step);
	arena_close(scratch);
}

msec
watch_look(struct watch *watch)
{
	clock_t before = clock();
	msec now;

	if (watch->wants_baseline && watch->call_after <= msec_monotonic())
		fetch_baseline(watch);
	/* Taken first: a step may end while the log is being read. */
	now = msec_now();
	if (watch->baseline || !watch->process)
		read_if_changed(watch);
	if (watch->baseline && watch->run)
		judge(watch, now);
	if (watch->call_after <= msec_monotonic())
		report_steps(watch);
	return MAX(SHORTEST_REST, (clock() - before) * SECOND * REST_PER_WORK / CLOCKS_PER_SEC);
}
