/* A job that lapwingd does instead of serving, such as making a token. One file each. */
#pragma once

#include "server/settings.h"

struct admin_call {
	struct arena *arena;
	struct args args; /* its words are those after the command's name */
	const struct settings *settings;
	struct buffer out; /* for standard output */
	bool found_damage; /* it did its job, but the exit status is 1 */
};

struct admin_command {
	const char *name;
	const char *arguments; /* for the help */
	const char *summary;
	size_t least_words;
	size_t most_words;
	const struct flag *const *flags; /* its own, ending with NULL; may be NULL */
	int (*run)(struct admin_call *call, struct err *err);
};

/* Ends with NULL. */
extern const struct admin_command *const admin_commands[];

/* One line on standard error, for the person who typed the command. */
void admin_notice(struct admin_call *call, const char *text);
