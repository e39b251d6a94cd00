#include "client/load.h"

#include <inttypes.h>
#include <unistd.h>

#include "client/output.h"
#include "client/rpc.h"
#include "core/base/text.h"
#include "core/model/series.h"
#include "parsers/log.h"
#include "proto/run.h"

const struct flag format_flag = {"format", "NAME", "the log's format (detected by default)"};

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
	WIRE_SET_IF(name.selector == SELECT_NUMBER, request->get_run, number, name.number);
	WIRE_SET_IF(name.selector == SELECT_BASELINE, request->get_run, baseline, true);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_STORED_RUN, &response,
	             err) < 0 ||
	    decode_stored(arena, response->stored_run, loaded, err) < 0)
		return err_wrap(err, "cannot get %s", loaded->name);
	if (name.selector == SELECT_LATEST)
		loaded->name = run_name_text(arena, name.series, response->stored_run->number);
	loaded->identity = loaded->name;
	loaded->runs_in_file = 1;
	return 0;
}

static void
mention_other_runs(const struct log *log, size_t chosen, const char *path)
{
	const struct run *run = log->runs.items[chosen];

	output_notice("%s holds %zu runs; this is number %zu (%s). Pick another with '%s#N'", path,
	              log->runs.count, chosen + 1,
	              run->title ? run->title : run_kind_name(run->kind), path);
}

/* `number` counts from 1; a negative one asks for the run that people mean. */
static int
load_file(struct invocation *invocation, const char *path, int64_t number,
          struct loaded_run *loaded, struct err *err)
{
	const char *format = args_get(&invocation->args, &format_flag);
	struct log_options options = {0};
	struct log log;
	size_t index;

	if ((format && format_find(format, &options.format, err) < 0) ||
	    log_read_path(invocation->arena, path, &options, &log, err) < 0)
		return -1;
	if (number == 0 || number > (int64_t)log.runs.count)
		return err_set(err, ERR_NOT_FOUND,
		               "'%s' has no run %" PRId64 "; pick one from 1 to %zu", path, number,
		               log.runs.count);
	index = number > 0 ? (size_t)number - 1 : log_default_run(&log);
	if (number < 0 && log.runs.count > 1)
		mention_other_runs(&log, index, path);
	loaded->run = log.runs.items[index];
	loaded->runs_in_file = log.runs.count;
	loaded->identity = arena_printf(invocation->arena, "%016" PRIx64 "%016" PRIx64 "#%zu",
	                                log.digest[0], log.digest[1], index + 1);
	return 0;
}

static bool
exists(const char *path)
{
	return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

static int
load_any(struct invocation *invocation, const char *argument, struct loaded_run *loaded,
         struct err *err)
{
	struct str path = str_of(argument), suffix;
	struct run_name name;
	int64_t number;

	if (exists(argument))
		return load_file(invocation, argument, -1, loaded, err);
	if (str_take_last(&path, "#", &suffix) && str_take_number(&suffix, &number) &&
	    suffix.len == 0)
		return load_file(invocation, arena_str(invocation->arena, path), number, loaded,
		                 err);
	if (run_name_parse(invocation->arena, argument, &name))
		return load_stored(invocation, name, loaded, err);
	return load_file(invocation, argument, -1, loaded, err);
}

int
load_run(struct invocation *invocation, const char *argument, struct loaded_run *loaded,
         struct err *err)
{
	const char *name = strcmp(argument, "-") == 0 ? "standard input" : argument;

	*loaded = (struct loaded_run){text_clean(invocation->arena, str_of(name), TEXT_MAX_BYTES)};
	if (load_any(invocation, argument, loaded, err) < 0)
		return -1;
	output_warnings(loaded->name, &loaded->run->warnings);
	return 0;
}
