#include "client/load.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/link/rpc.h"
#include "client/output.h"
#include "client/rules.h"
#include "core/base/attributes.h"
#include "core/base/msec.h"
#include "core/base/text.h"
#include "core/base/when.h"
#include "core/model/series.h"
#include "parsers/log.h"
#include "proto/run.h"

struct progress {
	uint64_t total; /* bytes; 0 when unknown */
	msec next_at;
	bool shown;
};

#define QUIET_START SECOND

/* False when standard error is no terminal, and nothing is to be shown. */
static bool
progress_begin(struct progress *progress, const char *path)
{
	struct stat status;

	*progress = (struct progress){.next_at = msec_monotonic() + QUIET_START};
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		progress->total = (uint64_t)status.st_size;
	return output_can_redraw();
}

/* `context` is the struct progress. */
static void
progress_show(void *context, uint64_t bytes_read)
{
	struct progress *progress = context;
	msec now = msec_monotonic();

	if (now < progress->next_at)
		return;
	progress->next_at = now + REDRAW_INTERVAL;
	progress->shown = true;
	fprintf(stderr, CLEAR_LINE "lapwing: reading, %" PRIu64 " MiB", bytes_read / MIB(1));
	if (progress->total >= bytes_read && progress->total > 0)
		fprintf(stderr, " (%" PRIu64 "%%)", 100 * bytes_read / progress->total);
}

static void
progress_end(const struct progress *progress)
{
	if (progress->shown)
		fputs(CLEAR_LINE, stderr);
}

const struct flag format_flag = {"format", "NAME", "the log's format (detected by default)"};
const struct flag max_unpacked_flag = {"max-unpacked", "MIB",
                                       "the most that compressed input may unpack to (2048)"};

const struct flag since_flag = {"since", "WHEN",
                                "leave out what began before this date, time or age, such as 2h"};
const struct flag until_flag = {"until", "WHEN", "leave out what began then or later"};

static int
when_from_args(const struct args *args, const struct flag *flag, msec *when, struct err *err)
{
	const char *text = args_get(args, flag);

	if (text && when_parse(text, msec_now(), when, err) < 0)
		return err_wrap(err, "--%s", flag->name);
	return 0;
}

int
period_from_args(const struct args *args, msec *since, msec *until, struct err *err)
{
	if (when_from_args(args, &since_flag, since, err) < 0 ||
	    when_from_args(args, &until_flag, until, err) < 0)
		return -1;
	if (*until && *until <= *since)
		return err_set(err, ERR_INVALID, "--until must be later than --since");
	return 0;
}

/* What is wanted of a file, beside a run's number. */
enum {
	USUAL_RUN = -1,
	EVERY_RUN = -2,
};

enum {
	MOST_RUNS_LISTED = 6
};

static int
decode_stored(struct arena *arena, const Wire__StoredRun *stored, struct loaded_run *loaded,
              struct err *err)
{
	struct baseline *baseline;

	if (stored->body_case != WIRE__STORED_RUN__BODY_BASELINE_ZSTD)
		return run_decode(arena, wire_str(stored->run_zstd), &loaded->run, err);
	if (baseline_decode(arena, wire_str(stored->baseline_zstd), &baseline, err) < 0)
		return -1;
	loaded->baseline = baseline;
	loaded->run = arena_copy(arena, baseline->usual, 1, sizeof(struct run));
	return 0;
}

