/* lapwing history: one step, or the whole run, over time. */
#include "client/link/rpc.h"
#include "client/paging.h"
#include "client/settings.h"
#include "core/export/lists_csv.h"
#include "core/export/lists_json.h"

static int
run_history(struct invocation *invocation, struct err *err)
{
	const text_list *words = &invocation->args.words;
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_GET_TREND);
	Wire__Response *response;
	struct trend trend;
	const char *series;
	struct paging page;

	if (settings_take_series(invocation, &series, err) < 0 ||
	    paging_from_args(invocation, &page, err) < 0)
		return -1;
	if (words->count > 1)
		return err_set(err, ERR_INVALID, "name the series once, with or without --series");
	request->get_trend = WIRE_NEW(arena, get_trend);
	request->get_trend->series = wire_text(series);
	request->get_trend->key = wire_text(words->count ? words->items[0] : NULL);
	request->get_trend->page = page_to_message(arena, page);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_TREND, &response, err) < 0)
		return -1;
	trend = trend_from_message(arena, response->trend);
	trend.series = series;
	(wants_json(invocation)  ? trend_as_json
	 : wants_csv(invocation) ? trend_as_csv
	                         : trend_as_text)(&invocation->out, &trend);
	return paging_finish(invocation, page, trend.points.count, trend.next, err);
}

static const struct flag *const flags[] = {&series_flag, &limit_flag, &after_flag, NULL};

const struct command history_command = {
	.name = "history",
	.arguments = "SERIES [STEP]",
	.summary = "a step, or the whole run, over time",
	.details =
		"Shows how long STEP took in each run of the series, with a sparkline. STEP is a\n"
		"key, or a part that only one key has. Without it, shows the wall time.\n",
	.examples = "  lapwing history prod-eu aws_db_instance.main\n",
	.most_words = 2,
	.other_outputs = "csv",
	.flags = flags,
	.run = run_history,
};
