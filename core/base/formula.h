/* The apostrophe that keeps a spreadsheet from running a cell, for both writing and reading CSV. */
#pragma once

#include "core/base/str.h"

/* Apostrophes of the text's own are looked past, so that reading takes off what writing added. */
static inline bool
looks_like_formula(struct str text)
{
	while (str_take(&text, "'"))
		continue;
	return str_only(str_first(str_trim_left(text), 1), "=+-@");
}
