/* A stream of bytes. */
#pragma once

#include <sys/types.h>

#include "core/base/error.h"
#include "core/base/str.h"

struct source {
	/* The bytes put into `into`, at most `len`; 0 at the end; -1 on an error. */
	ssize_t (*read)(void *context, char *into, size_t len, struct err *err);
	void *context;
};

/* Reads from `*fd`, which stays the caller's. */
struct source source_from_fd(int *fd);
/* Consumes `*text`. */
struct source source_from_text(struct str *text);
