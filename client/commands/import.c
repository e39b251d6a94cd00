/* lapwing import: fill a series with the past runs of a workflow or project. */
#include <inttypes.h>

#include "client/import/forge.h"
#include "client/link/dry_run.h"
#include "client/link/labels.h"
#include "client/link/rpc.h"
#include "client/load.h"
#include "client/output.h"
#include "client/paging.h"
#include "client/rules.h"
#include "client/settings.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "proto/run.h"

static const struct flag workflow_flag = {"workflow", "NAME",
                                          "GitHub's workflow, by its name or its file"};
static const struct flag branch_flag = {"branch", "NAME", "take only the runs of this branch"};
static const struct flag no_logs_flag = {"no-logs", NULL, "fetch only the lists of jobs"};

struct importer {
	struct invocation *invocation;
	const struct forge *forge;
	struct api api;
	struct past_runs runs;
	const char *series;
	struct map stored; /* the series' runs, by their links and by their times */
	msec latest_stored;
	int64_t imported, stored_before, without_logs, unreadable;
};

/* The last part of a path, without what a series' name cannot have. */
static const char *
name_part(struct arena *arena, const char *path)
{
	struct str folder = str_of(path), name = folder;
	char *part;

	str_take_last(&folder, "/", &name);
	if (!str_take_suffix(&name, ".yml"))
		str_take_suffix(&name, ".yaml");
	part = arena_str(arena, str_first(name, SERIES_NAME_MAX_BYTES / 2 - 1));
	for (char *c = part; *(c += strspn(c, SERIES_NAME_LETTERS));)
		*c = '-';
	return part;
}

static int
read_arguments(struct importer *importer, struct err *err)
{
	struct invocation *invocation = importer->invocation;
	struct arena *arena = invocation->arena;
	const struct args *args = &invocation->args;
	struct past_runs *runs = &importer->runs;

	*runs = (struct past_runs){arena, args->words.items[1], args_get(args, &workflow_flag),
	                           args_get(args, &branch_flag), .most = INT64_MAX};
	importer->forge = forge_find(args->words.items[0]);
	if (!importer->forge)
		return err_set(err, ERR_INVALID, "import from github or gitlab, not from '%s'",
		               args->words.items[0]);
	importer->series = invocation->settings.series;
	if (!importer->series)
		importer->series = arena_printf(
			arena, "%s%s%s", name_part(arena, runs->project), runs->workflow ? "-" : "",
			name_part(arena, runs->workflow ? runs->workflow : ""));
	if (period_from_args(args, &runs->since, &runs->until, err) < 0 ||
	    args_get_integer(args, &limit_flag, 1, INT32_MAX, &runs->most, err) < 0 ||
	    labels_add_given(arena, args, run_new(arena, ""), err) < 0)
		return -1;
	return series_check_name(importer->series, err);
}

/* A run that somebody has submitted by hand has no link, but the same times. */
static struct str
times_of(struct arena *arena, msec started_at, msec duration)
{
	return str_of(arena_printf(arena, "%" PRId64 "+%" PRId64, started_at, duration));
}

/* The series says where an earlier import stopped. If it may not be read, the ids must do. */
static int
list_stored(struct importer *importer, struct err *err)
{
	struct arena *arena = importer->invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_LIST_RUNS);
	struct paging paging = {.limit = PAGE_MAX_ITEMS};

	request->list_runs = WIRE_NEW(arena, list_runs);
	request->list_runs->series = wire_text(importer->series);
	do {
		Wire__Response *response;
		struct run_page page;

		request->list_runs->page = page_to_message(arena, paging);
		if (rpc_call(importer->invocation, arena, request, WIRE__RESPONSE__RESULT_RUNS,
		             &response, err) < 0)
			return err->kind == ERR_NOT_FOUND || err->kind == ERR_DENIED ? 0 : -1;
		page = run_page_from_message(arena, response->runs);
		VEC_EACH(run, &page.runs) {
			if (run->job_url)
				*map_slot(arena, &importer->stored, str_of(run->job_url)) =
					importer;
			*map_slot_borrowed(arena, &importer->stored,
			                   times_of(arena, run->started_at, run->duration)) =
				importer;
			importer->latest_stored =
				msec_max(importer->latest_stored, run->started_at);
		}
		paging.after = page.next;
	} while (paging.after);
	return 0;
}

