/* lapwing: finds the command, reads its flags and runs it. */
#include "client/output.h"
#include "client/settings.h"
#include "client/token.h"
#include "core/base/version.h"

extern const struct command show_command;
extern const struct command diff_command;
extern const struct command submit_command;
extern const struct command run_command;
extern const struct command flush_command;
extern const struct command series_command;
extern const struct command runs_command;
extern const struct command history_command;
extern const struct command baseline_command;
extern const struct command alerts_command;
extern const struct command delete_command;
extern const struct command rename_command;
extern const struct command replay_command;
extern const struct command formats_command;

static const struct command *const commands[] = {
	&show_command,   &diff_command,   &submit_command,  &run_command,      &flush_command,
	&series_command, &runs_command,   &history_command, &baseline_command, &alerts_command,
	&delete_command, &rename_command, &replay_command,  &formats_command,
};

static const struct flag output_flag = {
	"output", "FORMAT",
	"text (default) or json; for reports also html, markdown, junit, csv, trace, otlp", 'o'};
static const struct flag help_flag = {"help", NULL, "print this help", 'h'};
static const struct flag version_flag = {"version", NULL, "print the version"};
static const struct flag *const common_flags[] = {&output_flag, &server_flag,     &ca_flag,
                                                  &token_flag,  &token_file_flag, &config_flag,
                                                  &help_flag,   &version_flag,    NULL};

typedef VEC(const struct flag *) flag_list;

static void
add_flags(struct arena *arena, flag_list *list, const struct flag *const *flags)
{
	for (; flags && *flags; flags++) {
		bool listed = false;

		VEC_EACH(flag, list)
			listed |= *flag == *flags;
		if (!listed)
			*VEC_PUSH(arena, list) = *flags;
	}
}

/* The flags of one command or, with NULL, of all. */
static const struct flag *const *
flags_of(struct arena *arena, const struct command *command)
{
	flag_list list = {0};

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (!command || command == commands[i])
			add_flags(arena, &list, commands[i]->flags);
	}
	add_flags(arena, &list, common_flags);
	*VEC_PUSH(arena, &list) = NULL;
	return list.items;
}

static void
describe_all(struct buffer *out)
{
	buffer_puts(out, "Usage: lapwing COMMAND [FLAGS] [ARGUMENTS]\n\n"
	                 "Tells why a deployment got slower, from its logs.\n\nCommands:\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		buffer_printf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	buffer_puts(out, "\n" RUN_HELP "\nExample:\n  lapwing diff monday.log tuesday.log\n\n"
	                 "`lapwing COMMAND --help` tells more.\n");
}

static void
describe(struct arena *arena, struct buffer *out, const struct command *command)
{
	buffer_printf(out, "Usage: lapwing %s [FLAGS] %s\n\n%s\nFlags:\n", command->name,
	              command->arguments, command->details);
	flags_describe(out, flags_of(arena, command));
	buffer_printf(out, "\nExample:\n%s", command->examples);
}

static int
find_command(const char *name, const struct command **command, struct err *err)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		*command = commands[i];
		if (strcmp(name, commands[i]->name) == 0)
			return 0;
	}
	return err_set(err, ERR_INVALID, "unknown command '%s'; see `lapwing --help`", name);
}

static int
check_usage(const struct invocation *invocation, const struct command *command, struct err *err)
{
	const struct flag *const *allowed = flags_of(invocation->arena, command);
	size_t words = invocation->args.words.count;

	VEC_EACH(use, &invocation->args.flags) {
		const struct flag *const *flag = allowed;

		while (*flag && *flag != use->flag)
			flag++;
		if (!*flag)
			return err_set(err, ERR_INVALID,
			               "%s has no flag --%s; see `lapwing %s --help`",
			               command->name, use->flag->name, command->name);
	}
	if (words < command->least_words || words > command->most_words)
		return err_set(err, ERR_INVALID, "too %s arguments; usage: lapwing %s [FLAGS] %s",
		               words < command->least_words ? "few" : "many", command->name,
		               command->arguments);
	return 0;
}

static int
choose_output(struct invocation *invocation, const struct command *command, struct err *err)
{
	const char *name = args_get(&invocation->args, &output_flag);

	invocation->style = output_style(&invocation->args);
	if (renderer_find(name ? name : "text", &invocation->renderer, err) < 0)
		return -1;
	if (!command->any_output && invocation->renderer != &text_renderer &&
	    !wants_json(invocation))
		return err_set(err, ERR_INVALID, "%s writes text or json only", command->name);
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
	const struct command *command;
	const char *name;
	bool help;

	if (args_parse(arena, flags_of(arena, NULL), argc, argv, args, err) < 0)
		return err_set(err, ERR_INVALID, "%s; see `lapwing --help`",
		               arena_str(arena, str_of(err->text)));
	name = take_word(&args->words);
	help = name && strcmp(name, "help") == 0;
	if (help)
		name = take_word(&args->words);
	help |= args_get(args, &help_flag) != NULL;
	if (args_get(args, &version_flag)) {
		buffer_puts(&invocation->out, "lapwing " LAPWING_VERSION "\n");
		return 0;
	}
	if (!name) {
		describe_all(&invocation->out);
		return help ? 0 : err_set(err, ERR_INVALID, "name a command");
	}
	if (find_command(name, &command, err) < 0)
		return -1;
	if (help) {
		describe(arena, &invocation->out, command);
		return 0;
	}
	if (check_usage(invocation, command, err) < 0 ||
	    choose_output(invocation, command, err) < 0 ||
	    (!command->loads_settings &&
	     settings_load(arena, args, &invocation->settings, err) < 0))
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
