/* lapwing alerts: list alerts, or follow them as they change. */
#include "client/follow.h"
#include "client/paging.h"
#include "client/rpc.h"
#include "client/settings.h"
#include "core/report/lists.h"

static const struct flag open_flag = {"open", NULL, "only open and acknowledged alerts"};
static const struct flag follow_flag = {"follow", NULL, "wait, and print each change of an alert",
                                        'f'};

static int
list_alerts(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_LIST_ALERTS);
	Wire__ListAlerts *query = WIRE_NEW(arena, list_alerts);
	Wire__Response *response;
	struct alert_page list;
	struct page page;

	if (paging_from_args(invocation, &page, err) < 0)
		return -1;
	query->series = wire_text(args_get(&invocation->args, &series_flag));
	query->page = page_to_message(arena, page);
	WIRE_SET(query, live_only, args_get(&invocation->args, &open_flag) != NULL);
	request->list_alerts = query;
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_ALERTS, &response, err) < 0)
		return -1;
	list = alert_page_from_message(arena, response->alerts);
	(wants_json(invocation) ? alerts_as_json : alerts_as_text)(&invocation->out, &list);
	paging_hint(invocation, page, list.alerts.count, list.next);
	return 0;
}

static int
run_alerts(struct invocation *invocation, struct err *err)
{
	const struct args *args = &invocation->args;

	if (!args_get(args, &follow_flag)) {
		if (args_get(args, &cursor_file_flag))
			return err_set(err, ERR_INVALID, "--cursor-file goes with --follow");
		return list_alerts(invocation, err);
	}
	if (args_get(args, &open_flag))
		return err_set(err, ERR_INVALID, "--follow prints every change; leave out --open");
	return follow_alerts(invocation, err);
}

static const struct flag *const flags[] = {
	&series_flag, &open_flag, &follow_flag, &cursor_file_flag, &limit_flag, &after_flag, NULL};

const struct command alerts_command = {
	.name = "alerts",
	.arguments = "",
	.summary = "list alerts, or follow them",
	.details =
		"Lists confirmed regressions. With --follow it prints those that are open and "
		"then\n"
		"every change, until it is stopped or has printed --limit of them. It outlasts a\n"
		"restart of the server; with --cursor-file or --after, also one of its own.\n",
	.examples = "  lapwing alerts --open\n"
		    "  lapwing alerts --follow --cursor-file alerts.cursor -o json\n",
	.flags = flags,
	.run = run_alerts,
};
