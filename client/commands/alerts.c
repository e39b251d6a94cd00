/* lapwing alerts: list alerts, follow them as they change, or act on one. */
#include <stdlib.h>

#include "client/link/follow.h"
#include "client/link/rpc.h"
#include "client/paging.h"
#include "client/settings.h"
#include "core/export/lists_json.h"

static const struct flag open_flag = {"open", NULL, "only open and acknowledged alerts"};

static const struct flag note_flag = {"note", "TEXT", "with ack, accept or dismiss: say why"};

static int
list_alerts(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_LIST_ALERTS);
	Wire__ListAlerts *query = WIRE_NEW(arena, list_alerts);
	Wire__Response *response;
	struct alert_page list;
	struct paging page;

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
	return paging_finish(invocation, page, list.alerts.count, list.next, err);
}

static int
change_alert(struct invocation *invocation, struct err *err)
{
	const text_list *words = &invocation->args.words;
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_CHANGE_ALERT);
	enum alert_state state;
	struct str id_text = str_of(words->count == 2 ? words->items[1] : NULL);
	Wire__Response *response;
	struct alert_page list;
	int64_t id;

	if (!alert_verb_parse(words->items[0], &state) || !str_take_number(&id_text, &id) ||
	    id_text.len > 0)
		return err_set(err, ERR_INVALID,
		               "usage: lapwing alerts ack|accept|dismiss ID; to list the alerts of "
		               "one series, pass --series NAME");
	request->change_alert = WIRE_NEW(arena, change_alert);
	WIRE_SET(request->change_alert, id, id);
	WIRE_SET(request->change_alert, state, (Wire__Alert__State)state);
	request->change_alert->note = wire_text(args_get(&invocation->args, &note_flag));
	request->change_alert->by = getenv("USER");
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_ALERTS, &response, err) < 0)
		return -1;
	list = alert_page_from_message(arena, response->alerts);
	(wants_json(invocation) ? alerts_as_json : alerts_as_text)(&invocation->out, &list);
	return 0;
}

static int
run_alerts(struct invocation *invocation, struct err *err)
{
	const struct args *args = &invocation->args;

	if (args->words.count > 0)
		return change_alert(invocation, err);
	if (args_get(args, &note_flag))
		return err_set(err, ERR_INVALID, "--note goes with ack, accept or dismiss");

	if (!args_get(args, &follow_flag)) {
		if (args_get(args, &cursor_file_flag))
			return err_set(err, ERR_INVALID, "--cursor-file goes with --follow");
		return list_alerts(invocation, err);
	}
	if (args_get(args, &open_flag))
		return err_set(err, ERR_INVALID, "--follow prints every change; leave out --open");
	return follow_alerts(invocation, err);
}

static const struct flag *const flags[] = {&series_flag,      &open_flag,  &follow_flag,
                                           &cursor_file_flag, &limit_flag, &after_flag,
                                           &note_flag,        NULL};

static const struct flag_help own_help[] = {
	{&series_flag, "only the alerts of this series"},
	{&follow_flag, "print the open alerts, and then each change"},
	{0},
};

const struct command alerts_command = {
	.name = "alerts",
	.arguments = "[ack|accept|dismiss ID]",
	.most_words = 2,
	.summary = "list alerts, follow them, or act on one",
	.details = "Lists confirmed regressions. --follow prints the open ones and then every\n"
		   "change, until it is stopped or has printed --limit of them. It outlasts a\n"
		   "restart of the server; with --cursor-file or --after, also one of its own.\n\n"
		   "ack says that someone is on it. accept makes the slow time the usual one.\n"
		   "dismiss ends it as a false alarm.\n",
	.examples = "  lapwing alerts --open\n"
		    "  lapwing alerts accept 3 --note 'the database is now multi-zone'\n"
		    "  lapwing alerts --follow --cursor-file alerts.cursor -o json\n",
	.flags = flags,
	.own_help = own_help,
	.run = run_alerts,
};