static int
load_stored(struct invocation *invocation, struct run_name name, struct loaded_run *loaded,
            struct err *err)
{
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_GET_RUN);
	Wire__Response *response;

	request->get_run = WIRE_NEW(arena, get_run);
	request->get_run->series = wire_text(name.series);
	/* A server that cannot search is asked for the run 0, so that it does not give the latest.
	 */
	WIRE_SET_IF(name.selector == SELECT_NUMBER || name.search, request->get_run, number,
	            name.number);
	request->get_run->search = wire_text(name.search);
	WIRE_SET_IF(name.selector == SELECT_BASELINE, request->get_run, baseline, true);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_STORED_RUN, &response,
	             err) < 0 ||
	    decode_stored(arena, response->stored_run, loaded, err) < 0)
		return err_wrap(err, "cannot get %s", loaded->name);
	if (name.selector != SELECT_BASELINE)
		loaded->name = run_name_text(arena, name.series, response->stored_run->number);
	loaded->identity = loaded->name;
	loaded->runs_in_file = 1;
	return 0;
}

static void
describe_run(const struct run *run, size_t number, bool chosen)
{
	bool dated = msec_known(run->started_at);

	output_notice("%s #%zu %s, %s, %zu step%s%s%s", chosen ? "*" : " ", number,
	              run->title ? run->title : run_kind_name(run->kind),
	              run_outcome_name(run->outcome), run->steps.count,
	              run->steps.count == 1 ? "" : "s", dated ? ", from " : "",
	              dated ? msec_format_date(run->started_at / SECOND * SECOND).text : "");
}

/* Lists the runs around the chosen one. */
static void
mention_other_runs(const struct log *log, size_t chosen, const char *path)
{
	size_t past = MIN(log->runs.count, MAX(chosen + MOST_RUNS_LISTED / 2, MOST_RUNS_LISTED));

	output_notice("%s holds %zu runs; this is number %zu. Pick another with '%s#N'", path,
	              log->runs.count, chosen + 1, path);
	for (size_t i = past - MIN(past, MOST_RUNS_LISTED); i < past; i++)
		describe_run(log->runs.items[i], i + 1, i == chosen);
}

static int
find_format(const char *name, const struct format **format, struct err *err)
{
	const struct renderer *renderer;
	struct err ignored;

	if (format_find(name, format, err) == 0)
		return 0;
	if (renderer_find(name, &renderer, &ignored) == 0)
		return err_set(err, ERR_INVALID,
		               "--format names the tool that wrote the log (see `lapwing "
		               "formats`); to write %s, pass -o %s",
		               name, name);
	return -1;
}

static int
read_log(struct invocation *invocation, const char *path, struct log *log, struct err *err)
{
	const char *format = args_get(&invocation->args, &format_flag);
	struct log_options options = {.anonymous = invocation->anonymous};
	struct progress progress;
	int64_t mebibytes = 0;
	bool is_input = strcmp(path, "-") == 0;
	int result;

	/* It can be read only once, and `diff -#1 -#2` names it twice. */
	if (is_input && invocation->input) {
		*log = *invocation->input;
		return 0;
	}
	if ((format && find_format(format, &options.format, err) < 0) ||
	    period_from_args(&invocation->args, &options.since, &options.until, err) < 0 ||
	    args_get_integer(&invocation->args, &max_unpacked_flag, 1, INT32_MAX, &mebibytes, err) <
	            0)
		return -1;
	options.most_unpacked = (uint64_t)mebibytes * MIB(1);
	if (progress_begin(&progress, path)) {
		options.progress = progress_show;
		options.progress_context = &progress;
	}
	result = read_log_with_rules(invocation, path, options, log, err);
	progress_end(&progress);
	if (is_input && result == 0)
		invocation->input = arena_copy(invocation->arena, log, 1, sizeof(*log));
	return result;
}

static const char *
spell(struct arena *arena, struct fingerprint print)
{
	return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, print.halves[0], print.halves[1]);
}

static void
add_run(struct arena *arena, const struct log *log, size_t index, const char *name,
        loaded_runs *runs)
{
	struct identity identity = log->identities.items[index];

	*VEC_PUSH(arena, runs) = (struct loaded_run){
		.name = name,
		.run = log->runs.items[index],
		.runs_in_file = log->runs.count,
		.identity = spell(arena, identity.own),
		.former_identity = spell(arena, identity.former),
	};
}

