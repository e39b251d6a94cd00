/* lapwing baseline: see and change the runs that a series is judged against. */
#include <inttypes.h>

#include "client/link/rpc.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/export/lists_json.h"
#include "proto/lists.h"

struct selection {
	const char *series;
	VEC(int64_t) numbers;
};

/* "7" or "1-10". */
static int
add_numbers(struct arena *arena, struct selection *selection, struct str text, struct err *err)
{
	struct str rest = text;
	int64_t first = 0, last;
	bool valid = str_take_number(&rest, &first);

	last = first;
	if (valid && str_take(&rest, "-"))
		valid = str_take_number(&rest, &last);
	if (!valid || rest.len > 0 || last < first)
		return err_set(err, ERR_INVALID,
		               "'%.*s' is not a run's number, or a range such as 1-10",
		               STR_ARG(text));
	if (last - first + (int64_t)selection->numbers.count >= MAX_BASELINE_RUNS)
		return err_set(err, ERR_LIMIT, "name at most %d runs", MAX_BASELINE_RUNS);
	while (first <= last)
		*VEC_PUSH(arena, &selection->numbers) = first++;
	return 0;
}

/* Takes "SERIES@1 SERIES@2" as well as "SERIES 1 2". */
static int
read_selection(struct invocation *invocation, struct selection *selection, struct err *err)
{
	const text_list *words = &invocation->args.words;

	selection->series = args_get(&invocation->args, &series_flag);
	for (size_t i = 1; i < words->count; i++) {
		struct str numbers = str_of(words->items[i]), series;

		if (str_take_until(&numbers, "@", &series)) {
			if (selection->series && !str_is(series, selection->series))
				return err_set(err, ERR_INVALID, "the runs must be of one series");
			selection->series = arena_str(invocation->arena, series);
		} else if (!selection->series) {
			selection->series = words->items[i];
			continue;
		}
		if (add_numbers(invocation->arena, selection, numbers, err) < 0)
			return -1;
	}
	if (!selection->series)
		selection->series = invocation->settings.series;
	if (!selection->series)
		return err_set(err, ERR_INVALID, "name a series; `lapwing series` lists them");
	return series_check_name(selection->series, err);
}

static int
make_request(struct arena *arena, const char *verb, const struct selection *selection,
             Wire__Request **request, struct err *err)
{
	enum baseline_action action;
	Wire__ChangeBaseline *change = WIRE_NEW(arena, change_baseline);

	if (!baseline_action_parse(verb, &action)) {
		*request = rpc_new_request(arena, WIRE__REQUEST__CALL_LIST_RUNS);
		(*request)->list_runs = WIRE_NEW(arena, list_runs);
		(*request)->list_runs->series = wire_text(selection->series);
		WIRE_SET((*request)->list_runs, baseline, true);
		return selection->numbers.count
		               ? err_set(err, ERR_INVALID, "show takes a series alone")
		               : 0;
	}
	change->series = wire_text(selection->series);
	WIRE_SET(change, action, (Wire__ChangeBaseline__Action)action);
	change->numbers = selection->numbers.items;
	change->n_numbers = selection->numbers.count;
	*request = rpc_new_request(arena, WIRE__REQUEST__CALL_CHANGE_BASELINE);
	(*request)->change_baseline = change;
	return 0;
}

static int
check_verb(const char *verb, struct err *err)
{
	enum baseline_action action;

	if (strcmp(verb, "show") == 0 || baseline_action_parse(verb, &action))
		return 0;
	return err_set(err, ERR_INVALID,
	               "'%s' is none of show, pin, unpin, exclude and include; one of them comes "
	               "first, as in `lapwing baseline show SERIES`",
	               verb);
}

/* The runs that are pinned, where the change may drop some without being asked to. */
static struct run_page
pins_at_risk(struct invocation *invocation, const char *verb, const struct selection *selection)
{
	Wire__Response *response;
	Wire__Request *request;
	struct err ignored;

	if ((strcmp(verb, "pin") != 0 && strcmp(verb, "exclude") != 0) ||
	    make_request(invocation->arena, "show", &(struct selection){selection->series},
	                 &request, &ignored) < 0 ||
	    rpc_call(invocation, invocation->arena, request, WIRE__RESPONSE__RESULT_RUNS, &response,
	             &ignored) < 0)
		return (struct run_page){0};
	return run_page_from_message(invocation->arena, response->runs);
}

static void
warn_of_lost_pins(const struct run_page *before, const struct run_page *after)
{
	struct buffer lost = {0};

	VEC_EACH(old, &before->runs) {
		bool kept = !old->pinned;

		VEC_EACH(run, &after->runs)
			kept |= run->number == old->number && run->pinned;
		if (!kept)
			buffer_printf(&lost, " %" PRId64, old->number);
	}
	if (lost.len > 0)
		output_notice("warning: these runs are no longer pinned:%.*s",
		              STR_ARG(buffer_str(&lost)));
	buffer_free(&lost);
}

static int
run_baseline(struct invocation *invocation, struct err *err)
{
	struct arena *arena = invocation->arena;
	const char *verb = invocation->args.words.items[0];
	struct selection selection = {0};
	Wire__Response *response;
	Wire__Request *request;
	struct run_page before, runs;

	if (check_verb(verb, err) < 0 || read_selection(invocation, &selection, err) < 0 ||
	    make_request(arena, verb, &selection, &request, err) < 0)
		return -1;
	before = pins_at_risk(invocation, verb, &selection);
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_RUNS, &response, err) < 0)
		return -1;
	runs = run_page_from_message(arena, response->runs);
	warn_of_lost_pins(&before, &runs);
	(wants_json(invocation) ? runs_as_json : baseline_as_text)(&invocation->out,
	                                                           selection.series, &runs);
	return 0;
}

static const struct flag *const flags[] = {&series_flag, NULL};

const struct command baseline_command = {
	.name = "baseline",
	.arguments = "show|pin|unpin|exclude|include SERIES[@N]...",
	.summary = "see or change the runs that a series is judged against",
	.details =
		"show lists the baseline. pin fixes it to the runs named, or as it is now; unpin\n"
		"lets it roll again. exclude keeps runs out of it and out of alerts; include\n"
		"undoes that. Each prints the baseline that results.\n",
	.examples = "  lapwing baseline show prod-eu\n"
		    "  lapwing baseline pin prod-eu@11-20\n"
		    "  lapwing baseline exclude prod-eu@42\n",
	.least_words = 1,
	.most_words = ANY_NUMBER,
	.flags = flags,
	.run = run_baseline,
};
