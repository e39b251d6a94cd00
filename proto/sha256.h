#pragma once

#include "core/base/arena.h"

/* The first `bytes` of the text's SHA-256, at most 32, in hexadecimal. */
const char *sha256_hex(struct arena *arena, const char *text, size_t bytes) NEVER_NULL;
