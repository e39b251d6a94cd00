#include "parsers/formats/script/execution.h"

/* After so long a silence with no command at work, a script's first command begins it anew, */
#define SHORTEST_PAUSE MINUTE
/* and after this, any command does. */
#define LONGEST_PAUSE (2 * HOUR)

enum {
	/* With no pause, a script begins anew where so many of its first marks come again. */
	TELLING_MARKS = 4
};

/* For lines that come in order. `next` starts at 0. */
static bool
is_inside_run(const tenant_list *tenants, uint32_t line, size_t *next, uint32_t *reach)
{
	for (; *next < tenants->count && tenants->items[*next].first_line < line; ++*next)
		*reach = MAX(*reach, tenants->items[*next].last_line);
	return line < *reach;
}

/*
 * A "+ " inside a tool's run is a line of a diff, unless it runs a file or a program that the
 * script is seen to run elsewhere. A heading or a list of packages that a traced command prints is
 * that command's own.
 */
void
marks_sift(struct arena *arena, mark_list *marks, const tenant_list *tenants)
{
	bool *inside = ARENA_ARRAY(arena, bool, marks->count), in_command = false, in_list = false;
	struct map programs = {0};
	size_t next = 0, kept = 0;
	uint32_t reach = 0;

	VEC_EACH(mark, marks) {
		inside[mark - marks->items] = is_inside_run(tenants, mark->line, &next, &reach);
		if (mark->program && !inside[mark - marks->items])
			*map_slot_borrowed(arena, &programs, str_of(mark->program)) = mark;
	}
	VEC_EACH(mark, marks) {
		bool known = mark->program && (str_starts(str_of(mark->key), "./") ||
		                               map_get(&programs, str_of(mark->program)));
		bool is_output = mark->rank == RANK_COMMAND
		                         ? mark->depth > 0 && inside[mark - marks->items] && !known
		                         : mark->rank == RANK_HEADING && in_command;

		in_list = mark->may_be_package && kept > 0 &&
		          (in_list || str_ends(str_of(marks->items[kept - 1].last_words), ":"));
		is_output |= in_list;
		if (is_output && kept > 0) {
			marks->items[kept - 1].until = mark->until;
			marks->items[kept - 1].last_line = mark->last_line;
			marks->items[kept - 1].last_words = mark->last_words;
		} else if (!is_output) {
			in_command = mark->depth > 0 && mark->kind == MARK_STEP;
			marks->items[kept++] = *mark;
		}
	}
	marks->count = kept;
}

static bool
repeats_beginning(const struct mark *first, const struct mark *mark, const struct mark *end)
{
	if (end - mark < TELLING_MARKS || mark - first < TELLING_MARKS - 1 ||
	    mark_runs(mark - 1, "sleep"))
		return false;
	for (size_t i = 0; i < TELLING_MARKS; i++) {
		if (mark[i].likeness != first[i].likeness || mark[i].kind == MARK_LOOP)
			return false;
	}
	return true;
}

/* `rested` says that the mark before it began nothing that may still have been at work. */
static bool
mark_begins_anew(const struct mark *first, const struct mark *mark, const struct mark *end,
                 bool rested)
{
	msec pause = msec_sub(mark->stamp.at, mark[-1].until.at);

	if (msec_known(pause) && pause >= LONGEST_PAUSE && rested)
		return true;
	if (mark->likeness != first->likeness)
		return false;
	return repeats_beginning(first, mark, end) ||
	       (msec_known(pause) &&
	        (pause < -SHORTEST_PAUSE || pause >= (rested ? SHORTEST_PAUSE : HOUR)));
}

/* With no marks, the tool that came first comes again after a pause, or after its other tools. */
static bool
run_begins_anew(const struct tenant *first, const struct tenant *tenant)
{
	const struct draft *before = tenant[-1].draft;
	msec pause = before->dated && tenant->draft->dated
	                     ? msec_sub(tenant->draft->start, before->end)
	                     : MSEC_UNKNOWN;

	return msec_known(pause) && (pause >= LONGEST_PAUSE || pause < -LONGEST_PAUSE ||
	                             (pause >= 10 * MINUTE && tenant->guest == first->guest &&
	                              tenant[-1].guest != first->guest));
}

/* Moves all that comes before `line` from `rest` to an execution of its own. */
static void
split_off(struct arena *arena, struct execution *rest, uint32_t line, execution_list *found)
{
	struct execution part = {
		{rest->marks.items}, {rest->tenants.items}, .stamped = rest->stamped};

	for (; rest->marks.count > 0 && rest->marks.items->line < line; part.marks.count++)
		rest->marks = (mark_list){rest->marks.items + 1, rest->marks.count - 1};
	for (; rest->tenants.count > 0 && rest->tenants.items->first_line < line;
	     part.tenants.count++)
		rest->tenants = (tenant_list){rest->tenants.items + 1, rest->tenants.count - 1};
	*VEC_PUSH(arena, found) = part;
}

void
executions_find(struct arena *arena, struct execution whole, execution_list *found)
{
	struct execution rest = whole;
	size_t next = 0;

	for (size_t i = 1; i < whole.marks.count; i++) {
		const struct mark *mark = &whole.marks.items[i];
		bool rested = mark[-1].kind != MARK_STEP;

		for (; next < whole.tenants.count &&
		       whole.tenants.items[next].first_line < mark->line;
		     next++)
			rested |= whole.tenants.items[next].last_line > mark[-1].line;
		if (mark_begins_anew(rest.marks.items, mark, whole.marks.items + whole.marks.count,
		                     rested))
			split_off(arena, &rest, mark->line, found);
	}
	for (size_t i = 1; whole.marks.count == 0 && i < whole.tenants.count; i++) {
		if (rest.tenants.items < &whole.tenants.items[i] &&
		    run_begins_anew(rest.tenants.items, &whole.tenants.items[i]))
			split_off(arena, &rest, whole.tenants.items[i].first_line, found);
	}
	*VEC_PUSH(arena, found) = rest;
}

bool
execution_is_script(const struct execution *execution, const struct log_options *options)
{
	const tenant_list *tenants = &execution->tenants;
	size_t commands = 0, deployments = 0;
	bool several_tools = false, timed = false;

	VEC_EACH(mark, &execution->marks) {
		/* A substitution only prepares a command. */
		if (mark->depth > 1)
			continue;
		if (commands == 0 && mark->kind == MARK_STEP && tenants->count > 0)
			commands += tenants->items[0].last_line < mark->line;
		commands += mark->kind == MARK_STEP;
		timed |= mark->stamp.kind != STAMP_NONE;
	}
	VEC_EACH(tenant, tenants) {
		several_tools |= tenant->guest->tool.format != tenants->items[0].guest->tool.format;
		deployments += tenant->draft->kind != RUN_AUXILIARY;
	}
	if (execution->observed)
		return commands > 1 || tenants->count > 0;
	if (options->begins_script || options->format == &script_format)
		return commands + tenants->count > 0;
	if (options->process && (tenants->count > 1 || (tenants->count == 0 && commands > 0)))
		return true;
	/* Commands with no times add nothing to one deployment. */
	return several_tools || (commands > 1 && (timed || deployments > 1));
}
