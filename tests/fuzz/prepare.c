/* prepare FOLDER LOG...: writes seeds for the wire target into FOLDER, and lists all targets. */
#include <stdio.h>

#include "tests/support/exercise.h"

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

int
main(int argc, char **argv)
{
	struct arena *arena = arena_open();
	bool ok = true;

	for (int i = 2; ok && i < argc; i++) {
		struct log log;
		struct err err;

		if (log_read_path(arena, argv[i], &(struct log_options){0}, &log, &err) < 0)
			continue;
		for (enum wire_input kind = 0; ok && kind < WIRE_INPUT_COUNT; kind++)
			ok = write_seed(arena_printf(arena, "%s/seed-%d-%u", argv[1], i, kind),
			                wire_input_from_run(arena, kind, log.runs.items[0]));
	}
	for (size_t i = 0; formats[i]; i++)
		puts(formats[i]->name);
	puts("detect\nredact\nrules\nwire");
	arena_close(arena);
	return ok ? 0 : 1;
}
