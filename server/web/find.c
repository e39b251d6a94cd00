/* Finds a run by what a person knows of it. */
#include "server/web/pages.h"

enum {
	SHORTEST_COMMIT = 5
};

static bool
is_date(struct str text)
{
	return text.len >= strlen("2000-01-01") && str_only(str_first(text, 4), "0123456789") &&
	       text.data[4] == '-';
}

const char *
find_typed_run(struct call *call, const char *series, const char *typed)
{
	struct arena *arena = call->arena;
	struct str text = str_trim(str_of(typed));
	const char *name = text.len > 0 ? arena_str(arena, text) : NULL, *how;
	struct run_record *record;
	struct run_name wanted;

	if (!name || !series || run_name_parse(arena, name, &wanted))
		return name;
	str_take(&text, "@");
	name = arena_printf(arena, "%s@%.*s", series, STR_ARG(text));
	/* Many digits are a commit, unless there is a run of that number. */
	if (run_name_parse(arena, name, &wanted) &&
	    (wanted.selector != SELECT_NUMBER || text.len < SHORTEST_COMMIT ||
	     service_find_run(call, wanted, &record, &(struct err){0}) == 0))
		return name;
	how = str_take(&text, "#") || str_take(&text, "!") ? "pr"
	      : is_date(text)                              ? "date"
	                                                   : "commit";
	return arena_printf(arena, "%s@%s:%.*s", series, how, STR_ARG(text));
}

int
serve_find(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct run_record *record;
	struct run_name name;
	const char *text = find_typed_run(call, exchange->request.parameters[0],
	                                  input_text(&exchange->request, "q"));

	if (!text || !run_name_parse(call->arena, text, &name) || name.selector == SELECT_BASELINE)
		return err_set(err, ERR_INVALID,
		               "give a run's number, a commit, a date or a pull request, as #42");
	if (service_find_run(call, name, &record, err) < 0)
		return -1;
	return redirect(exchange, arena_printf(exchange->arena, "/runs/%s",
	                                       run_name_text(exchange->arena, name.series,
	                                                     record->summary.number)));
}
