/* The keys of job steps, without what changes from run to run. */
#pragma once

#include "core/base/arena.h"

/* For a name that someone gave: hashes and long numbers become "*". */
struct str key_of_name(struct arena *arena, struct str name);
/* For a command, into which a job's variables are expanded: so do numbers and versions. */
struct str key_of_command(struct arena *arena, struct str command);
