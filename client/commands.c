#include "client/commands.h"

#include "client/link/token.h"
#include "client/settings.h"
#include "core/base/spelling.h"

extern const struct command show_command;
extern const struct command diff_command;
extern const struct command submit_command;
extern const struct command run_command;
extern const struct command flush_command;
extern const struct command import_command;
extern const struct command series_command;
extern const struct command runs_command;
extern const struct command history_command;
extern const struct command report_command;
extern const struct command baseline_command;
extern const struct command alerts_command;
extern const struct command delete_command;
extern const struct command rename_command;
extern const struct command replay_command;
extern const struct command formats_command;

static const struct command *const commands[] = {
	&show_command,   &diff_command,     &submit_command,  &run_command,
	&flush_command,  &series_command,   &runs_command,    &history_command,
	&report_command, &baseline_command, &alerts_command,  &delete_command,
	&rename_command, &replay_command,   &formats_command, &import_command,
};

const struct flag output_flag = {"output", "FORMAT", NULL, 'o'}; /* see describe_outputs */
const struct flag help_flag = {"help", NULL, "print this help", 'h'};
const struct flag version_flag = {"version", NULL, "print the version"};
static const struct flag *const common_flags[] = {&output_flag, &server_flag,     &ca_flag,
                                                  &token_flag,  &token_file_flag, &config_flag,
                                                  &help_flag,   &version_flag,    NULL};

const struct command *
command_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
	}
	return NULL;
}

const char *
command_nearest(struct arena *arena, const char *name)
{
	text_list names = {0};

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		*VEC_PUSH(arena, &names) = commands[i]->name;
	return spelling_nearest(str_of(name), &names);
}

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

const struct flag *const *
command_flags(struct arena *arena, const struct command *command)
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

const char *
command_usage(struct arena *arena, const struct command *command)
{
	return arena_printf(arena, "lapwing %s [FLAGS]%s%s", command->name,
	                    command->arguments[0] ? " " : "", command->arguments);
}

static const char *
describe_outputs(struct arena *arena)
{
	const char *text = "text (default) or json; for a run or diff also", *separator = " ";

	for (const struct renderer *const *renderer = renderers; *renderer; renderer++) {
		if (*renderer == &text_renderer || *renderer == &json_renderer)
			continue;
		text = arena_printf(arena, "%s%s%s", text, separator, (*renderer)->name);
		separator = ", ";
	}
	return text;
}

static const char *
help_for(struct arena *arena, const struct command *command, const struct flag *flag)
{
	for (const struct flag_help *own = command->own_help; own && own->flag; own++) {
		if (own->flag == flag)
			return own->help;
	}
	return flag == &output_flag ? describe_outputs(arena) : flag->help;
}

void
command_describe(struct arena *arena, struct buffer *out, const struct command *command)
{
	buffer_printf(out, "Usage: %s\n\n%s\nFlags:\n", command_usage(arena, command),
	              command->details);
	for (const struct flag *const *flag = command_flags(arena, command); *flag; flag++) {
		struct flag shown = **flag;

		shown.help = help_for(arena, command, *flag);
		flags_describe(out, (const struct flag *[]){&shown, NULL});
	}
	buffer_printf(out, "\nExample:\n%s", command->examples);
}

void
commands_describe(struct buffer *out)
{
	buffer_puts(out, "Usage: lapwing COMMAND [FLAGS] [ARGUMENTS]\n\n"
	                 "Tells why a deployment got slower, from its logs.\n\nCommands:\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		buffer_printf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	buffer_puts(out, "\n" RUN_HELP "\nExample:\n  lapwing diff monday.log tuesday.log\n\n"
	                 "`lapwing COMMAND --help` tells more.\n");
}
