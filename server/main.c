/* lapwingd: reads its flags and settings, and then serves or runs a command. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/spelling.h"
#include "core/base/version.h"
#include "core/diff/threshold_flags.h"
#include "server/command.h"
#include "server/log.h"
#include "server/rpc/listen.h"
#include "server/serve.h"

enum {
	EXIT_DAMAGE = 1,
	EXIT_ERROR = 2,
};

static const struct flag check_flag = {"check-config", NULL,
                                       "check the settings and the files they name, and exit"};
static const struct flag version_flag = {"version", NULL, "print the version"};
static const struct flag help_flag = {"help", NULL, "print this help", 'h'};
static const struct flag *const common_flags[] = {
	&config_flag,      &db_flag,          &listen_flag,
	LINK_FLAGS,        &http_flag,        &allow_anonymous_flag,
	&min_percent_flag, &min_seconds_flag, &check_flag,
	&version_flag,     &help_flag,        NULL,
};

/* The common flags, and those of `commands`. Both lists end with NULL. */
static const struct flag *const *
flags_of(struct arena *arena, const struct admin_command *const *commands)
{
	VEC(const struct flag *) list = {0};

	for (const struct flag *const *flag = common_flags; *flag; flag++)
		*VEC_PUSH(arena, &list) = *flag;
	for (size_t i = 0; commands[i]; i++) {
		for (const struct flag *const *flag = commands[i]->flags; flag && *flag; flag++)
			*VEC_PUSH(arena, &list) = *flag;
	}
	*VEC_PUSH(arena, &list) = NULL;
	return list.items;
}

static void
describe(struct buffer *out)
{
	buffer_puts(out, "Usage: lapwingd [FLAGS] [COMMAND]\n\n"
	                 "Stores deployments, judges each against its series' baseline and raises "
	                 "alerts.\n\n"
	                 "Flags:\n");
	flags_describe(out, common_flags);
	for (size_t i = 0; admin_commands[i]; i++) {
		const struct admin_command *command = admin_commands[i];

		buffer_printf(out, "\nlapwingd %s %s\n  %s\n", command->name, command->arguments,
		              command->summary);
		if (command->flags)
			flags_describe(out, command->flags);
	}
	buffer_puts(out, "\nExample:\n  lapwingd --db /var/lib/lapwing/lapwing.db\n");
}

/* Takes the command's name off the words. With no words there is no command, and it serves. */
static int
find_command(struct admin_call *call, const struct admin_command **command, struct err *err)
{
	text_list *words = &call->args.words, names = {0};
	const char *name, *meant;

	*command = NULL;
	if (words->count == 0)
		return 0;
	name = *words->items++;
	words->count--;
	for (size_t i = 0; admin_commands[i]; i++) {
		*command = admin_commands[i];
		if (strcmp((*command)->name, name) == 0)
			return 0;
		*VEC_PUSH(call->arena, &names) = (*command)->name;
	}
	meant = spelling_nearest(str_of(name), &names);
	if (!meant && access(name, F_OK) == 0)
		return err_set(err, ERR_INVALID,
		               "unknown command '%s'; for settings, write --config %s", name, name);
	return err_set(err, ERR_INVALID, "unknown command '%s'%s; see `lapwingd --help`", name,
	               meant ? arena_printf(call->arena, " (did you mean %s?)", meant) : "");
}

static int
check_usage(struct admin_call *call, const struct admin_command *command, struct err *err)
{
	const struct flag *other = args_find_other(
		&call->args,
		flags_of(call->arena, (const struct admin_command *[]){command, NULL}));
	size_t words = call->args.words.count;

	if (other)
		return err_set(err, ERR_INVALID,
		               "--%s belongs to another command; see `lapwingd --help`",
		               other->name);
	if (command && args_get(&call->args, &check_flag))
		return err_set(err, ERR_INVALID, "--check-config goes with no command");
	if (command && (words < command->least_words || words > command->most_words))
		return err_set(err, ERR_INVALID, "usage: lapwingd %s %s", command->name,
		               command->arguments);
	return 0;
}

static int
check_settings(struct admin_call *call, struct err *err)
{
	if (listen_check(call->settings->url, &call->settings->link, err) < 0)
		return -1;
	buffer_puts(&call->out,
	            args_get(&call->args, &config_flag)
	                    ? "The settings are valid.\n"
	                    : "The flags are valid. No file was read, as --config names none.\n");
	return 0;
}

/* `serving` says whether an error belongs in the server's log, or is for someone at a prompt. */
static int
run(struct admin_call *call, int argc, char **argv, bool *serving, struct err *err)
{
	struct settings *settings = ARENA_NEW(call->arena, struct settings);
	const struct admin_command *command;
	struct args *args = &call->args;

	call->settings = settings;
	if (args_parse(call->arena, flags_of(call->arena, admin_commands), argc, argv, args, err) <
	    0)
		return err_set(err, ERR_INVALID, "%s; see `lapwingd --help`",
		               arena_str(call->arena, str_of(err->text)));
	if (args_get(args, &help_flag)) {
		describe(&call->out);
		return 0;
	}
	if (args_get(args, &version_flag)) {
		buffer_puts(&call->out, "lapwingd " LAPWING_VERSION "\n");
		return 0;
	}
	if (find_command(call, &command, err) < 0 || check_usage(call, command, err) < 0)
		return -1;
	*serving = !command && !args_get(args, &check_flag);
	if (settings_load(call->arena, args, settings, err) < 0)
		return -1;
	if (args_get(args, &check_flag))
		return check_settings(call, err);
	if (settings_make_folder(call->arena, settings, err) < 0)
		return err_wrap(err, "cannot make the database");
	return command ? command->run(call, err) : serve(call->arena, args, settings, err);
}

int
main(int argc, char **argv)
{
	struct admin_call call = {.arena = arena_open()};
	struct err err;
	bool serving = false;
	int result = run(&call, argc, argv, &serving, &err);

	if ((fputs(buffer_str(&call.out).data, stdout) < 0 || fflush(stdout) != 0) && result == 0)
		result = err_set(&err, ERR_INVALID, "cannot write the result: %s", strerror(errno));
	if (result < 0 && serving)
		log_line(LOG_AT_ERROR, "%s", err.text);
	else if (result < 0)
		admin_notice(&call, err.text);
	buffer_free(&call.out);
	arena_close(call.arena);
	return result < 0 ? EXIT_ERROR : call.found_damage ? EXIT_DAMAGE : 0;
}
