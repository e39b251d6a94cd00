/* The id that an agent gives a run. A server needs it for a series' other names. */
#pragma once

#include "core/base/arena.h"

/* `job` is NULL outside a CI job. */
const char *run_id_of_log(struct arena *arena, const char *series, const char *identity,
                          const char *job) NEVER_NULL;
