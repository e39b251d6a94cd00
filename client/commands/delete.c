/* lapwing delete: remove a stored run, or a whole series. */
#include "client/link/rpc.h"
#include "client/output.h"
#include "core/model/series.h"

static int
run_delete(struct invocation *invocation, struct err *err)
{
	const char *word = invocation->args.words.items[0];
	struct arena *arena = invocation->arena;
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_REMOVE);
	Wire__Response *response;
	struct run_name name;
	bool one_run = run_name_parse(arena, word, &name);

	/* A request may be sent twice, and "latest" would then name two runs. */
	if (one_run && name.selector != SELECT_NUMBER)
		return err_set(err, ERR_INVALID,
		               "name the run by its number; see `lapwing runs %s`", name.series);
	if (!one_run && strchr(word, '@'))
		return err_set(err, ERR_INVALID, "delete takes one run, as SERIES@7, or a series");
	if (!one_run && series_check_name(word, err) < 0)
		return -1;
	request->remove = WIRE_NEW(arena, remove);
	request->remove->series = wire_text(one_run ? name.series : word);
	request->remove->what_case =
		one_run ? WIRE__REMOVE__WHAT_NUMBER : WIRE__REMOVE__WHAT_WHOLE_SERIES;
	if (one_run)
		request->remove->number = name.number;
	else
		request->remove->whole_series = true;
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_DONE, &response, err) < 0)
		return -1;
	output_done(invocation, "deleted", word,
	            arena_printf(arena,
	                         one_run ? "Deleted the run %s."
	                                 : "Deleted the series %s, with its runs and alerts.",
	                         word));
	return 0;
}

const struct command delete_command = {
	.name = "delete",
	.arguments = "SERIES@N|SERIES",
	.summary = "delete a run, or a series with its runs and alerts",
	.details = "Deletes a stored run, whose number is not used again, or a whole series. A "
		   "series\n"
		   "outlasts its runs until it is deleted itself. Neither can be undone.\n",
	.examples = "  lapwing delete prod-eu@42\n",
	.least_words = 1,
	.most_words = 1,
	.run = run_delete,
};
