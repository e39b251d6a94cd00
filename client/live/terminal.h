/* The pseudo-terminal that stands in for the user's terminal, so that output can be read. */
#pragma once

#include <stdbool.h>
#include <termios.h>

#include "core/base/str.h"

struct terminal {
	int outer;  /* the user's: standard output or standard error */
	int master; /* -1 when there is no pseudo-terminal */
	/*
	 * The command has it as its whole terminal, and keys are relayed. Otherwise, as in a
	 * pipeline or a background job, it only carries output, and the command reads the real one
	 * itself.
	 */
	bool whole;
	bool raw;
	bool interrupted;     /* Ctrl-C was typed */
	struct termios modes; /* of `outer`, as they were found */
	char keys[1024];
	struct str unsent; /* in `keys` */
};

/* Returns the command's end, or -1. */
int terminal_open(struct terminal *terminal, int outer);
void terminal_copy_size(const struct terminal *terminal);
/* 0 if unknown. */
size_t terminal_width(int fd);

/* Makes the user's terminal raw, if keys are relayed and this is its foreground job. */
void terminal_take(struct terminal *terminal);
void terminal_restore(struct terminal *terminal);

/* False once the keyboard is gone. */
bool terminal_read_keys(struct terminal *terminal);
void terminal_send_keys(struct terminal *terminal);
/* The command neither draws a screen, edits a line nor asks for a password. */
bool terminal_is_plain(const struct terminal *terminal);
