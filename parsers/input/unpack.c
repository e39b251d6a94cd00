#include "parsers/input/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parsers/input/encoding.h"

enum {
	HEAD_BYTES = 512,
	MOST_LAYERS = 8,
	MOST_WARNINGS = 5,
};

#define BLOCK_BYTES KIB(64)

/* libarchive is told what to expect: left to itself, it takes leading NULs for an empty tar. */
static const struct packing {
	const char *magic;
	size_t offset;
	int (*enable)(struct archive *archive);
	bool holds_files;
	bool expands;
} packings[] = {
	{"\x1f\x8b", 0, archive_read_support_filter_gzip, false, true},
	{"\x28\xb5\x2f\xfd", 0, archive_read_support_filter_zstd, false, true},
	{"\3757zXZ", 0, archive_read_support_filter_xz, false, true},
	{"1AY&SY", 4, archive_read_support_filter_bzip2, false, true},
	{"PK\3\4", 0, archive_read_support_format_zip_streamable, true, true},
	{"ustar", 257, archive_read_support_format_tar, true, false},
};

/* A stream whose first bytes have been looked at. If it is packed, also its reader. */
struct layer {
	struct unpacker *unpacker;
	const struct layer *outer;
	const char *name;
	bool in_bundle;
	int depth;
	struct source source;
	bool drained;
	char head_bytes[HEAD_BYTES];
	struct str head; /* what is left of them */
	const struct packing *packing;
	struct archive *archive;
	char *block;
	struct str unread;  /* of libarchive's last block */
	struct err failure; /* of `source`, which libarchive cannot pass on */
	bool broken;
};

static int unpack_layer(struct layer *layer, struct err *err);

static void
warn(struct unpacker *unpacker, const char *text)
{
	if (unpacker->warnings.count < MOST_WARNINGS)
		*VEC_PUSH(unpacker->arena, &unpacker->warnings) = text;
}

static ssize_t
read_source(struct layer *layer, char *into, size_t len, struct err *err)
{
	struct unpacker *unpacker = layer->unpacker;
	ssize_t got =
		layer->drained ? 0 : layer->source.read(layer->source.context, into, len, err);

	layer->drained = got == 0;
	if (got > 0 && !layer->outer) {
		unpacker->bytes_read += (uint64_t)got;
		if (unpacker->progress)
			unpacker->progress(unpacker->progress_context, unpacker->bytes_read);
	}
	return got;
}

static int
read_head(struct layer *layer, struct err *err)
{
	size_t len = 0;

	while (len < HEAD_BYTES && !layer->drained) {
		ssize_t got = read_source(layer, layer->head_bytes + len, HEAD_BYTES - len, err);

		if (got < 0)
			return -1;
		len += (size_t)got;
	}
	layer->head = (struct str){layer->head_bytes, len};
	return 0;
}

static ssize_t
read_layer(void *context, char *into, size_t len, struct err *err)
{
	struct layer *layer = context;

	if (layer->head.len > 0)
		return source_from_text(&layer->head).read(&layer->head, into, len, err);
	return read_source(layer, into, len, err);
}

static la_ssize_t
supply_archive(struct archive *archive, void *context, const void **block)
{
	struct layer *layer = context;

	*block = layer->block;
	return read_layer(layer, layer->block, BLOCK_BYTES, &layer->failure);
}

/* After libarchive has failed. Damage only ends the data, so that what came before is of use. */
static int
note_damage(struct layer *layer, struct err *err)
{
	struct unpacker *unpacker = layer->unpacker;
	const char *reason = archive_error_string(layer->archive);

	if (layer->failure.kind != ERR_NONE) {
		*err = layer->failure;
		return -1;
	}
	if (!layer->broken && !(layer->outer && layer->outer->broken))
		warn(unpacker, arena_printf(unpacker->arena, "'%s' is cut off or damaged (%s)",
		                            layer->name, reason ? reason : "it ends early"));
	layer->broken = true;
	unpacker->cut_off |= !layer->in_bundle;
	return 0;
}

static ssize_t
read_unpacked(void *context, char *into, size_t len, struct err *err)
{
	struct layer *layer = context;
	struct unpacker *unpacker = layer->unpacker;

	while (layer->unread.len == 0) {
		const void *block;
		la_int64_t offset;
		size_t size;
		int status = layer->broken ? ARCHIVE_EOF
		                           : archive_read_data_block(layer->archive, &block, &size,
		                                                     &offset);

		if (status != ARCHIVE_OK)
			return status == ARCHIVE_EOF ? 0 : note_damage(layer, err);
		layer->unread = (struct str){block, size};
		unpacker->bytes_unpacked += layer->packing->expands ? size : 0;
	}
	if (unpacker->bytes_unpacked > unpacker->most_unpacked)
		return err_set(err, ERR_LIMIT,
		               "it unpacks to more than %" PRIu64
		               " MiB; raise the limit with --max-unpacked",
		               unpacker->most_unpacked / MIB(1));
	return source_from_text(&layer->unread).read(&layer->unread, into, len, err);
}

/* One bad file does not spoil a directory or archive. */
static int
leave_out(struct unpacker *unpacker, const char *name, struct err *err)
{
	if (err->kind == ERR_LIMIT)
		return err_wrap(err, "in '%s'", name);
	warn(unpacker, arena_printf(unpacker->arena, "left out '%s': %s", name, err->text));
	return 0;
}

