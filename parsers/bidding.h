/* Finds the format of an input by letting every form bid for its lines. */
#pragma once

#include "parsers/format.h"

struct winner {
	const struct format *format;
	const struct form *form;    /* NULL when no form wants the input */
	const struct format *other; /* a second tool with output in the same window, or NULL */
	bool empty;                 /* it holds nothing but white space */
	bool binary;                /* many of its lines hold NUL bytes */
	bool unread;                /* the search stopped before its end */
};

/*
 * Leaves `lines` at or before the first line that the winner knows. With `only`, just that
 * format's forms bid; otherwise `extra`, if any, joins the built-in ones.
 * A `glance` looks at one window only, and wants a sure bid even then.
 * Fails only when the input cannot be read.
 */
int bidding_find_format(struct lines *lines, const struct format *only, const struct format *extra,
                        bool glance, struct winner *found, struct err *err);
