/* lapwing series: the series that the server holds. */
#include "client/link/rpc.h"
#include "client/paging.h"
#include "core/export/lists_json.h"

static int
run_series(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_LIST_SERIES);
	Wire__Response *response;
	struct series_page list;
	struct paging page;

	if (paging_from_args(invocation, &page, err) < 0)
		return -1;
	page.last = false;
	request->list_series = WIRE_NEW(arena, list_series);
	request->list_series->page = page_to_message(arena, page);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_SERIES, &response, err) < 0)
		return -1;
	list = series_page_from_message(arena, response->series);
	(wants_json(invocation) ? series_as_json : series_as_text)(&invocation->out, &list);
	return paging_finish(invocation, page, list.series.count, list.next, err);
}

static const struct flag *const flags[] = {&limit_flag, &after_flag, NULL};

const struct command series_command = {
	.name = "series",
	.arguments = "",
	.summary = "list the stored series",
	.details = "Lists each series with its latest run and its open alerts.\n",
	.examples = "  lapwing series\n",
	.flags = flags,
	.run = run_series,
};
