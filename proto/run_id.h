/* The id that an agent outside a CI job gives a run. A server needs it for a series' other names.
 */
#pragma once

#include "core/base/arena.h"

const char *run_id_of_log(struct arena *arena, const char *series, const char *identity) NEVER_NULL;
