/* The table of commands, the flags that they all take, and their help. */
#pragma once

#include "client/command.h"

extern const struct flag output_flag;
extern const struct flag help_flag;
extern const struct flag version_flag;

/* NULL if there is none of that name. */
const struct command *command_find(const char *name);
/* The name of the command that a mistyped one was meant to be, or NULL. */
const char *command_nearest(struct arena *arena, const char *name);
/* The flags of one command or, with NULL, of all. Ends with NULL. */
const struct flag *const *command_flags(struct arena *arena, const struct command *command);
/* Such as "lapwing show [FLAGS] RUN". */
const char *command_usage(struct arena *arena, const struct command *command);

void command_describe(struct arena *arena, struct buffer *out, const struct command *command);
void commands_describe(struct buffer *out);
