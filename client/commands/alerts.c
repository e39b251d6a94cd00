/* lapwing alerts: list alerts, follow them as they change, or act on them. */
#include <stdlib.h>

#include "client/link/follow.h"
#include "client/link/rpc.h"
#include "client/output.h"
#include "client/paging.h"
#include "client/settings.h"
#include "core/export/lists_json.h"

static const struct flag open_flag = {"open", NULL, "only open and acknowledged alerts"};

static const struct flag note_flag = {"note", "TEXT", "with ack, accept or dismiss: say why"};

static const struct flag incident_flag = {"incident", "ID",
                                          "the alerts of this incident, to list or to act on"};

static int
list_alerts(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_LIST_ALERTS);
	Wire__ListAlerts *query = WIRE_NEW(arena, list_alerts);
	Wire__Response *response;
	struct alert_page list;
	struct paging page;

	if (paging_from_args(invocation, &page, err) < 0 ||
	    args_get_integer(&invocation->args, &incident_flag, 1, INT64_MAX, &query->incident,
	                     err) < 0)
		return -1;
	query->has_incident = query->incident != 0;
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

static bool
read_ids(struct arena *arena, const text_list *words, number_list *ids)
{
	for (size_t i = 1; i < words->count; i++) {
		struct str text = str_of(words->items[i]);

		if (!str_take_number(&text, VEC_PUSH(arena, ids)) || text.len > 0)
			return false;
	}
	return true;
}

static int
change_alert(struct invocation *invocation, struct err *err)
{
	const text_list *words = &invocation->args.words;
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_CHANGE_ALERT);
	enum alert_state state;
	Wire__Response *response;
	struct alert_page list;
	number_list ids = {0};
	int64_t incident = 0;

	if (args_get_integer(&invocation->args, &incident_flag, 1, INT64_MAX, &incident, err) < 0)
		return -1;
	if (!alert_verb_parse(words->items[0], &state) || !read_ids(arena, words, &ids) ||
	    (ids.count > 0) == (incident != 0))
		return err_set(
			err, ERR_INVALID,
			"usage: lapwing alerts ack|accept|dismiss|reopen ID..., or --incident ID; "
			"to list the alerts of one series, pass --series NAME");
	request->change_alert = WIRE_NEW(arena, change_alert);
	WIRE_SET_IF(ids.count == 1, request->change_alert, id, ids.items[0]);
	WIRE_SET_IF(incident, request->change_alert, incident, incident);
	request->change_alert->ids = ids.items;
	request->change_alert->n_ids = ids.count;
	WIRE_SET(request->change_alert, state, (Wire__Alert__State)state);
	request->change_alert->note = wire_text(args_get(&invocation->args, &note_flag));
	request->change_alert->by = getenv("USER");
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_ALERTS, &response, err) < 0)
		return -1;
	list = alert_page_from_message(arena, response->alerts);
	(wants_json(invocation) ? alerts_as_json : alerts_as_text)(&invocation->out, &list);
	if (state == ALERT_DISMISSED && !wants_json(invocation))
		output_notice("this slow time opens no alert again, under pins for %d runs; "
		              "`lapwing alerts reopen` undoes that",
		              DISMISSAL_RUNS);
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
	if (args_get(args, &open_flag) || args_get(args, &incident_flag))
		return err_set(err, ERR_INVALID,
		               "--follow prints every change; leave out --open and --incident");
	return follow_alerts(invocation, err);
}

static const struct flag *const flags[] = {&series_flag,      &open_flag,     &follow_flag,
                                           &cursor_file_flag, &limit_flag,    &after_flag,
                                           &note_flag,        &incident_flag, NULL};

static const struct flag_help own_help[] = {
	{&series_flag, "only the alerts of this series"},
	{&follow_flag, "print the open alerts, and then each change"},
	{0},
};

const struct command alerts_command = {
	.name = "alerts",
	.arguments = "[ack|accept|dismiss|reopen ID...]",
	.most_words = ANY_NUMBER,
	.summary = "list alerts, follow them, or act on them",
	.details =
		"Lists confirmed regressions. --follow prints the open ones and then every\n"
		"change, until it is stopped or has printed --limit of them. It outlasts a\n"
		"restart of the server; with --cursor-file or --after, also one of its own.\n\n"
		"ack says that someone is on it. accept makes the slow time the usual one.\n"
		"dismiss ends it as a false alarm, and reopen undoes that. Alerts on one step in\n"
		"several series, with onsets within a day, are one incident.\n",
	.examples = "  lapwing alerts --open\n"
		    "  lapwing alerts accept 3 --note 'the database is now multi-zone'\n"
		    "  lapwing alerts ack --incident 3\n"
		    "  lapwing alerts --follow --cursor-file alerts.cursor -o json\n",
	.flags = flags,
	.own_help = own_help,
	.run = run_alerts,
};
