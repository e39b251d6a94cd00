/*
 * Delivers the spool, oldest first. Agents may do so at the same time with no lock: each sends an
 * entry only after those before it were answered, and the server stores a resend once.
 */
#pragma once

#include "client/command.h"

enum backlog_scope {
	BACKLOG_OWN,      /* the entries that were meant for the configured server */
	BACKLOG_EACH,     /* all, each to the server that it was meant for */
	BACKLOG_REDIRECT, /* all, to the configured server */
};

struct delivered_run {
	const char *name;
	enum verdict verdict;
};

struct backlog {
	enum backlog_scope scope;
	VEC(struct delivered_run) delivered;
	size_t set_aside;
	size_t waiting;     /* in the scope, and still in the spool */
	size_t elsewhere;   /* outside the scope */
	struct err failure; /* why a server could not be asked; ERR_NONE if all could */
};

/* Set `scope` first. Warns of each entry that is refused, and fails only if it cannot list them. */
int backlog_deliver(struct invocation *invocation, struct backlog *backlog, struct err *err);
