#include "tests/support/exercise.h"

#include <zstd.h>

#include "core/base/text.h"
#include "core/diff/baseline.h"
#include "core/diff/verdict.h"
#include "core/export/renderers.h"
#include "core/report/report.h"
#include "proto/lists.h"
#include "proto/run.h"
#include "server/rpc/rpc.h"

/* Later runs of a file are only checked: analysing hundreds would slow the fuzzers for nothing. */
enum {
	ANALYSED_RUNS = 4
};

static const struct report_style narrow = {.width = 50, .all_steps = true};

/* Frees `out`. */
static int
check_output(struct buffer *out, struct err *err)
{
	struct str rest = buffer_str(out), line;
	bool clean = rest.len > 0;

	while (clean && str_take_until(&rest, "\n", &line))
		clean = text_is_clean(line);
	buffer_free(out);
	if (!clean || rest.len > 0)
		return err_set(err, ERR_INTERNAL, "a report is not whole lines of clean text");
	return 0;
}

/* One of the reports is NULL. */
static int
check_rendering(const struct renderer *renderer, const struct report_style *style,
                const struct show_report *show, const struct diff_report *diff, struct err *err)
{
	const struct run *run = show ? show->profile->run : diff->diff->profile->run;
	struct buffer out = {0};

	if (renderer_check(renderer, run, "run", err) < 0 ||
	    (diff && renderer->draws_baseline &&
	     renderer_check(renderer, diff->diff->baseline->usual, "before", err) < 0))
		return 0;
	if (show)
		renderer->show(&out, show, style);
	else
		renderer->diff(&out, diff, style);
	return check_output(&out, err) < 0 ? err_wrap(err, "%s", renderer->name) : 0;
}

/* Text, and one output that `pick` chooses: all of them each time would be too slow. */
static int
check_renderings(size_t pick, const struct show_report *show, const struct diff_report *diff,
                 struct err *err)
{
	size_t count = 1;

	while (renderers[count])
		count++;
	if (check_rendering(renderers[pick % count], &(struct report_style){0}, show, diff, err) <
	    0)
		return -1;
	return check_rendering(&text_renderer, &narrow, show, diff, err);
}

static size_t
pick_by_content(const struct run *run)
{
	size_t pick = 0;

	VEC_EACH(step, &run->steps)
		pick += strlen(step->key) + step->line;
	return pick;
}

static int
exercise_diff(struct arena *arena, const struct baseline *baseline, const struct run *run,
              struct err *err)
{
	struct diff *diff = diff_run(arena, baseline, run, DEFAULT_THRESHOLDS);
	struct diff_report report = {diff, verdict_of_diff(arena, diff, DEFAULT_THRESHOLDS),
	                             .after_name = "after"};
	msec sum = 0;

	VEC_EACH(cause, &diff->causes)
		sum += cause->delta;
	if (msec_known(diff->delta) && sum != diff->delta)
		return err_set(err, ERR_INTERNAL, "the causes sum to %lld ms, not to %lld ms",
		               (long long)sum, (long long)diff->delta);
	return check_renderings(pick_by_content(run), NULL, &report, err);
}

static int
exercise_show(struct arena *arena, const struct run *run, struct err *err)
{
	struct show_report report = {profile_run(arena, run), "run", 1};

	return check_renderings(pick_by_content(run), &report, NULL, err);
}

static struct str
pack_run(struct arena *arena, const struct run *run)
{
	return wire_pack(arena, &run_to_message(arena, run)->base);
}

static int
check_round_trip(struct arena *arena, const struct run *run, struct err *err)
{
	struct run *copy;
	struct str frame;

	if (run_encode(arena, run, &frame, err) < 0 || run_decode(arena, frame, &copy, err) < 0)
		return err_wrap(err, "a run does not survive the wire");
	if (!str_same(pack_run(arena, run), pack_run(arena, copy)))
		return err_set(err, ERR_INTERNAL, "a run changes on the wire");
	return 0;
}

/* Judges the last of `runs` against the first alone, and against all as a server would send them.
 */
