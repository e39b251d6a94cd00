/* lapwing runs: the stored runs of one series. */
#include "client/link/rpc.h"
#include "client/paging.h"
#include "client/settings.h"
#include "core/export/lists_csv.h"
#include "core/export/lists_json.h"

static int
run_runs(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_LIST_RUNS);
	Wire__Response *response;
	struct run_page list;
	const char *series;
	struct paging page;

	if (settings_take_series(invocation, &series, err) < 0 ||
	    paging_from_args(invocation, &page, err) < 0)
		return -1;
	if (invocation->args.words.count > 0)
		return err_set(err, ERR_INVALID, "name the series once, with or without --series");
	request->list_runs = WIRE_NEW(arena, list_runs);
	request->list_runs->series = wire_text(series);
	request->list_runs->page = page_to_message(arena, page);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_RUNS, &response, err) < 0)
		return -1;
	list = run_page_from_message(arena, response->runs);
	(wants_json(invocation)  ? runs_as_json
	 : wants_csv(invocation) ? runs_as_csv
	                         : runs_as_text)(&invocation->out, series, &list);
	return paging_finish(invocation, page, list.runs.count, list.next, err);
}

static const struct flag *const flags[] = {&series_flag, &limit_flag, &after_flag, NULL};

const struct command runs_command = {
	.name = "runs",
	.arguments = "SERIES",
	.summary = "list the runs of a series",
	.details = "Lists a series' runs in order of arrival, each with its time and verdict.\n",
	.examples =
		"  lapwing runs prod-eu\n  lapwing runs prod-eu -o json --limit 50 --after 100\n",
	.most_words = 1,
	.other_outputs = "csv",
	.flags = flags,
	.run = run_runs,
};
