#include "proto/run_id.h"

#include "proto/sha256.h"

enum {
	ID_BYTES = 16,
};

const char *
run_id_of_log(struct arena *arena, const char *series, const char *identity, const char *job)
{
	const char *text = arena_printf(arena, "%s\n%s\n%s", series, identity, job ? job : "");

	return sha256_hex(arena, text, ID_BYTES);
}
