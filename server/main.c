/* lapwingd: reads its flags and settings, and then serves or runs a command. */
#include <errno.h>
#include <stdio.h>

#include "core/analysis/threshold_flags.h"
#include "core/base/version.h"
#include "server/command.h"
#include "server/log.h"
#include "server/serve.h"

enum {
	EXIT_ERROR = 2
};

static const struct flag check_flag = {"check-config", NULL, "check the settings, and exit"};
static const struct flag version_flag = {"version", NULL, "print the version"};
static const struct flag help_flag = {"help", NULL, "print this help", 'h'};
static const struct flag *const common_flags[] = {
	&config_flag,      &db_flag,          &listen_flag,
	LINK_FLAGS,        &http_flag,        &allow_anonymous_flag,
	&min_percent_flag, &min_seconds_flag, &check_flag,
	&version_flag,     &help_flag,        NULL,
};

static const struct flag *const *
all_flags(struct arena *arena)
{
	VEC(const struct flag *) list = {0};

	for (const struct flag *const *flag = common_flags; *flag; flag++)
		*VEC_PUSH(arena, &list) = *flag;
	for (size_t i = 0; admin_commands[i]; i++) {
		for (const struct flag *const *flag = admin_commands[i]->flags; flag && *flag;
		     flag++)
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

static int
run_command(struct admin_call *call, struct err *err)
{
	text_list *words = &call->args.words;
	const char *name = *words->items++;

	words->count--;
	for (size_t i = 0; admin_commands[i]; i++) {
		const struct admin_command *command = admin_commands[i];

		if (strcmp(command->name, name) != 0)
			continue;
		if (words->count < command->least_words || words->count > command->most_words)
			return err_set(err, ERR_INVALID, "usage: lapwingd %s %s", name,
			               command->arguments);
		return command->run(call, err);
	}
	return err_set(err, ERR_INVALID, "unknown command '%s'; see `lapwingd --help`", name);
}

static int
run(struct admin_call *call, int argc, char **argv, struct err *err)
{
	struct settings *settings = ARENA_NEW(call->arena, struct settings);
	struct args *args = &call->args;

	call->settings = settings;
	if (args_parse(call->arena, all_flags(call->arena), argc, argv, args, err) < 0)
		return err_set(err, ERR_INVALID, "%s; see `lapwingd --help`",
		               arena_str(call->arena, str_of(err->text)));
	if (args_get(args, &help_flag))
		describe(&call->out);
	else if (args_get(args, &version_flag))
		buffer_puts(&call->out, "lapwingd " LAPWING_VERSION "\n");
	else if (settings_load(call->arena, args, settings, err) < 0)
		return -1;
	else if (args_get(args, &check_flag))
		buffer_puts(&call->out, "The settings are valid.\n");
	else if (settings_make_folder(call->arena, settings, err) < 0)
		return err_wrap(err, "cannot make the database");
	else if (args->words.count > 0)
		return run_command(call, err);
	else
		return serve(call->arena, args, settings, err);
	return 0;
}

int
main(int argc, char **argv)
{
	struct admin_call call = {.arena = arena_open()};
	struct err err;
	int result = run(&call, argc, argv, &err);

	if ((fputs(buffer_str(&call.out).data, stdout) < 0 || fflush(stdout) != 0) && result == 0)
		result = err_set(&err, ERR_INVALID, "cannot write the result: %s", strerror(errno));
	if (result < 0)
		log_line(LOG_AT_ERROR, "%s", err.text);
	buffer_free(&call.out);
	arena_close(call.arena);
	return result < 0 ? EXIT_ERROR : 0;
}
