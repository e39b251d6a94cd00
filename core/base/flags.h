/* Command-line flags from a table, which also gives their help. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/base/vec.h"

struct flag {
	const char *name;
	const char *value; /* what its value is called in the help; NULL for a switch */
	const char *help;
	char letter; /* its short form, if any */
};

struct flag_use {
	const struct flag *flag;
	const char *value; /* "" for a switch */
};

struct args {
	VEC(struct flag_use) flags; /* in the order given */
	text_list words;            /* the other arguments */
	size_t words_after_dashes;  /* how many of them follow "--" */
};

/*
 * `flags` ends with NULL. Flags may stand anywhere before "--". argv[0] is skipped. "-" and "-#2"
 * are words. After a failure, `args` has what came before the mistake.
 */
int args_parse(struct arena *arena, const struct flag *const *flags, int argc, char **argv,
               struct args *args, struct err *err);
/* The first flag given that is not among `allowed`, or NULL. */
const struct flag *args_find_other(const struct args *args, const struct flag *const *allowed);
/* The flag's last value, or NULL if it was not given. */
const char *args_get(const struct args *args, const struct flag *flag);
/* These leave `number` alone if the flag was not given. */
int args_get_integer(const struct args *args, const struct flag *flag, int64_t least, int64_t most,
                     int64_t *number, struct err *err);
int args_get_decimal(const struct args *args, const struct flag *flag, double most, double *number,
                     struct err *err);

void flags_describe(struct buffer *out, const struct flag *const *flags);
