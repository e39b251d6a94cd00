/* The key of a shell command: the words that say what it does and where, and no values. */
#pragma once

#include "core/base/arena.h"

/* Without the assignments and the wrappers, such as sudo, before its program. */
struct str command_without_preamble(struct str command);
/* These two are for what that leaves. The program's name has no folder. */
struct str command_program(struct str command);
const char *command_key(struct arena *arena, struct str command) NEVER_NULL;
/* True for a name or path that somebody chose, as against a value that was made or is secret. */
bool is_steady_word(struct str word);
