/* prepare FOLDER LOG...: writes seeds into FOLDER/packed and FOLDER/wire, and lists all targets. */
#include <stdio.h>

#include "tests/support/exercise.h"
#include "tests/support/pack.h"

/* So that two fit in a plain tar file of the fuzzer's greatest length. */
#define PACKED_LOG_BYTES KIB(6)

static bool
write_seed(const char *path, struct str seed)
{
	FILE *file = fopen(path, "wb");
	bool written = file && fwrite(seed.data, 1, seed.len, file) == seed.len;

	if (file && fclose(file) == 0 && written)
		return true;
	perror(path);
	return false;
}

static bool
write_wire_seeds(struct arena *arena, const char *stem, const char *path)
{
	struct log log;
	struct err err;
	bool ok = true;

	if (log_read_path(arena, path, &(struct log_options){0}, &log, &err) < 0)
		return true;
	for (enum wire_input kind = 0; ok && kind < WIRE_INPUT_COUNT; kind++)
		ok = write_seed(arena_printf(arena, "%s-%u", stem, kind),
		                wire_input_from_run(arena, kind, log.runs.items[0]));
	return ok;
}

static struct str
read_head(struct arena *arena, const char *path)
{
	char *bytes = arena_alloc(arena, PACKED_LOG_BYTES, 1);
	FILE *file = must_have(fopen(path, "rb"));
	struct str head = {bytes, fread(bytes, 1, PACKED_LOG_BYTES, file)};

	fclose(file);
	return head;
}

/* An archive holds two logs, so that they are merged. */
static bool
write_packed_seeds(struct arena *arena, const char *stem, const char *path, const char *other)
{
	struct str files[] = {read_head(arena, path), read_head(arena, other)};
	bool ok = true;

	for (enum pack_kind kind = 0; ok && kind < PACK_KIND_COUNT; kind++)
		ok = write_seed(arena_printf(arena, "%s-%u", stem, kind),
		                pack_files(arena, kind, files, COUNT_OF(files)));
	return ok;
}

int
main(int argc, char **argv)
{
	struct arena *arena = arena_open();
	bool ok = true;

	for (int i = 2; ok && i < argc; i++) {
		const char *wire = arena_printf(arena, "%s/wire/seed-%d", argv[1], i);
		const char *packed = arena_printf(arena, "%s/packed/seed-%d", argv[1], i);

		ok = write_wire_seeds(arena, wire, argv[i]) &&
		     write_packed_seeds(arena, packed, argv[i], argv[i + 1 < argc ? i + 1 : 2]);
	}
	for (size_t i = 0; formats[i]; i++)
		puts(formats[i]->name);
	puts("detect\npacked\nredact\nrules\nwire");
	arena_close(arena);
	return ok ? 0 : 1;
}