/* The list of runs knows better than the jobs whether a failure was allowed. */
static void
describe(struct arena *arena, const struct past_run *past, struct run *run)
{
	const struct label labels[] = {{LABEL_BRANCH, past->branch},
	                               {LABEL_COMMIT, past->commit},
	                               {LABEL_JOB_URL, past->url},
	                               {LABEL_PULL_REQUEST, past->pull_request}};

	for (size_t i = 0; i < COUNT_OF(labels); i++) {
		if (labels[i].value)
			label_set(arena, &run->labels, labels[i].name, labels[i].value);
	}
	if (run->outcome != RUN_INCOMPLETE)
		run->outcome = past->outcome;
	if (run->outcome == RUN_OK)
		run->error = NULL;
}

/* Nothing is spooled: what the server does not take now, the next import fetches again. */
static int
store(struct importer *importer, struct invocation *turn, const struct past_run *past,
      struct run *run, const char **result, struct err *err)
{
	struct arena *arena = turn->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_SUBMIT);
	Wire__Submit *submit = request->submit = WIRE_NEW(arena, submit);
	Wire__Response *response;
	struct str frame;

	describe(arena, past, run);
	if (labels_add_given(arena, &turn->args, run, err) < 0 ||
	    run_encode(arena, run_to_send(turn, run), &frame, err) < 0)
		return -1;
	submit->series = wire_text(importer->series);
	submit->id = wire_text(arena_printf(arena, "%s:%" PRId64, importer->forge->name, past->id));
	submit->body_case = WIRE__SUBMIT__BODY_RUN_ZSTD;
	submit->run_zstd = wire_bytes(frame);
	WIRE_SET(submit, no_causes, true);
	WIRE_SET(submit, backfill, true);
	if (rpc_check_size(request, err) < 0)
		return -1;
	if (rpc_call(importer->invocation, arena, request, WIRE__RESPONSE__RESULT_RECEIPT,
	             &response, err) < 0)
		return err->kind == ERR_CONFLICT ? 0 : -1;
	if (!response->receipt->duplicate)
		*result = arena_printf(
			arena, "%s, %s, %s",
			run_name_text(arena, importer->series, response->receipt->number),
			msec_format(run->duration).text,
			verdict_name(verdict_from_message(response->receipt->verdict)));
	return 0;
}

/* One run that was deleted meanwhile, or that had no jobs, must not hold up the rest. */
static int
leave_out(struct importer *importer, const char *progress, const char *why)
{
	output_notice("%s: left out: %s", progress, why);
	importer->unreadable++;
	return 0;
}

/* `turn` is the invocation with an arena for this run alone. */
static int
import_run(struct importer *importer, struct invocation *turn, const struct past_run *past,
           const char *progress, struct err *err)
{
	bool expired = false, *wants_logs = args_get(&turn->args, &no_logs_flag) ? NULL : &expired;
	const char *result = NULL;
	struct log log;
	struct run *run;

	if (importer->forge->fetch(&importer->api, turn->arena, importer->runs.root, past->id,
	                           wants_logs, err) < 0)
		return err->kind == ERR_NOT_FOUND ? leave_out(importer, progress, err->text) : -1;
	if (read_log_with_rules(turn, importer->api.folder, (struct log_options){0}, &log, err) < 0)
		return leave_out(importer, progress, err->text);
	run = log.runs.items[log_default_run(&log)];
	if (strcmp(run->format, pipeline_format.name) != 0)
		return leave_out(importer, progress, "it lists no jobs");
	if (!map_get(&importer->stored, times_of(turn->arena, run->started_at, run->duration)) &&
	    store(importer, turn, past, run, &result, err) < 0)
		return -1;
	output_notice("%s: %s%s", progress, result ? result : "stored before",
	              expired ? "; logs have expired" : "");
	output_warnings(NULL, &run->warnings);
	importer->imported += result != NULL;
	importer->stored_before += result == NULL;
	importer->without_logs += result && expired;
	return 0;
}

static int
compare_ages(const void *left, const void *right)
{
	const struct past_run *a = left, *b = right;

	return a->created_at != b->created_at ? COMPARE(a->created_at, b->created_at)
	                                      : COMPARE(a->id, b->id);
}

