/* Finds the format of an input by letting every form bid for its lines. */
#pragma once

#include "parsers/format.h"

struct detection {
	const struct format *format;
	const struct form *form; /* NULL when no form wants the input */
	bool empty;              /* it holds nothing but white space */
	bool binary;             /* it holds NUL bytes */
};

/*
 * Leaves `lines` at or before the first line that the winner knows. With `only`, just that
 * format's forms bid. Fails only when the input cannot be read.
 */
int detect_format(struct lines *lines, const struct format *only, struct detection *found,
                  struct err *err);
