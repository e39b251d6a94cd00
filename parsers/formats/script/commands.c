#include "parsers/formats/script/commands.h"

#include "parsers/formats/script/together.h"

enum {
	/* A loop that polls has at most so many commands, its sleep included. */
	LONGEST_LOOP = 4
};

struct command_lister {
	struct arena *arena;
	script_commands commands;
	const char *folder;          /* of the latest cd */
	const char *folder_user;     /* the program that ran first after it */
	struct map handlers;         /* of traps */
	size_t recent[LONGEST_LOOP]; /* the latest commands that are steps, latest first, plus one
	                              */
	bool in_loop;
	bool tidying;
};

/* A subshell's cd ends unseen, so a folder is taken to hold only while one program runs. */
static void
name_folder(struct command_lister *lister, struct mark *mark)
{
	if (mark->kind == MARK_CD) {
		lister->folder = mark->key;
		lister->folder_user = NULL;
	}
	if (!lister->folder || !mark->program)
		return;
	if (lister->folder_user && strcmp(lister->folder_user, mark->program) != 0)
		lister->folder = NULL;
	else
		mark->key = arena_printf(lister->arena, "%s (in %s)", mark->key, lister->folder);
	lister->folder_user = mark->program;
}

/* The log does not say that a trap has fired, but handlers have telling names. */
static void
note_tidying(struct command_lister *lister, struct mark *mark)
{
	static const char *const words[] = {"cleanup", "clean_up", "rollback", "on_err",
	                                    "on_exit", "on_fail",  "teardown"};
	struct str program = str_of(mark->program);

	if (mark->kind == MARK_TRAP && mark->key[0] && strcmp(mark->key, "rm") != 0)
		*map_slot_borrowed(lister->arena, &lister->handlers, str_of(mark->key)) = mark;
	lister->tidying |= program.len > 0 && map_get(&lister->handlers, program);
	mark->tidies_up = lister->tidying || str_is(program, "rm");
	for (size_t i = 0; i < COUNT_OF(words); i++)
		mark->tidies_up |= str_has(program, words[i]);
	mark->tidies_up |= mark->program && str_has(str_of(mark->key), " rollback");
}

static struct script_command *
recent_command(const struct command_lister *lister, size_t back)
{
	return lister->recent[back] ? &lister->commands.items[lister->recent[back] - 1] : NULL;
}

/* What deploys is no part of a loop that polls, even if only a watch shows its steps. */
static bool
holds_step(const struct script_command *command)
{
	static const char *const verbs[] = {" apply", " upgrade", " set ", " restart"};

	for (size_t i = 0; i < COUNT_OF(verbs); i++) {
		if (str_has(str_of(command->mark.key), verbs[i]))
			return true;
	}
	return command->tenants.count > 0 || command->mark.rank != RANK_COMMAND;
}

/* "COMMAND, sleep, COMMAND" is one step with two attempts, however often it goes round. */
static bool
fold_into_loop(struct command_lister *lister, const struct script_command *next)
{
	struct script_command *first = recent_command(lister, 0), *same = NULL;
	size_t back = 0;

	if (holds_step(next) || !first || (!lister->in_loop && !mark_runs(&first->mark, "sleep")))
		return false;
	for (; !same && back < LONGEST_LOOP && recent_command(lister, back); back++) {
		if (holds_step(recent_command(lister, back)))
			return false;
		if (strcmp(recent_command(lister, back)->mark.key, next->mark.key) == 0)
			same = recent_command(lister, back);
	}
	if (!same || (!lister->in_loop && mark_runs(&next->mark, "sleep")))
		return false;
	if (!lister->in_loop) {
		/* The loop's other commands stay known, but are no steps. */
		for (size_t i = 0; i + 1 < back; i++)
			recent_command(lister, i)->attempts = 0;
	}
	same->attempts += same->attempts > 0;
	lister->in_loop = true;
	return true;
}

static void
add_command(struct command_lister *lister, struct script_command command)
{
	bool is_step = command.mark.kind == MARK_STEP;

	if (is_step && fold_into_loop(lister, &command)) {
		command.attempts = 0;
	} else if (is_step) {
		if (lister->in_loop)
			memset(lister->recent, 0, sizeof(lister->recent));
		lister->in_loop = false;
		memmove(lister->recent + 1, lister->recent,
		        sizeof(lister->recent) - sizeof(size_t));
		lister->recent[0] = lister->commands.count + 1;
	}
	*VEC_PUSH(lister->arena, &lister->commands) = command;
}

/* For a run that no command holds. */
static void
add_tool(struct command_lister *lister, const struct tenant *tenant, bool timed)
{
	const struct run *run = tenant->run;
	const struct draft *draft = tenant->draft;
	struct stamp start =
		timed && msec_known(draft->start)
			? (struct stamp){draft->dated ? STAMP_DATED : STAMP_TIME_OF_DAY,
	                                 draft->start, run->resolution}
			: NO_STAMP;
	struct mark mark = {.rank = RANK_COMMAND,
	                    .key = run->format,
	                    .stamp = start,
	                    .until = start,
	                    .line = tenant->first_line,
	                    .last_line = tenant->last_line};
	struct script_command command = {.attempts = 1, .unmarked = true};

	if (run->kind == RUN_AUXILIARY && run->title && !str_has(str_of(run->title), " "))
		mark.key = arena_printf(lister->arena, "%s %s", run->format, run->title);
	mark.until.at = msec_add(start.at, msec_max(run->duration, 0));
	mark.tidies_up = lister->tidying;
	command.mark = mark;
	*VEC_PUSH(lister->arena, &command.tenants) = *tenant;
	add_command(lister, command);
}

static int
compare_last_lines(const void *left, const void *right)
{
	const struct tenant *a = left, *b = right;

	return a->last_line != b->last_line ? COMPARE(a->last_line, b->last_line)
	                                    : COMPARE(a->first_line, b->first_line);
}

script_commands
commands_list(struct arena *arena, const struct execution *execution, bool timed)
{
	struct command_lister lister = {arena};
	tenant_list tenants = execution->tenants;
	mark_list marks = execution->marks;
	size_t next = 0;

	VEC_DETACH(arena, &tenants);
	VEC_SORT(&tenants, compare_last_lines);
	for (;;) {
		struct script_command command = {.attempts = 1};

		for (; next < tenants.count &&
		       (marks.count == 0 || tenants.items[next].last_line < marks.items->line);
		     next++)
			add_tool(&lister, &tenants.items[next], timed);
		if (marks.count == 0)
			return lister.commands;
		command.mark = marks_take_command(arena, &marks);
		name_folder(&lister, &command.mark);
		note_tidying(&lister, &command.mark);
		for (; command.mark.kind == MARK_STEP && next < tenants.count &&
		       (marks.count == 0 || tenants.items[next].last_line < marks.items->line);
		     next++)
			*VEC_PUSH(arena, &command.tenants) = tenants.items[next];
		add_command(&lister, command);
	}
}
