#include "tests/support/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/buffer.h"

static const struct {
	int format;
	int filter;
} kinds[PACK_KIND_COUNT] = {
	[PACK_GZIP] = {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP},
	[PACK_ZSTD] = {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD},
	[PACK_XZ] = {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ},
	[PACK_BZIP2] = {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2},
	[PACK_TAR] = {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE},
	[PACK_TAR_GZIP] = {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP},
	[PACK_ZIP] = {ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE},
};

static void
must_succeed(struct archive *archive, la_ssize_t result)
{
	if (result >= 0)
		return;
	fprintf(stderr, "cannot pack: %s\n", archive_error_string(archive));
	abort();
}

static la_ssize_t
collect(struct archive *archive, void *out, const void *bytes, size_t len)
{
	buffer_add(out, (struct str){bytes, len});
	return (la_ssize_t)len;
}

static void
add_file(struct archive *archive, const char *name, struct str bytes)
{
	struct archive_entry *entry = must_have(archive_entry_new());

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)bytes.len);
	must_succeed(archive, archive_write_header(archive, entry));
	must_succeed(archive, archive_write_data(archive, bytes.data, bytes.len));
	archive_entry_free(entry);
}

struct str
pack_files(struct arena *arena, enum pack_kind kind, const struct str *files, size_t count)
{
	struct archive *archive = must_have(archive_write_new());
	struct buffer out = {0};
	struct str packed;

	must_succeed(archive, archive_write_set_format(archive, kinds[kind].format));
	must_succeed(archive, archive_write_add_filter(archive, kinds[kind].filter));
	/* No padding, where most mutations would land. */
	must_succeed(archive, archive_write_set_bytes_in_last_block(archive, 1));
	must_succeed(archive, archive_write_open(archive, &out, NULL, collect, NULL));
	for (size_t i = 0; i < (kind < PACK_TAR ? 1 : count); i++)
		add_file(archive, arena_printf(arena, "logs/%zu.log", i), files[i]);
	must_succeed(archive, archive_write_close(archive));
	archive_write_free(archive);
	packed = (struct str){arena_copy(arena, out.data, out.len, 1), out.len};
	buffer_free(&out);
	return packed;
}
