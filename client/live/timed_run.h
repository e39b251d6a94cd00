/* Makes the run of a command from what its output says and what was measured of its process. */
#pragma once

#include "client/live/relay.h"
#include "parsers/options.h"

/* For output in no known format: a run whose one step is the command. */
struct run *timed_run_bare(struct arena *arena, msec wall, enum step_outcome outcome);
bool timed_run_is_bare(const struct run *run);

/* Always gives a run. On failure that is a bare one, in place of steps that were lost. */
int timed_run_read(struct invocation *invocation, const struct stamped_log *log,
                   struct process_facts process, const struct ending *ending, struct run **out,
                   struct err *err);