static int
exercise_runs(struct arena *arena, const struct run *const *runs, size_t count, struct err *err)
{
	const struct run *run = runs[count - 1];
	struct baseline *baseline = baseline_from_runs(arena, runs, count);
	struct str frame;

	if (check_round_trip(arena, run, err) < 0 || exercise_show(arena, run, err) < 0)
		return -1;
	if (baseline_encode(arena, baseline, &frame, err) < 0 ||
	    baseline_decode(arena, frame, &baseline, err) < 0)
		return err_wrap(err, "a baseline does not survive the wire");
	if (count > 1 && exercise_diff(arena, baseline_from_runs(arena, runs, 1), run, err) < 0)
		return -1;
	return exercise_diff(arena, baseline, run, err);
}

static void
read_or_leave_empty(struct arena *arena, struct str bytes, const struct format *format,
                    struct log *log)
{
	/* A few bytes can unpack to gigabytes, which is allowed and would pass for a hang. */
	struct log_options options = {.format = format, .most_unpacked = MIB(1)};
	struct err refusal;

	if (log_read_source(arena, "input", source_from_text(&bytes), &options, log, &refusal) < 0)
		*log = (struct log){0};
}

int
exercise_log(struct arena *arena, struct str bytes, const struct format *format, struct log *log,
             struct err *err)
{
	const struct run *runs[ANALYSED_RUNS];
	struct log earlier;
	size_t count = 0;

	read_or_leave_empty(arena, bytes, format, log);
	VEC_EACH(run, &log->runs) {
		if (run_check(*run, err) < 0)
			return err_wrap(err, "a parser made an invalid run");
		if (count == ANALYSED_RUNS)
			continue;
		runs[count++] = *run;
		if (exercise_runs(arena, runs, count, err) < 0)
			return -1;
	}
	if (count == 0)
		return 0;
	/* Most inputs hold one run. Their first part gives another that shares some of its keys. */
	read_or_leave_empty(arena, str_first(bytes, bytes.len * 2 / 3), format, &earlier);
	if (earlier.runs.count == 0)
		return 0;
	return exercise_diff(
		arena, baseline_from_runs(arena, (const struct run *const *)earlier.runs.items, 1),
		runs[0], err);
}

static int
exercise_decoded_run(struct arena *arena, const struct run *run, struct err *err)
{
	struct run *other = arena_copy(arena, run, 1, sizeof(*run));

	/* The same keys with the times of their neighbours make a history that differs. */
	other->steps.items =
		arena_copy(arena, run->steps.items, run->steps.count, sizeof(struct step));
	for (size_t i = 1; i < run->steps.count; i++)
		other->steps.items[i].duration = run->steps.items[i - 1].duration;
	return exercise_runs(arena, (const struct run *[]){other, run}, 2, err);
}

static int
exercise_run_message(struct arena *arena, const Wire__Run *message, struct err *err)
{
	struct run *run;

	if (!message || run_from_message(arena, message, &run, err) < 0)
		return 0;
	return exercise_decoded_run(arena, run, err);
}

static int
exercise_run_frame(struct arena *arena, struct str frame, struct err *err)
{
	struct run *run;

	return run_decode(arena, frame, &run, err) < 0 ? 0 : exercise_decoded_run(arena, run, err);
}

static int
exercise_baseline_frame(struct arena *arena, struct str frame, struct err *err)
{
	struct baseline *baseline;

	if (baseline_decode(arena, frame, &baseline, err) < 0)
		return 0;
	return exercise_diff(arena, baseline, baseline->usual, err);
}

static int
exercise_request(struct arena *arena, struct str bytes, struct err *err)
{
	Wire__Request *request;
	enum store_access access;

	if (rpc_read(arena, bytes, &request, &access, err) < 0 ||
	    request->call_case != WIRE__REQUEST__CALL_SUBMIT)
		return 0;
	if (request->submit->body_case == WIRE__SUBMIT__BODY_RUN_ZSTD)
		return exercise_run_frame(arena, wire_str(request->submit->run_zstd), err);
	return exercise_run_message(arena, request->submit->run, err);
}

