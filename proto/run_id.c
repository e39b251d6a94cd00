#include "proto/run_id.h"

#include <mbedtls/sha256.h>

#include "core/base/text.h"

enum {
	SHA256_BYTES = 32,
	ID_BYTES = 16,
};

const char *
run_id_of_log(struct arena *arena, const char *series, const char *identity, const char *job)
{
	const char *text = arena_printf(arena, "%s\n%s\n%s", series, identity, job ? job : "");
	unsigned char hash[SHA256_BYTES];

	mbedtls_sha256_ret((const unsigned char *)text, strlen(text), hash, 0);
	return text_hex(arena, hash, ID_BYTES);
}
