/* Makes one log of the files of a directory or archive. */
#pragma once

#include "parsers/log.h"

/* What was read from one file or, for a format that spans files, from all that share a state. */
struct part {
	const struct format *format;
	size_t rank;      /* of its form within the format */
	const char *name; /* of its first file */
	size_t files;
	struct log log;
};

/* Fails if the parts are not one deployment. `all` is at least 1. */
int merge_parts(struct arena *arena, struct part *parts, size_t all, struct log *log,
                struct err *err);
