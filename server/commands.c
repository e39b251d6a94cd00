/* The table of lapwingd's commands. */
#include "server/command.h"

const struct admin_command *const admin_commands[] = {
	NULL,
};