/* Leaves the runs that the series lacks, oldest first. */
static void
choose_runs(struct importer *importer)
{
	struct past_runs *runs = &importer->runs;
	size_t kept = 0;

	VEC_SORT(&runs->found, compare_ages);
	VEC_EACH(past, &runs->found) {
		if (past->url && map_get(&importer->stored, str_of(past->url)))
			importer->stored_before++;
		else
			runs->found.items[kept++] = *past;
	}
	runs->found.count = kept;
	if (kept > 0 && runs->found.items[0].created_at < importer->latest_stored)
		output_notice(
			"warning: '%s' has later runs already, and a series is judged in order "
			"of arrival; a new --series would have them in order",
			importer->series);
}

static int
import_all(struct importer *importer, struct err *err)
{
	const struct past_runs *runs = &importer->runs;

	if (list_stored(importer, err) < 0)
		return -1;
	output_notice("listing the runs of %s", runs->project);
	if (importer->forge->list(&importer->api, &importer->runs, err) < 0)
		return -1;
	choose_runs(importer);
	for (size_t i = 0; i < runs->found.count; i++) {
		const struct past_run *past = &runs->found.items[i];
		struct invocation turn = *importer->invocation;
		const char *progress;
		int result;

		turn.arena = arena_open();
		progress = arena_printf(turn.arena, "%zu/%zu, run %" PRId64 " of %s", i + 1,
		                        runs->found.count, past->id,
		                        msec_format_date(past->created_at).text);
		result = import_run(importer, &turn, past, progress, err);
		api_empty_folder(&importer->api);
		arena_close(turn.arena);
		if (result < 0)
			return err_wrap(err,
			                "stopped at run %" PRId64
			                ", where the same command will go on",
			                past->id);
	}
	if (importer->unreadable > 0 && importer->imported + importer->stored_before == 0)
		return err_set(err, ERR_INVALID, "none of the runs of %s can be read",
		               runs->project);
	return 0;
}

static void
summarise(const struct importer *importer)
{
	struct invocation *invocation = importer->invocation;
	struct json *json;

	if (!wants_json(invocation)) {
		buffer_printf(&invocation->out,
		              "Imported %s into %s; with expired logs: %" PRId64
		              ", stored before: %" PRId64 ", left out: %" PRId64 ".\n",
		              text_count(invocation->arena, (size_t)importer->imported, "run"),
		              importer->series, importer->without_logs, importer->stored_before,
		              importer->unreadable);
		return;
	}
	json = json_open(&invocation->out);
	json_integer(json, "schema", JSON_SCHEMA);
	json_text(json, "series", importer->series);
	json_integer(json, "imported", importer->imported);
	json_integer(json, "expired_logs", importer->without_logs);
	json_integer(json, "stored_before", importer->stored_before);
	json_integer(json, "left_out", importer->unreadable);
	json_close(json);
}

static int
run_import(struct invocation *invocation, struct err *err)
{
	struct importer importer = {invocation, .latest_stored = MSEC_UNKNOWN};
	int result;

	if (read_arguments(&importer, err) < 0 ||
	    api_open(invocation->arena, &importer.api, importer.forge->program, err) < 0)
		return -1;
	result = import_all(&importer, err);
	api_close(&importer.api);
	if (result == 0)
		summarise(&importer);
	return result;
}

static const struct flag *const flags[] = {
	&series_flag, &workflow_flag, &branch_flag,  &since_flag,       &until_flag,
	&limit_flag,  &label_flag,    &no_logs_flag, &no_excerpts_flag, NULL,
};

static const struct flag_help own_help[] = {
	{&series_flag, "the series to fill (by default named after the project and workflow)"},
	{&limit_flag, "take only the latest N runs"},
	{0},
};

const struct command import_command = {
	.name = "import",
	.arguments = "github|gitlab PROJECT",
	.summary = "fill a series with past runs from GitHub or GitLab",
	.details =
		"Fetches the finished runs of a GitHub workflow or a GitLab project through your\n"
		"own gh or glab, and stores each with its jobs' logs, oldest first. Nobody is\n"
		"notified. Run it again to go on where it stopped, or to add later runs.\n",
	.examples = "  lapwing import github acme/shop --workflow deploy.yml --since 90d\n"
		    "  lapwing import gitlab acme/shop --series shop --branch main\n",
	.least_words = 2,
	.most_words = 2,
	.flags = flags,
	.own_help = own_help,
	.run = run_import,
};
