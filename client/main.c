/* lapwing: finds the command, reads its flags and runs it. */
#include <unistd.h>

#include "client/commands.h"
#include "client/output.h"
#include "client/settings.h"
#include "core/base/version.h"

static int
refuse_command(struct arena *arena, const char *name, struct err *err)
{
	const char *meant = command_nearest(arena, name);

	if (!meant && access(name, F_OK) == 0)
		return err_set(err, ERR_INVALID, "name a command first, as in `lapwing show %s`",
		               name);
	if (meant)
		return err_set(err, ERR_INVALID,
		               "unknown command '%s' (did you mean %s?); see `lapwing --help`",
		               name, meant);
	return err_set(err, ERR_INVALID, "unknown command '%s'; see `lapwing --help`", name);
}

/* Without the dashes, a flag such as Ansible's -l would be taken for ours. */
static int
check_dashes(const struct invocation *invocation, const struct command *command, struct err *err)
{
	const struct args *args = &invocation->args;

	if (command && command->takes_command && args->words.count > args->words_after_dashes)
		return err_set(err, ERR_INVALID, "put -- before the command: %s",
		               command_usage(invocation->arena, command));
	return 0;
}

static int
check_usage(const struct invocation *invocation, const struct command *command, struct err *err)
{
	struct arena *arena = invocation->arena;
	const struct flag *other =
		args_find_other(&invocation->args, command_flags(arena, command));
	size_t words = invocation->args.words.count;
	const char *example = command->examples + strspn(command->examples, " ");

	if (other)
		return err_set(err, ERR_INVALID, "%s has no flag --%s; see `lapwing %s --help`",
		               command->name, other->name, command->name);
	if (words < command->least_words || words > command->most_words)
		return err_set(err, ERR_INVALID, "too %s arguments; usage: %s, as in `%.*s`",
		               words < command->least_words ? "few" : "many",
		               command_usage(arena, command), (int)strcspn(example, "\n"), example);
	return 0;
}

static int
choose_output(struct invocation *invocation, const struct command *command, struct err *err)
{
	const char *name = args_get(&invocation->args, &output_flag);

	invocation->style = output_style(&invocation->args);
	if (name && strpbrk(name, "./"))
		return err_set(err, ERR_INVALID,
		               "-o takes a format, not a file; write `-o FORMAT > %s`", name);
	if (renderer_find(name ? name : "text", &invocation->renderer, err) < 0)
		return -1;
	if (!command->any_output && invocation->renderer != &text_renderer &&
	    !wants_json(invocation) &&
	    !str_has(str_of(command->other_outputs), invocation->renderer->name))
		return err_set(err, ERR_INVALID, "%s writes %s%stext or json only", command->name,
		               command->other_outputs ? command->other_outputs : "",
		               command->other_outputs ? ", " : "");
	return 0;
}

static const char *
take_word(text_list *words)
{
	if (words->count == 0)
		return NULL;
	words->count--;
	return *words->items++;
}

/* Flags may come before the command's name, so those of all commands are read at first. */
static int
run(struct invocation *invocation, int argc, char **argv, struct err *err)
{
	struct arena *arena = invocation->arena;
	struct args *args = &invocation->args;
	struct err mistake;
	bool parsed =
		args_parse(arena, command_flags(arena, NULL), argc, argv, args, &mistake) == 0;
	const char *name = take_word(&args->words);
	bool help = name && strcmp(name, "help") == 0;
	const struct command *command;

	if (help)
		name = take_word(&args->words);
	help |= args_get(args, &help_flag) != NULL;
	command = name ? command_find(name) : NULL;
	if (check_dashes(invocation, command, err) < 0)
		return -1;
	if (!parsed)
		return err_set(err, ERR_INVALID, "%s; see `lapwing %s%s--help`", mistake.text,
		               command ? command->name : "", command ? " " : "");
	if (args_get(args, &version_flag)) {
		buffer_puts(&invocation->out, "lapwing " LAPWING_VERSION "\n");
		return 0;
	}
	if (!name) {
		commands_describe(&invocation->out);
		return help ? 0 : err_set(err, ERR_INVALID, "name a command");
	}
	if (!command)
		return refuse_command(arena, name, err);
	if (help) {
		command_describe(arena, &invocation->out, command);
		return 0;
	}
	if (check_usage(invocation, command, err) < 0)
		return -1;
	if (choose_output(invocation, command, err) < 0) {
		if (!command->takes_command)
			return -1;
		output_notice("warning: %s; the command runs all the same", err->text);
		invocation->renderer = &text_renderer;
	}
	if (!command->loads_settings && settings_load(arena, args, &invocation->settings, err) < 0)
		return -1;
	return command->run(invocation, err);
}

int
main(int argc, char **argv)
{
	struct invocation invocation = {.arena = arena_open()};
	struct err err, write_err;
	bool failed = run(&invocation, argc, argv, &err) < 0;
	bool unwritten = output_flush(&invocation, &write_err) < 0;

	if (failed || unwritten)
		output_notice("%s", failed ? err.text : write_err.text);
	buffer_free(&invocation.out);
	arena_close(invocation.arena);
	return failed || unwritten ? EXIT_ERROR : invocation.status;
}
