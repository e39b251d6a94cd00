/* Chrome's trace events, for Perfetto: a process for each run, and no overlap on any lane. */
#include "core/base/json.h"
#include "core/report/report.h"

enum {
	MICROSECONDS = 1000, /* in a millisecond */
	RUN_LANE = 1,
};

struct process {
	struct json *json;
	struct arena *arena;
	int64_t id;
	const struct profile *profile;
};

/* A step takes a lane when it begins to wait, and leaves it when it ends. */
struct placement {
	msec at;
	bool arrives;
	int32_t step;
};

static int
compare_moves(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;

	if (a->at != b->at)
		return COMPARE(a->at, b->at);
	return a->arrives != b->arrives ? COMPARE(a->arrives, b->arrives)
	                                : COMPARE(a->step, b->step);
}

static msec
wait_start(const struct step *step)
{
	return MAX(step->start - msec_max(step->wait, 0), 0);
}

/* The lane of each step; 0 for one that the log does not place. */
static const int64_t *
assign_lanes(struct arena *arena, const struct run *run)
{
	int64_t *lanes = ARENA_ARRAY(arena, int64_t, run->steps.count), last = RUN_LANE;
	VEC(struct placement) moves = {0};
	VEC(int64_t) vacant = {0};

	VEC_EACH(step, &run->steps) {
		int32_t index = (int32_t)(step - run->steps.items);

		if (!msec_known(step->start))
			continue;
		*VEC_PUSH(arena, &moves) = (struct placement){wait_start(step), true, index};
		*VEC_PUSH(arena, &moves) =
			(struct placement){step->start + msec_max(step->duration, 1), false, index};
	}
	VEC_SORT(&moves, compare_moves);
	VEC_EACH(move, &moves) {
		if (move->arrives)
			lanes[move->step] = vacant.count ? vacant.items[--vacant.count] : ++last;
		else
			*VEC_PUSH(arena, &vacant) = lanes[move->step];
	}
	return lanes;
}

/* Leaves the event's `args` open. */
static void
begin_event(const struct process *process, const char *name, const char *category, int64_t lane,
            msec start, msec duration)
{
	struct json *json = process->json;

	json_begin_object(json, NULL);
	json_text(json, "name", name);
	json_text(json, "cat", category);
	json_text(json, "ph", msec_known(duration) ? "X" : "i");
	json_integer(json, "ts", start * MICROSECONDS);
	if (msec_known(duration))
		json_integer(json, "dur", duration * MICROSECONDS);
	json_integer(json, "pid", process->id);
	json_integer(json, "tid", lane);
	json_begin_object(json, "args");
}

static void
end_event(struct json *json)
{
	json_end_object(json);
	json_end_object(json);
}

static void
write_step(const struct process *process, const struct step *step, int64_t lane)
{
	const struct timing *timing = profile_timing(process->profile, step);
	const char *category = step->background ? "background" : "step";
	struct json *json = process->json;

	if (wait_start(step) < step->start) {
		begin_event(process, "waiting", "wait", lane, wait_start(step),
		            step->start - wait_start(step));
		json_text(json, "step", step->key);
		end_event(json);
	}
	begin_event(process, step->key, timing->critical ? "critical" : category, lane, step->start,
	            step->duration);
	json_text(json, "outcome", step_outcome_name(step->outcome));
	json_bool(json, "lower_bound", step->lower_bound);
	json_seconds(json, "slack_s", timing->slack);
	json_integer(json, "attempts", step->attempts);
	json_ordinal(json, "line", step->line);
	if (step->parent != NO_STEP)
		json_text(json, "parent", process->profile->run->steps.items[step->parent].key);
	if (step->error)
		json_text(json, "error", step->error);
	end_event(json);
}

static void
write_process(const struct process *process, const char *name)
{
	const struct run *run = process->profile->run;
	const int64_t *lanes = assign_lanes(process->arena, run);
	struct json *json = process->json;
	int64_t unplaced = 0;

	json_begin_object(json, NULL);
	json_text(json, "name", "process_name");
	json_text(json, "ph", "M");
	json_integer(json, "pid", process->id);
	json_begin_object(json, "args");
	json_text(json, "name", name);
	end_event(json);
	for (size_t i = 0; i < run->steps.count; i++) {
		if (lanes[i] > 0)
			write_step(process, &run->steps.items[i], lanes[i]);
		unplaced += lanes[i] == 0;
	}
	begin_event(process, name, "run", RUN_LANE, 0, run->duration);
	json_text(json, "outcome", run_outcome_name(run->outcome));
	json_date(json, "started_at", run->started_at);
	json_integer(json, "steps_with_no_start", unplaced);
	end_event(json);
}

static struct process
open_trace(struct buffer *out, const struct profile *profile)
{
	struct process process = {json_open(out), arena_open(), 1, profile};

	json_text(process.json, "displayTimeUnit", "ms");
	json_begin_array(process.json, "traceEvents");
	return process;
}

static void
close_trace(struct process *process)
{
	json_end_array(process->json);
	json_close(process->json);
	arena_close(process->arena);
}

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	struct process process = open_trace(out, report->profile);

	write_process(&process, report->name);
	close_trace(&process);
}

static const char *
name_baseline(struct arena *arena, const struct diff_report *report)
{
	uint32_t count = report->diff->baseline->run_count;

	if (count > 1)
		return arena_printf(arena, "before: the median of %u runs", count);
	return arena_printf(arena, "before: %s",
	                    report->before_name ? report->before_name : "1 earlier run");
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	const struct baseline *baseline = report->diff->baseline;
	struct process process = open_trace(out, NULL);

	if (baseline) {
		process.profile =
			profile_with_hints(process.arena, baseline->usual,
		                           (struct path_hints){.medians = baseline->run_count > 1});
		write_process(&process, name_baseline(process.arena, report));
	}
	process.id++;
	process.profile = report->diff->profile;
	write_process(&process, arena_printf(process.arena, "after: %s", report->after_name));
	close_trace(&process);
}

const struct renderer trace_renderer = {.name = "trace",
                                        .alias = "chrome",
                                        .needs = NEEDS_STARTS,
                                        .draws_baseline = true,
                                        .show = render_show,
                                        .diff = render_diff};
