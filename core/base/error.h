/* Errors travel up as a kind for programs and a sentence for people. */
#pragma once

#include "core/base/attributes.h"

enum err_kind {
	ERR_NONE,
	ERR_INVALID,     /* bad usage, input or message */
	ERR_NOT_FOUND,   /* no such file, series, run or alert */
	ERR_CONFLICT,    /* the request contradicts what is stored */
	ERR_LIMIT,       /* over a documented limit */
	ERR_DENIED,      /* not allowed */
	ERR_UNAVAILABLE, /* the server or database cannot serve now; trying again may help */
	ERR_INTERNAL,
};

struct err {
	enum err_kind kind;
	char text[1024];
};

void err_fill(struct err *err, enum err_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Puts "context: " in front of the sentence. */
void err_prefix(struct err *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline int
err_result(void)
{
	return -1;
}

/* For `return err_set(...)`. They are macros so that analysers see the -1. */
#define err_set(...) (err_fill(__VA_ARGS__), err_result())
#define err_wrap(...) (err_prefix(__VA_ARGS__), err_result())
