/* lapwing report: what a period's deployments cost, and what would save the most. */
#include "client/link/rpc.h"
#include "client/load.h"
#include "client/output.h"
#include "client/settings.h"
#include "proto/period.h"

static const struct flag side_by_side_flag = {"side-by-side", NULL,
                                              "compare up to 8 series step by step"};

static int
run_report(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	const struct args *args = &invocation->args;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_GET_REPORT);
	struct period period = {args_get(args, &series_flag),
	                        .side_by_side = args_get(args, &side_by_side_flag) != NULL};
	struct period_report report;
	Wire__Response *response;

	if (period_from_args(args, &period.since, &period.until, err) < 0)
		return -1;
	period.since = period.since ? period.since : MSEC_UNKNOWN;
	period.until = period.until ? period.until : MSEC_UNKNOWN;
	request->get_report = WIRE_NEW(arena, get_report);
	request->get_report->pattern = wire_text(period.pattern);
	WIRE_SET_TIME(request->get_report, since_ms, period.since);
	WIRE_SET_TIME(request->get_report, until_ms, period.until);
	WIRE_SET(request->get_report, side_by_side, period.side_by_side);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_REPORT, &response, err) < 0)
		return -1;
	report = report_from_message(arena, response->report, period);
	invocation->renderer->period(&invocation->out, &report, &invocation->style);
	return 0;
}

static const struct flag *const flags[] = {&series_flag,       &since_flag,     &until_flag,
                                           &side_by_side_flag, &all_steps_flag, NULL};

static const struct flag_help own_help[] = {
	{&series_flag, "only the series that match, such as 'prod-*'"},
	{&since_flag, "from this date or time, or so long ago, such as 30d"},
	{&until_flag, "before this date or time"},
	{&all_steps_flag, "list every series, saving and step"},
	{0},
};

const struct command report_command = {
	.name = "report",
	.arguments = "",
	.summary = "what a period cost, and what to fix first",
	.details = "Gives each series' runs, failures, median, 90th percentile, trend and time "
		   "lost to\n"
		   "regressions. Then it ranks steps by what halving them would have saved.\n",
	.examples = "  lapwing report --since 30d\n"
		    "  lapwing report --series 'prod-*' --side-by-side -o markdown\n",
	.other_outputs = "csv, markdown",
	.flags = flags,
	.own_help = own_help,
	.run = run_report,
};