static int
exercise_response(struct arena *arena, struct str bytes, struct err *err)
{
	const Wire__Response *response =
		wire_unpack(arena, &wire__response__descriptor, bytes, err);

	switch (response ? response->result_case : WIRE__RESPONSE__RESULT__NOT_SET) {
	case WIRE__RESPONSE__RESULT_RECEIPT:
		return exercise_baseline_frame(arena, wire_str(response->receipt->baseline_zstd),
		                               err);
	case WIRE__RESPONSE__RESULT_SERIES:
		series_page_from_message(arena, response->series);
		return 0;
	case WIRE__RESPONSE__RESULT_RUNS:
		run_page_from_message(arena, response->runs);
		return 0;
	case WIRE__RESPONSE__RESULT_ALERTS:
		alert_page_from_message(arena, response->alerts);
		return 0;
	case WIRE__RESPONSE__RESULT_EVENTS:
		event_page_from_message(arena, response->events);
		return 0;
	default:
		return 0;
	}
}

static struct str
compress(struct arena *arena, struct str bytes)
{
	size_t room = ZSTD_compressBound(bytes.len);
	char *frame = arena_alloc(arena, room, 1);

	return (struct str){frame, ZSTD_compress(frame, room, bytes.data, bytes.len, 1)};
}

static struct str
expand(struct arena *arena, struct str frame)
{
	size_t room = (size_t)ZSTD_getFrameContentSize(frame.data, frame.len);
	char *bytes = arena_alloc(arena, room, 1);

	return (struct str){bytes, ZSTD_decompress(bytes, room, frame.data, frame.len)};
}

int
exercise_wire(struct arena *arena, struct str input, struct err *err)
{
	struct str bytes = str_skip(input, 1);

	switch (input.len ? (unsigned char)input.data[0] % WIRE_INPUT_COUNT : INPUT_REQUEST) {
	case INPUT_REQUEST:
		return exercise_request(arena, bytes, err);
	case INPUT_RESPONSE:
		return exercise_response(arena, bytes, err);
	case INPUT_RUN:
		return exercise_run_message(
			arena, wire_unpack(arena, &wire__run__descriptor, bytes, err), err);
	case INPUT_RUN_ZSTD:
		return exercise_run_frame(arena, bytes, err);
	case INPUT_BASELINE:
		return exercise_baseline_frame(arena, compress(arena, bytes), err);
	default:
		return exercise_baseline_frame(arena, bytes, err);
	}
}

static struct str
sound_bytes(struct arena *arena, enum wire_input kind, const struct run *run)
{
	Wire__Request *request = WIRE_NEW(arena, request);
	Wire__Response *response = WIRE_NEW(arena, response);
	struct str baseline = {0};
	struct err err;

	baseline_encode(arena, baseline_from_runs(arena, &run, 1), &baseline, &err);
	switch (kind) {
	case INPUT_REQUEST:
		WIRE_SET(request, version, WIRE_VERSION);
		request->call_case = WIRE__REQUEST__CALL_SUBMIT;
		request->submit = WIRE_NEW(arena, submit);
		request->submit->series = request->submit->id = wire_text("seed");
		request->submit->body_case = WIRE__SUBMIT__BODY_RUN;
		request->submit->run = run_to_message(arena, run);
		return wire_pack(arena, &request->base);
	case INPUT_RESPONSE:
		response->result_case = WIRE__RESPONSE__RESULT_RECEIPT;
		response->receipt = WIRE_NEW(arena, receipt);
		WIRE_SET(response->receipt, baseline_zstd, wire_bytes(baseline));
		return wire_pack(arena, &response->base);
	case INPUT_RUN:
		return pack_run(arena, run);
	case INPUT_RUN_ZSTD:
		return compress(arena, pack_run(arena, run));
	case INPUT_BASELINE:
		return expand(arena, baseline);
	default:
		return baseline;
	}
}

struct str
wire_input_from_run(struct arena *arena, enum wire_input kind, const struct run *run)
{
	struct str bytes = sound_bytes(arena, kind, run);
	char *input = arena_alloc(arena, bytes.len + 1, 1);

	input[0] = (char)kind;
	memcpy(input + 1, bytes.data, bytes.len);
	return (struct str){input, bytes.len + 1};
}
