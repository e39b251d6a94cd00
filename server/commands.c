/* The table of lapwingd's commands, and what they share. */
#include <stdio.h>

#include "core/base/text.h"
#include "server/command.h"

extern const struct admin_command token_command;
extern const struct admin_command notify_test_command;
extern const struct admin_command check_command;
extern const struct admin_command backup_command;
extern const struct admin_command export_command;
extern const struct admin_command import_command;

const struct admin_command *const admin_commands[] = {
	&token_command,  &notify_test_command, &check_command, &backup_command,
	&export_command, &import_command,      NULL,
};

void
admin_notice(struct admin_call *call, const char *text)
{
	fprintf(stderr, "lapwingd: %s\n", text_clean(call->arena, str_of(text), KIB(4)));
}
