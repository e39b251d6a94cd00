/* lapwing rename: give a series another name. */
#include "client/link/rpc.h"
#include "client/output.h"

static int
run_rename(struct invocation *invocation, struct err *err)
{
	const text_list *words = &invocation->args.words;
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_RENAME);
	Wire__Response *response;

	request->rename = WIRE_NEW(arena, rename);
	request->rename->series = wire_text(words->items[0]);
	request->rename->new_name = wire_text(words->items[1]);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_DONE, &response, err) < 0)
		return -1;
	output_done(invocation, "renamed", words->items[1],
	            arena_printf(arena, "Renamed the series %s to %s.", words->items[0],
	                         words->items[1]));
	return 0;
}

const struct command rename_command = {
	.name = "rename",
	.arguments = "OLD NEW",
	.summary = "rename a series",
	.details =
		"Renames a series, which keeps its runs, baseline and alerts. Patterns in tokens\n"
		"and in the server's settings then apply by the new name.\n",
	.examples = "  lapwing rename prod prod-eu\n",
	.least_words = 2,
	.most_words = 2,
	.run = run_rename,
};