/* `number` counts from 1, or is USUAL_RUN or EVERY_RUN. */
static int
load_file(struct invocation *invocation, const char *path, int64_t number, const char *name,
          loaded_runs *runs, struct err *err)
{
	struct arena *arena = invocation->arena;
	struct log log;
	size_t index;

	if (read_log(invocation, path, &log, err) < 0)
		return -1;
	if (log.runs.count == 1 && (number == 0 || number > 1))
		return err_set(err, ERR_NOT_FOUND, "'%s' holds only one run; leave out #%" PRId64,
		               path, number);
	if (number == 0 || number > (int64_t)log.runs.count)
		return err_set(err, ERR_NOT_FOUND,
		               "'%s' has no run %" PRId64 "; pick one from 1 to %zu", path, number,
		               log.runs.count);
	if (number == EVERY_RUN && log.runs.count > 1) {
		for (size_t i = 0; i < log.runs.count; i++)
			add_run(arena, &log, i, arena_printf(arena, "%s#%zu", name, i + 1), runs);
		return 0;
	}
	index = number > 0 ? (size_t)number - 1 : log_default_run(&log);
	if (number < 0 && log.runs.count > 1)
		mention_other_runs(&log, index, path);
	add_run(arena, &log, index, name, runs);
	return 0;
}

static bool
exists(const char *path)
{
	return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

/* A word with no folder or extension, or with an @, was likely meant as a stored run. */
static int
explain_missing(const char *argument, struct err *err)
{
	struct str series = {argument, strcspn(argument, "@")};

	if (!str_only(series, SERIES_NAME_LETTERS) ||
	    (!strchr(argument, '@') && strchr(argument, '.')))
		return -1;
	return err_set(err, ERR_NOT_FOUND,
	               "cannot open '%s': %s; a stored run is named like %.*s@7, %.*s@latest or "
	               "%.*s@baseline",
	               argument, strerror(ENOENT), STR_ARG(series), STR_ARG(series),
	               STR_ARG(series));
}

static int
load_any(struct invocation *invocation, const char *argument, int64_t wanted, loaded_runs *runs,
         struct err *err)
{
	struct arena *arena = invocation->arena;
	struct str path = str_of(argument), suffix;
	const char *name = text_clean(arena, path, TEXT_MAX_BYTES);
	struct loaded_run *loaded;
	struct run_name stored;
	int64_t number;

	if (str_is(path, "-") || str_starts(path, "-#"))
		name = arena_printf(arena, "standard input%s", name + 1);
	if (exists(argument))
		return load_file(invocation, argument, wanted, name, runs, err);
	if (str_take_last(&path, "#", &suffix) && str_take_number(&suffix, &number) &&
	    suffix.len == 0)
		return load_file(invocation, arena_str(arena, path), number, name, runs, err);
	if (!run_name_parse(arena, argument, &stored))
		return load_file(invocation, argument, wanted, name, runs, err) < 0
		               ? explain_missing(argument, err)
		               : 0;
	loaded = VEC_PUSH(arena, runs);
	loaded->name = name;
	return load_stored(invocation, stored, loaded, err);
}

int
load_runs(struct invocation *invocation, const char *argument, bool all, loaded_runs *runs,
          struct err *err)
{
	size_t before = runs->count;

	if (load_any(invocation, argument, all ? EVERY_RUN : USUAL_RUN, runs, err) < 0)
		return -1;
	for (size_t i = before; i < runs->count; i++)
		output_warnings(runs->items[i].name, &runs->items[i].run->warnings);
	return 0;
}

int
load_run(struct invocation *invocation, const char *argument, struct loaded_run *loaded,
         struct err *err)
{
	loaded_runs runs = {0};

	if (load_runs(invocation, argument, false, &runs, err) < 0)
		return -1;
	*loaded = *(struct loaded_run *)must_have(runs.items);
	return 0;
}
