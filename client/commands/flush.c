/* lapwing flush: deliver the runs that wait in the spool. */
#include "client/link/backlog.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/base/json.h"

static void
print_json(struct buffer *out, const struct backlog *backlog)
{
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_begin_array(json, "delivered");
	VEC_EACH(run, &backlog->delivered) {
		json_begin_object(json, NULL);
		json_text(json, "run", run->name);
		json_text(json, "verdict", verdict_name(run->verdict));
		json_end_object(json);
	}
	json_end_array(json);
	json_integer(json, "set_aside", (int64_t)backlog->set_aside);
	json_integer(json, "waiting", (int64_t)backlog->waiting);
	json_close(json);
}

static void
print_text(struct buffer *out, const struct backlog *backlog)
{
	VEC_EACH(run, &backlog->delivered)
		buffer_printf(out, "%s  %s\n", run->name, verdict_name(run->verdict));
	if (backlog->delivered.count + backlog->set_aside + backlog->waiting == 0)
		buffer_puts(out, "No runs wait in the spool.\n");
	else
		buffer_printf(out, "%zu delivered, %zu set aside, %zu still waiting\n",
		              backlog->delivered.count, backlog->set_aside, backlog->waiting);
}

static int
run_flush(struct invocation *invocation, struct err *err)
{
	struct backlog backlog = {.scope = args_get(&invocation->args, &server_flag)
	                                           ? BACKLOG_REDIRECT
	                                           : BACKLOG_EACH};

	if (backlog_deliver(invocation, &backlog, err) < 0)
		return -1;
	(wants_json(invocation) ? print_json : print_text)(&invocation->out, &backlog);
	if (backlog.waiting + backlog.set_aside > 0)
		invocation->status = EXIT_ERROR;
	*err = backlog.failure;
	return err->kind == ERR_NONE ? 0 : -1;
}

static const struct flag *const flags[] = {&spool_flag, NULL};

const struct command flush_command = {
	.name = "flush",
	.arguments = "",
	.summary = "deliver the runs that were spooled while the server was away",
	.details =
		"Sends each spooled run, oldest first, to the server that it was meant for. With\n"
		"--server, all go to that one instead. Exits with 2 unless all were delivered.\n",
	.examples = "  lapwing flush\n",
	.flags = flags,
	.run = run_flush,
};
