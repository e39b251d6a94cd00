#include "proto/sha256.h"

#include <mbedtls/md.h>
#include <stdlib.h>

#include "core/base/text.h"

const char *
sha256_hex(struct arena *arena, const char *text, size_t bytes)
{
	unsigned char hash[MBEDTLS_MD_MAX_SIZE];

	/* Only a lack of memory makes it fail. */
	if (mbedtls_md(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), (const unsigned char *)text,
	               strlen(text), hash) != 0)
		abort();
	return text_hex(arena, hash, bytes);
}
