/* Compresses and archives logs, as seeds for the fuzzers and the damage tests. */
#pragma once

#include "core/base/arena.h"

enum pack_kind {
	PACK_GZIP,
	PACK_ZSTD,
	PACK_XZ,
	PACK_BZIP2,
	PACK_TAR, /* from here on, they hold several files */
	PACK_TAR_GZIP,
	PACK_ZIP,
	PACK_KIND_COUNT
};

/* A kind that holds one file takes the first. */
struct str pack_files(struct arena *arena, enum pack_kind kind, const struct str *files,
                      size_t count);
