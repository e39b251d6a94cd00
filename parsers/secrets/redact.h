/* Masks secrets in text from a log, before it enters a run. docs/secrets.md lists the rules. */
#pragma once

#include "core/base/arena.h"

/*
 * Clean text (see text.h) of at most `limit` bytes, with "[redacted]" for each secret. Only the
 * first TEXT_MAX_BYTES are read. A parser that keeps text for later must keep that many: a secret
 * that was cut shorter might not be recognised.
 */
const char *redact_text(struct arena *arena, struct str text, size_t limit) NEVER_NULL;
/*
 * Masks what is unmistakable, each token with a digest, and the passwords of a command line, so
 * that keys stay stable and distinct. Returns `key` itself if there is nothing to mask.
 */
const char *redact_key(struct arena *arena, const char *key) NEVER_NULL;
