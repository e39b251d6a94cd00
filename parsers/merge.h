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

/* Drops the files of single steps where a download has their job's too. Returns the new count. */
size_t merge_drop_copies(struct arena *arena, struct part *parts, size_t count);
/* The runs that may be of a pipeline's jobs. */
neighbour_list merge_list_neighbours(struct arena *arena, const struct part *parts, size_t count);
/* The same if the parts are GitHub's download of several jobs; otherwise none. */
neighbour_list merge_list_download(struct arena *arena, const struct part *parts, size_t count);
/* Drops what a pipeline has taken in. Returns the new count. */
size_t merge_drop_taken(struct arena *arena, struct part *parts, size_t count,
                        const neighbour_list *neighbours);
/* Fails if the parts are not one deployment. `count` is at least 1. */
int merge_parts(struct arena *arena, const struct part *parts, size_t count, struct log *log,
                struct err *err);