static int
unpack_entry(struct layer *layer, struct archive_entry *entry, struct err *err)
{
	struct unpacker *unpacker = layer->unpacker;
	struct layer inner = {.unpacker = unpacker,
	                      .outer = layer,
	                      .name = layer->name,
	                      .in_bundle = layer->in_bundle || layer->packing->holds_files,
	                      .depth = layer->depth + 1,
	                      .source = {read_unpacked, layer}};
	struct str path = str_of(archive_entry_pathname(entry));

	layer->unread = (struct str){0};
	if (!layer->packing->holds_files)
		return unpack_layer(&inner, err);
	if (archive_entry_filetype(entry) != AE_IFREG)
		return 0;
	str_take(&path, "./");
	inner.name = arena_printf(unpacker->arena, "%s%s%.*s", layer->in_bundle ? layer->name : "",
	                          layer->in_bundle ? "/" : "", STR_ARG(str_first(path, KIB(1))));
	return unpack_layer(&inner, err) < 0 ? leave_out(unpacker, inner.name, err) : 0;
}

static int
unpack_entries(struct layer *layer, struct err *err)
{
	struct archive_entry *entry;

	layer->packing->enable(layer->archive);
	if (layer->packing->holds_files) {
		layer->unpacker->is_bundle = true;
	} else {
		archive_read_support_format_raw(layer->archive);
		archive_read_support_format_empty(layer->archive);
	}
	if (archive_read_open(layer->archive, layer, NULL, supply_archive, NULL) != ARCHIVE_OK)
		return note_damage(layer, err);
	while (!layer->broken) {
		int status = archive_read_next_header(layer->archive, &entry);

		if (status == ARCHIVE_EOF)
			break;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return note_damage(layer, err);
		if (unpack_entry(layer, entry, err) < 0)
			return -1;
		if (!layer->packing->holds_files)
			break;
	}
	return 0;
}

static int
visit_text(struct layer *layer, struct err *err)
{
	struct input_file file = {
		.name = layer->name, .in_bundle = layer->in_bundle, .layer = layer};
	struct decoder decoder;
	int result;

	/* Much that is binary begins like this, so in a bundle it is no cause for a warning. */
	if (decoder_open(&decoder, (struct source){read_layer, layer}, layer->head, err) < 0)
		return layer->in_bundle && !str_has(str_of(layer->name), ".log") ? 0 : -1;
	file.source = decoder_source(&decoder);
	file.mixed_encodings = &decoder.mixed;
	result = layer->unpacker->visit(layer->unpacker->context, &file, err);
	decoder_close(&decoder);
	return result;
}

static const struct packing *
find_packing(struct str head)
{
	for (size_t i = 0; i < COUNT_OF(packings); i++) {
		const struct packing *packing = &packings[i];

		/* A log can say "mustard" anywhere, but a tar header also has NULs. */
		if (str_starts(str_skip(head, packing->offset), packing->magic) &&
		    (packing->expands || memchr(head.data, '\0', head.len)))
			return packing;
	}
	return NULL;
}

static int
unpack_layer(struct layer *layer, struct err *err)
{
	int result;

	if (read_head(layer, err) < 0)
		return -1;
	layer->packing = find_packing(layer->head);
	if (!layer->packing)
		return visit_text(layer, err);
	if (layer->depth >= MOST_LAYERS)
		return err_set(err, ERR_LIMIT, "it is packed more than %d times over; unpack it",
		               MOST_LAYERS);
	layer->archive = must_have(archive_read_new());
	layer->block = must_calloc(1, BLOCK_BYTES);
	result = unpack_entries(layer, err);
	archive_read_free(layer->archive);
	free(layer->block);
	return result;
}

int
unpack_source(struct unpacker *unpacker, const char *name, struct source source, struct err *err)
{
	struct layer layer = {.unpacker = unpacker,
	                      .name = name,
	                      .in_bundle = unpacker->is_bundle,
	                      .source = source};

	return unpack_layer(&layer, err);
}

/* A link counts if it leads to a regular file; a file with several names is read once. */
static bool
is_new_file(struct unpacker *unpacker, const char *path)
{
	struct stat status;
	uint64_t identity[2];
	void **slot;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return false;
	identity[0] = status.st_dev;
	identity[1] = status.st_ino;
	slot = map_slot(unpacker->arena, &unpacker->seen,
	                (struct str){(const char *)identity, sizeof(identity)});
	if (*slot)
		return false;
	*slot = unpacker;
	return true;
}

static int
unpack_found(struct unpacker *unpacker, const FTSENT *found, struct err *err)
{
	const char *name;
	int fd, result;

	if (found->fts_info == FTS_DNR || found->fts_info == FTS_NS || found->fts_info == FTS_ERR) {
		err_fill(err, ERR_INVALID, "%s", strerror(found->fts_errno));
		return leave_out(unpacker, found->fts_path, err);
	}
	if (!is_new_file(unpacker, found->fts_path))
		return 0;
	name = arena_strdup(unpacker->arena, found->fts_path);
	fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0) {
		err_fill(err, ERR_INVALID, "%s", strerror(errno));
		return leave_out(unpacker, name, err);
	}
	result = unpack_source(unpacker, name, source_from_fd(&fd), err);
	close(fd);
	return result < 0 ? leave_out(unpacker, name, err) : 0;
}

static int
compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

int
unpack_directory(struct unpacker *unpacker, const char *path, struct err *err)
{
	char *roots[] = {arena_strdup(unpacker->arena, path), NULL};
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
	int result = 0;

	if (!walk)
		return err_set(err, ERR_INVALID, "%s", strerror(errno));
	unpacker->is_bundle = true;
	for (const FTSENT *found; result == 0 && (found = fts_read(walk));)
		result = unpack_found(unpacker, found, err);
	fts_close(walk);
	return result;
}

bool
input_file_is_broken(const struct input_file *file)
{
	return file->layer && file->layer->outer && file->layer->outer->broken;
}
