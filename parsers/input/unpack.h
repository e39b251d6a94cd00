/* Finds the text files in a path or a stream: through directories, archives and compression. */
#pragma once

#include "core/base/map.h"
#include "core/base/vec.h"
#include "parsers/input/source.h"

struct input_file {
	const char *name;            /* lasts as long as the unpacker's arena */
	struct source source;        /* UTF-8 */
	bool in_bundle;              /* it is one of the files of a directory or archive */
	const struct layer *layer;   /* NULL for text that was held in memory */
	const bool *mixed_encodings; /* see struct decoder */
};

struct unpacker {
	struct arena *arena;
	uint64_t most_unpacked; /* bytes that may come out of decompression, in all */
	/* In a bundle, an error other than ERR_LIMIT only leaves that file out, with a warning. */
	int (*visit)(void *context, const struct input_file *file, struct err *err);
	void *context;
	void (*progress)(void *context, uint64_t bytes_read); /* may be NULL */
	void *progress_context;
	/* The rest starts as zero. */
	bool is_bundle;
	bool cut_off; /* the outermost archive is broken, so whole files may be missing */
	text_list warnings;
	uint64_t bytes_read;
	uint64_t bytes_unpacked;
	struct map seen; /* files on disk, by device and inode */
};

/* A directory's files are visited in the order of their names, an archive's as it stores them. */
int unpack_directory(struct unpacker *unpacker, const char *path, struct err *err);
int unpack_source(struct unpacker *unpacker, const char *name, struct source source,
                  struct err *err);

/* True when what was read of the file ended early, as its compression or archive is broken. */
bool input_file_is_broken(const struct input_file *file);
